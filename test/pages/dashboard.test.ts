import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Admin, Admission, createRealmgate, defineFeature, Game, Health, Players, Rooms } from 'realmgate';
import { defineRanking, defineRecord, Entities, Matchmaker, Rankings, Records } from 'realmgate';
import { defineEntity, definePacket, t } from 'realmgate/packets';
import { describe, expect, onTestFinished, test } from 'vitest';
import { service } from '../cluster/service.js';
import { hasBrowser, useBrowser } from '../support/browser.js';
import { joinIo, joinTcp, lobby, tcp } from '../support/clients.js';
import { channel, plugin, startGate, TOKEN } from '../support/gate.js';
import { scratch } from '../support/scratch.js';
import { steadyPort } from '../support/steady-port.js';

const open = useBrowser();
const PHONE = { viewport: { width: 360, height: 740 } };
const MARKUP = '<img src=x onerror=alert(1)>';

const named = plugin(({ use }) =>
  use(Admission).check((applicant) => void (applicant.identity = { id: applicant.request.name, claims: {} })),
);
const button = (within, name) => within.getByRole('button', { name, exact: true });
const shows = (locator) => expect.poll(async () => (await locator.allInnerTexts()).join(' ').replace(/\s+/g, ' '));
const rowOf = (page, id) => page.locator('li.row', { hasText: `${id} · ` });
const overflowOf = (page) => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);

async function openDashboard(gate, view = undefined, options = undefined) {
  const page = await open(gate.use(Admin).link(), options);
  await page.getByText('Live', { exact: true }).waitFor();
  if (view) await page.getByRole('link', { name: view }).click();
  return page;
}

/** Fills in the open dialog by label, and presses its button. */
async function submit(page, verb, values = {}) {
  const dialog = page.getByRole('dialog');
  for (const [label, value] of Object.entries(values)) await dialog.getByLabel(label, { exact: true }).fill(value);
  await button(dialog, verb).click();
}

describe.skipIf(!hasBrowser)('the dashboard', () => {
  test('shows the rooms and the bans beyond the newest hundred', async () => {
    const gate = await startGate({ rooms: [{ kind: 'cave', host: 'Aurora', max_connections: 1, empty_seconds: 60 }] });
    for (let n = 0; n < 101; n++) {
      await gate.use(Rooms).open('cave');
      await gate.admin.banAddress({ address: `203.0.113.${n}` });
    }
    const page = await openDashboard(gate);
    for (const [view, name] of [
      ['rooms', /^Close cave/],
      ['bans', /^Lift the ban/],
    ]) {
      await page.evaluate((hash) => (location.hash = hash), view);
      const rows = expect.poll(() => page.getByLabel(name).count());
      await rows.toBe(100);
      await button(page, 'Show more').click();
      await rows.toBe(101);
      expect(await button(page, 'Show more').count()).toBe(0);
    }
  });

  test('a link signs one browser in and leaves the address bar; the next one needs the token', async () => {
    const gate = await startGate();
    const link = gate.use(Admin).link();
    const first = await open(link);
    await shows(rowOf(first, 'one')).toContain('Open');
    expect(first.url()).toBe(`${gate.url}/dashboard/`);
    const loaded = await first.evaluate(() => performance.getEntriesByType('resource').map(({ name }) => name));
    expect(loaded.filter((url) => !url.startsWith(gate.url))).toEqual([]);

    const page = await open(link);
    await shows(page.getByRole('alert')).toBe('This link has been used, or has expired.');
    await page.getByLabel('Admin token').fill('wrong');
    await page.keyboard.press('Enter');
    await shows(page.getByRole('alert')).toBe('That is not the admin token, or a named one.');
    await page.getByLabel('Admin token').fill(` ${TOKEN} `);
    await page.keyboard.press('Enter');
    await button(page, 'Sign out').waitFor();
    expect(await page.evaluate(() => ({ ...sessionStorage }))).toEqual({ 'realmgate.token': TOKEN });
    await button(page, 'Sign out').click();
    expect(await page.evaluate(() => sessionStorage.length)).toBe(0);

    // A tab that is opened from another gets a copy of its credential.
    const [copy] = await Promise.all([first.waitForEvent('popup'), first.evaluate(() => void window.open('#console'))]);
    await copy.getByLabel('Command').waitFor();
    await button(first, 'Sign out').click();
    await shows(copy.getByRole('alert')).toBe('Your sign-in has ended, or the token has changed.');
  });

  test('follows load, queues and refusals, and its switches work by keyboard', async () => {
    const gate = await startGate({ channels: [channel('one', { max_connections: 1 })] });
    const page = await openDashboard(gate);
    await joinTcp(gate);
    await gate.ticket();
    void (await lobby(gate)).join({ queue: true });
    await shows(rowOf(page, 'one')).toContain('Full 1 queued 1 / 1');
    await shows(page.getByRole('region', { name: 'Players' })).toContain('playing 1 queued 1 sockets 1');
    await shows(page.getByRole('region', { name: 'Refusals' })).toContain('full 1');

    await page.getByRole('switch', { name: 'Aurora online' }).press('Space');
    await shows(rowOf(page, 'one')).toContain('Host offline');
    expect(await gate.list()).toEqual({});
    await page.keyboard.press('Space');
    await shows(rowOf(page, 'one')).toContain('Full');
  });

  test("an edit keeps what is typed, shows a refusal beside its field, and spares others' changes", async () => {
    const gate = await startGate({ channels: [channel('one', { versions: ['1.0'] })] });
    const page = await openDashboard(gate);
    await button(page, 'Edit Aurora / one').press('Enter');
    await page.getByLabel('Client versions').fill('1.02d\n^no.range');
    await gate.admin.updateChannel({ id: 'one', max_connections: 77, versions: ['9.9'] });
    await shows(rowOf(page, 'one')).toContain('/ 77');
    expect(await page.getByLabel('Client versions').inputValue()).toBe('1.02d\n^no.range');

    await submit(page, 'Save');
    await shows(page.locator('.field', { has: page.locator(':focus[aria-invalid=true]') })).toContain(
      'Client versions This is not a valid semver range',
    );
    await submit(page, 'Save', { 'Client versions': ' 1.02d \n\n^2.1.0\n' });
    await shows(page.getByRole('status')).toBe('Saved Aurora / one.');
    expect(await gate.row('one')).toMatchObject({ versions: ['1.02d', '^2.1.0'], max_connections: 77 });
    expect(await page.locator(':focus').getAttribute('aria-label')).toBe('Edit Aurora / one');
  });

  test('lists rooms with their fields as text, also on a phone, and closes one', async () => {
    const gate = await startGate({ rooms: [{ kind: 'arena', host: 'Aurora', max_connections: 4 }] });
    const { id } = await gate.use(Rooms).open('arena', { access: 'public', fields: { map: MARKUP } });
    const player = await joinTcp(gate, { channel: id });
    const page = await openDashboard(gate, 'Rooms', PHONE);
    await shows(page.locator('td[data-heading=Seats], td[data-heading=Fields]')).toBe(`1 of 4 map: ${MARKUP}`);
    expect(await overflowOf(page)).toBe(0);
    await button(page, `Close ${id}`).click();
    await submit(page, 'Close the room', { 'Message to the players': 'Enough.' });
    expect(await player.notices.next()).toMatchObject({ type: 'closed', message: 'Enough.' });
    await page.getByText('No room is open.').waitFor();

    gate.use(Matchmaker).add({ name: 'duel', room: 'arena', teams: [2, 2] });
    await gate.ticket({ channel: undefined, match: 'duel' });
    await shows(page.locator('td[data-heading=Teams], td[data-heading=Waiting]')).toBe('2 v 2 1');
    expect(await overflowOf(page)).toBe(0);
  });

  test('a drain asks first, counts down, can be cancelled, and ends the sessions', async () => {
    const gate = await startGate();
    const client = await joinTcp(gate);
    const page = await openDashboard(gate);
    await button(page, 'Drain Aurora').click();
    await page.keyboard.press('Escape');
    await button(page, 'Drain Aurora').click();
    expect(client.notices.all).toEqual([]);
    await submit(page, 'Drain', { 'Message to players': 'Patch' });
    expect(await client.notices.next()).toEqual({ type: 'drain', seconds: 300, message: 'Patch' });
    await shows(rowOf(page, 'one')).toMatch(/Draining 4:\d\d left/);
    await button(page, 'Cancel drain Aurora').click();
    await shows(rowOf(page, 'one')).toContain('Open');
    await button(page, 'Drain Aurora / one').click();
    await submit(page, 'Drain', { 'Seconds of warning': '0' });
    await client.closed;
    await shows(rowOf(page, 'one')).toContain('Drained 0 /');
  });

  test('on a phone, announces, adds an external channel and removes it', async () => {
    const gate = await startGate();
    const client = await joinTcp(gate);
    const page = await openDashboard(gate, undefined, PHONE);
    await button(page, 'Announce').click();
    await submit(page, 'Send', { 'Message to players': 'Hello' });
    expect(await client.notices.next()).toEqual({ type: 'announcement', message: 'Hello' });
    await button(page, 'Add external').click();
    await submit(page, 'Add', {
      Id: 'a/b?c #d',
      Host: 'Far',
      Name: 'Old',
      Address: '127.0.0.1',
      Port: '1',
      Seats: '9',
    });
    await button(page, 'Actions for Far / Old').click();
    await submit(page, 'Remove');
    expect(await gate.row('a/b?c #d')).toBeDefined();
    await submit(page, 'Remove');
    await expect.poll(() => gate.row('a/b?c #d')).toBeUndefined();
  });

  test('finds, traces and kicks a session of another process', async () => {
    const Say = definePacket({ name: 'Say', tag: 1, subject: 1, fields: { text: t.string } });
    const Said = definePacket({ name: 'Said', tag: 1, subject: 2, fields: { loud: t.string } });
    const echo = plugin(({ use }) => use(Game).on(Say, ({ text }, to) => to.send(Said, { loud: `${text}!` })), 'echo');
    const { owner, gateway } = await service().ownerAndGateways({ owner: { plugins: [named, echo] } });
    const [mira] = [await joinIo(gateway, { name: 'mira' }), await joinTcp(owner, { name: 'tobin' })];
    const page = await openDashboard(gateway, 'Sessions');
    await shows(page.locator('td[data-heading=Player]')).toMatch(/tobin\s+mira/);
    await page.keyboard.press('/');
    await page.keyboard.type('MIR');
    await shows(page.locator('td[data-heading=Player]')).not.toContain('tobin');

    const [inspector] = await Promise.all([page.waitForEvent('popup'), page.getByLabel('Trace mira').click()]);
    await shows(inspector.locator('#trace-title')).toBe('mira in one');
    mira.send(Say.encode({ text: 'hello' }));
    await shows(inspector.locator('#trace-list .title')).toBe('Say Said');
    await shows(inspector.locator('#traced .row.field')).toContain('loud "hello!"');
    await inspector.locator('#trace-list .title').first().click();
    mira.send(Say.encode({ text: 'again' }));
    await shows(inspector.locator('#trace-count')).toContain('4 frames');
    await shows(inspector.locator('#traced .row.field')).toContain('text "hello"');

    await button(page, 'Kick mira').click();
    await submit(page, 'Kick', { 'Message to the player': 'Enough' });
    expect(await mira.notices.next()).toEqual({ type: 'closed', reason: 'kicked', message: 'Enough' });
    await shows(inspector.locator('#trace-status')).toContain('The session has ended');
    await page.getByRole('link', { name: 'Server' }).click();
    await shows(page.locator('td[data-heading=Sessions]')).toMatch(/^0 (0 1|1 0)$/);
  });

  test('traces a channel of text lines', async () => {
    const gate = await startGate({ channels: [channel('one', { protocol: 'lines', admission: 'open' })] });
    const client = await tcp((await gate.row('one')).port);
    const page = await openDashboard(gate, 'Sessions');
    await page.goto(await page.getByText('Trace').evaluate(({ href }) => href));
    await shows(page.locator('#trace-title')).toBe('127.0.0.1 in one');
    client.send(`${MARKUP}\n`);
    await shows(page.locator('#traced')).toContain(MARKUP);
    await button(page, 'Stop').click();
    await expect.poll(() => gate.logs.at(-1).audit).toBe('DELETE /admin/traces/:id');
  });

  test('reloads a plugin, says why a reload failed, and runs commands', async () => {
    const file = join(scratch(), 'greeter.js');
    const module = (word) => `({ command }) => ({ init() { command('greet', { help: '-', run: () => '${word}' }); } })`;
    const write = (word) => writeFileSync(file, `export default { name: 'greeter', modules: [${module(word)}] };`);
    write('old');
    const page = await openDashboard(await startGate({ plugins: [file] }), 'Server');
    write("it's");
    await button(page, 'Reload greeter').click();
    await submit(page, 'Reload');
    await shows(page.getByRole('dialog').getByRole('alert')).toContain('greeter.js');
    writeFileSync(file, "throw new Error('Bad data in items.csv; row: 7; column: price');");
    await submit(page, 'Reload');
    await shows(page.getByRole('dialog').getByRole('alert')).toContain('Bad data in items.csv; row: 7; column: price');
    write(MARKUP);
    await submit(page, 'Reload');
    await shows(page.locator('td[data-heading=Reloads]')).toBe('1');

    await page.getByRole('link', { name: 'Console' }).click();
    const prompt = page.getByLabel('Command');
    for (const line of ['greet', 'gret']) {
      await prompt.fill(line);
      await prompt.press('Enter');
    }
    await shows(page.getByRole('log')).toContain(`> greet ${MARKUP} > gret Unknown command "gret"`);
    await prompt.fill('half a th');
    await prompt.press('ArrowUp');
    await expect.poll(() => prompt.inputValue()).toBe('gret');
    await prompt.press('ArrowDown');
    await expect.poll(() => prompt.inputValue()).toBe('half a th');
  });

  test('shows a faulty rule beside its field, and a host under maintenance', async () => {
    const gate = await startGate();
    const page = await openDashboard(gate);
    await button(page, 'Edit Aurora').click();
    await submit(page, 'Save', { Rule: 'claims.tester ==', 'Message to those kept out': 'Back soon' });
    await shows(page.locator('.field', { has: page.locator(':focus[aria-invalid=true]') })).toMatch(/^Rule .*\^/);
    await submit(page, 'Save', { Rule: 'claims.tester == 1' });
    await shows(page.getByRole('region', { name: 'Aurora' })).toContain('Restricted');
    expect(await gate.ticket()).toMatchObject({ status: 0, message: 'Back soon' });
  });

  test("shows a session's player with their data, bans them and lifts the ban", async () => {
    const Purse = defineFeature({ name: 'purse', defaults: { gold: 250, note: MARKUP } });
    const verified = plugin(({ use }) => {
      use(Players).verify(({ request }) => ({ id: request.token }));
      use(Players).add(Purse);
    });
    const gate = await startGate({ plugins: [verified] });
    const client = await joinTcp(gate, { token: 'mira' });
    const page = await openDashboard(gate, 'Sessions', PHONE);
    await page.getByRole('link', { name: 'mira', exact: true }).click();
    await page.locator('summary', { hasText: 'purse' }).click();
    await shows(page.getByRole('region', { name: 'Player' })).toContain(`"gold": 250, "note": "${MARKUP}"`);
    await button(page, 'Ban').click();
    await submit(page, 'Ban', { Hours: '2', 'Message to the player': 'Cool off' });
    expect(await client.notices.next()).toEqual({ type: 'closed', reason: 'banned', message: 'Cool off' });
    const [{ since, until }] = await gate.admin.listBans();
    expect((Date.parse(until) - Date.parse(since)) / 3_600_000).toBeCloseTo(2);
    await page.getByRole('link', { name: 'Bans' }).click();
    await button(page, 'Lift the ban on mira').click();
    expect(await overflowOf(page)).toBe(0);
    await submit(page, 'Lift ban');
    await expect.poll(() => gate.admin.listBans()).toEqual([]);
  });

  test("bans a session's address and a range, and lifts the ban", async () => {
    const gate = await startGate();
    await joinTcp(gate);
    const page = await openDashboard(gate, 'Sessions', PHONE);
    await button(page, 'Ban the address of session 1 of one').waitFor();
    expect(await overflowOf(page)).toBe(0);
    await button(page, 'Ban the address of session 1 of one').click();
    await submit(page, 'Ban');
    await expect.poll(() => gate.admin.listAddressBans()).toMatchObject([{ address: '127.0.0.1', until: null }]);
    await page.getByRole('link', { name: 'Players', exact: true }).click();
    await page.getByRole('link', { name: 'Bans' }).click();
    await button(page, 'Ban an address').click();
    await submit(page, 'Ban', { 'Address or range': '2001:db8::/48', 'Message to the player': MARKUP });
    await shows(page.getByRole('table', { name: 'Bans' })).toContain(MARKUP);
    await button(page, 'Lift the ban on 2001:db8::/48').click();
    await submit(page, 'Lift ban');
    await expect.poll(() => gate.admin.listAddressBans()).toMatchObject([{ address: '127.0.0.1' }]);
  });

  test('says when the server is not ready or lost, and carries on when it is back', async () => {
    const gate = await startGate();
    const front = await steadyPort();
    front.leadTo(gate);
    const page = await open(gate.use(Admin).link().replace(gate.url, front.url));
    await shows(rowOf(page, 'one')).toContain('Open');
    gate.use(Health).check(() => 'The disk is full.');
    await shows(page.getByRole('alert')).toBe('The disk is full.');
    await gate.stop();
    await shows(page.getByRole('alert')).toMatch(/^Lost the server. This is how it stood at/);
    await expect.poll(() => page.title()).toBe('No connection · Realmgate');
    front.leadTo(await startGate({ channels: [channel('two')] }));
    await shows(rowOf(page, 'two')).toContain('Open');
    await shows(page.getByRole('alert')).toBe('');
  });

  test('works from a role with no game and no gateway, before and after a game joins', async () => {
    const { store, start } = service();
    const role = { roles: [{ name: 'Master', plugins: ['admin'] }], role: 'Master', adminToken: TOKEN };
    const master = createRealmgate({ listen: { port: 0 }, store }, role);
    onTestFinished(() => master.stop());
    await master.start();
    const page = await openDashboard(master);
    await shows(page.locator('.empty')).toContain('There are no channels yet');
    await shows(page.getByRole('alert')).toBe('');
    await joinTcp(await start({ channels: [channel('one')] }));
    await shows(rowOf(page, 'one')).toContain('Open 1 /');
    await shows(page.getByRole('region', { name: 'Players' })).toContain('playing 1');
  });

  test('shows names with markup as text, within the width of a phone', async () => {
    const name = MARKUP + 'W'.repeat(60);
    const gate = await startGate({ channels: [channel(MARKUP, { host: '__proto__', name })], plugins: [named] });
    await joinTcp(gate, { channel: MARKUP, name });
    const page = await openDashboard(gate, undefined, PHONE);
    await button(page, `Actions for __proto__ / ${name}`).click();
    expect([await page.locator('img').count(), await overflowOf(page)]).toEqual([0, 0]);
    await submit(page, 'Sessions');
    await shows(page.getByRole('table')).toContain(name);
    expect([await page.locator('img').count(), await overflowOf(page)]).toEqual([0, 0]);
  });

  test('says what a switch, an announcement and two drains really do', async () => {
    const gate = await startGate({ channels: [channel('one', { admission: 'open' })] });
    await tcp((await gate.row('one')).port);
    const page = await openDashboard(gate);
    await button(page, 'Announce').click();
    await submit(page, 'Send', { 'Message to players': 'Hello' });
    await shows(page.getByRole('status')).toContain('Told 0 sessions. 1 could not be told');
    await button(page, 'Drain Aurora / one').click();
    await shows(page.getByRole('dialog')).toContain('1 of them will get no warning');
    await submit(page, 'Drain', { 'Seconds of warning': '600' });
    await gate.admin.drainHost({ name: 'Aurora', seconds: 50 });
    await shows(rowOf(page, 'one')).toMatch(/Draining 0:\d\d left/);
    await page.getByRole('switch', { name: 'Aurora / one online' }).click();
    await shows(page.getByRole('status')).toContain('takes no players, since its host Aurora is offline');
  });

  test("returns a host's channels to the file's values, and removes an empty host", async () => {
    const gate = await startGate({ channels: [channel('one', { max_connections: 3 })] });
    await gate.admin.updateHost({ name: 'Aurora', max_connections: 50 });
    await gate.admin.addChannel({ id: 'x', host: 'Auorra', name: 'x', ip: '127.0.0.1', port: 1, max_connections: 1 });
    await gate.admin.removeChannel({ id: 'x' });
    const page = await openDashboard(gate);
    await shows(rowOf(page, 'one')).toContain('seats 50 (file: 3)');
    await button(page, 'Actions for Aurora').click();
    await submit(page, "Use the file's values");
    await submit(page, 'Restore');
    await shows(rowOf(page, 'one')).toContain('0 / 3');
    await button(page, 'Actions for Auorra').click();
    await submit(page, 'Remove');
    await submit(page, 'Remove');
    await expect.poll(() => gate.admin.listHosts()).toHaveLength(1);
  });

  test('pages through sessions, finds one by its number, and drops the rows of a query that fails', async () => {
    const gate = await startGate({ channels: [channel('one', { admission: 'open' })] });
    const { port } = await gate.row('one');
    for (let count = 0; count < 52; count++) await tcp(port);
    const page = await openDashboard(gate, 'Sessions');
    const numbers = page.locator('td[data-heading=Channel] .faint');
    await shows(page.locator('.pager')).toContain('1 to 50 of 52');
    await button(page, 'Next').click();
    await shows(numbers).toBe('#2 #1');
    await page.getByRole('searchbox').fill('#7');
    await shows(numbers).toBe('#7');
    await page.evaluate(() => (location.hash = 'sessions?channel=gone'));
    await shows(page.getByRole('alert')).toBe('There is no running channel "gone".');
    expect(await numbers.count()).toBe(0);
  });

  test("follows a session to an account's hero, and edits, exports, bans and deletes them", async () => {
    const Purse = defineFeature({ name: 'purse', defaults: { gold: 250, steps: 0 } });
    const heroes = plugin(({ use }) => {
      use(Players).choose(() => 'hero');
      use(Players).add(Purse);
    });
    const gate = await startGate({ auth: { accounts: { hash_cost: 1 } }, plugins: [heroes] });
    const { body } = await gate.http('POST', '/lobby/accounts/register', { name: 'Mira', password: 'correct horse' });
    await joinTcp(gate, { token: body.token });
    const purse = gate.use(Players).find('hero').get(Purse);
    const page = await openDashboard(gate, 'Sessions');
    await page.getByRole('link', { name: 'hero', exact: true }).click();
    await page.locator('summary', { hasText: 'purse' }).click();
    await button(page, 'Edit purse').click();
    await submit(page, 'Save', { Data: '{ "gold": "lots", "steps": 0 }' });
    await shows(page.getByRole('dialog').getByRole('alert')).toContain('purse.gold holds a number, and not text');
    purse.steps = 9;
    await submit(page, 'Save', { Data: '{ "gold": 300, "steps": 0 }' });
    await expect.poll(() => purse).toEqual({ gold: 300, steps: 9 });

    const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Export').click()]);
    expect(JSON.parse(readFileSync(await download.path(), 'utf8'))).toMatchObject({ account: { name: 'Mira' } });
    await button(page, 'Ban owner').click();
    await submit(page, 'Ban');
    await page.getByRole('searchbox').fill('mira');
    await shows(page.getByRole('table')).toMatch(/hero .*Owner banned/);
    await button(page, 'Delete').click();
    await submit(page, 'Delete');
    await page.getByText('no account of that name has a player').waitFor();
    await page.getByRole('link', { name: 'Open this id' }).click();
    await button(page, 'Ban').click();
    await submit(page, 'Ban');
    await shows(page.getByRole('status')).toContain('this ban affects nobody');

    await page.getByRole('link', { name: 'Accounts' }).click();
    await button(page, 'Reset the password of Mira').click();
    await submit(page, 'Reset');
    expect(await page.getByLabel('Secret').inputValue()).toMatch(/^\S{8,}$/);
  });

  test('on a phone, edits a record, and pages through a ranking and removes a score', async () => {
    const Guild = defineRecord({ name: 'guild', defaults: { motto: MARKUP } });
    const Arena = defineRanking({ name: 'arena' });
    const gate = await startGate();
    await gate.use(Players).transact([Guild.create('a/b?c')], () => {});
    for (let score = 0; score < 52; score++) await gate.use(Rankings).set(Arena, `p${score}`, score);
    const page = await openDashboard(gate, 'Data', PHONE);
    await page.getByRole('link', { name: 'a/b?c' }).click();
    await button(page, 'Edit').click();
    expect([await page.locator('img').count(), await overflowOf(page)]).toEqual([0, 0]);
    await submit(page, 'Save', { Data: '{ "motto": "Onward" }' });
    await expect.poll(() => gate.use(Records).read(Guild, 'a/b?c')).toEqual({ motto: 'Onward' });
    await page.getByRole('link', { name: 'Rankings' }).click();
    await page.getByRole('link', { name: 'arena' }).click();
    await button(page, 'Next').click();
    await button(page, 'Remove p1').click();
    await submit(page, 'Remove');
    await shows(page.locator('td[data-heading=Id]')).toBe('p0');
    await page.getByRole('searchbox').fill('p20');
    await shows(page.locator('tr:has(mark) td[data-heading=Rank]')).toBe('32');
  });

  test('follows the entity that is clicked on the map', async () => {
    const Wolf = defineEntity({ name: 'Wolf', type: 1, fields: { x: t.f32, y: t.f32, hp: t.u8 } });
    const gate = await startGate();
    const entities = gate.use(Entities).of(gate.use(Game).channels.get('one'));
    const [, , middle] = [0, 200, 100].map((place) => entities.spawn(Wolf, { x: place, y: place, hp: 9 }));
    const page = await openDashboard(gate, 'Entities');
    const fields = page.getByRole('region', { name: 'Entity' });
    await button(page, '3 Wolf').waitFor();
    await page.getByRole('img', { name: 'Map' }).click();
    await shows(fields).toBe('Wolf 3 x 100 y 100 hp 9');
    middle.hp = 4;
    await shows(fields).toContain('hp 4');
    entities.despawn(middle);
    await shows(fields).toBe('Entity 3 has despawned.');
  });

  test("a moderator's token is offered only what it may do, is named in the audit, and can be revoked", async () => {
    const faulty = plugin(({ command }) => command('fail', { help: '-', run: () => undefined.gold }), 'shop');
    const gate = await startGate({ plugins: [faulty] });
    await gate.rest('POST', '/admin/commands', { line: 'fail' });
    await joinTcp(gate);
    const admin = await openDashboard(gate, 'Server');
    await admin.getByRole('link', { name: 'Tokens' }).click();
    await button(admin, 'Add a token').click();
    await admin.getByLabel('Access').selectOption('moderate');
    await submit(admin, 'Add', { Name: 'mira' });
    const page = await open(`${gate.url}/dashboard/`);
    await page.getByLabel('Admin token').fill(await admin.getByLabel('Secret').inputValue());
    await page.keyboard.press('Enter');
    await shows(rowOf(page, 'one').locator('.action')).toBe('Sessions Entities');
    expect(await page.getByRole('link', { name: 'Console' }).count()).toBe(0);
    await button(page, 'Sessions Aurora / one').click();
    await button(page, 'Kick session 1 of one').click();
    await submit(page, 'Kick');
    await page.getByRole('link', { name: 'Log' }).click();
    await shows(page.locator('tbody tr').first()).toContain('mira@127.0.0.1 DELETE /admin/sessions/:id');
    await page.getByRole('link', { name: 'Server' }).click();
    await page.getByTitle('Read the errors of shop').click();
    await shows(page.getByRole('table', { name: 'Errors' })).toContain("reading 'gold'");
    await submit(admin, 'Done');
    await button(admin, 'Revoke mira').click();
    await submit(admin, 'Revoke');
    await page.getByLabel('Admin token').waitFor();
  });

  test('folds 500 channels, and finds one by name or by its state', async () => {
    const channels = Array.from({ length: 500 }, (_, at) => channel(`c${at}`, { host: `Host ${at % 10}` }));
    const gate = await startGate({ channels });
    await gate.admin.updateChannel({ id: 'c123', is_offline: true });
    const page = await openDashboard(gate);
    await expect.poll(() => page.locator('.strip i').count()).toBe(500);
    await button(page, '1 offline').click();
    await shows(page.locator('li.row .name > span')).toBe('c123');
    await button(page, '1 offline').click();
    await button(page, 'Host 7').click();
    await shows(page.locator('li.row .name > span')).toMatch(/^c7 c17 c27 .* c497$/);
    await page.getByLabel('Find a channel').fill('C499');
    await shows(page.locator('li.row .name > span')).toBe('c499');
  });
});
