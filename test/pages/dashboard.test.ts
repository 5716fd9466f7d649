import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Admin, Admission, createRealmgate, defineFeature, Game, Health, Players, Rooms } from 'realmgate';
import { definePacket, t } from 'realmgate/packets';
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
    await shows(page.getByRole('alert')).toBe('That is not the admin token.');
    await page.getByLabel('Admin token').fill(` ${TOKEN} `);
    await page.keyboard.press('Enter');
    await button(page, 'Sign out').waitFor();
    expect(await page.evaluate(() => ({ ...sessionStorage }))).toEqual({ 'realmgate.token': TOKEN });
    await button(page, 'Sign out').click();
    expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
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
    await shows(page.locator('.field', { has: page.locator(':focus[aria-invalid=true]') })).toBe(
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
    await shows(inspector.locator('#trace-status')).toBe('Live · 4 frames');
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
    await shows(page.locator('#trace-text')).toContain(MARKUP);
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
    await page.getByText('purse').click();
    await shows(page.getByRole('region', { name: 'Player' })).toContain(`"gold": 250, "note": "${MARKUP}"`);
    await button(page, 'Ban').click();
    await submit(page, 'Ban', { Hours: '2', 'Message to the player': 'Cool off' });
    expect(await client.notices.next()).toEqual({ type: 'closed', reason: 'banned', message: 'Cool off' });
    const [{ since, until }] = await gate.admin.listBans();
    expect((Date.parse(until) - Date.parse(since)) / 3_600_000).toBeCloseTo(2);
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
