import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Game } from 'realmgate';
import { describe, expect, test } from 'vitest';
import { loadCatalog } from '../../src/cli/packets/load-catalog.js';
import { binaryFormatter, catalogOf, definePacket, t, toHex } from '../../src/packets/index.js';
import { BANNER, BUFFS, FRAMES, PET, PING, SAMPLE } from '../annotations/sample.js';
import { Ask as AskCall, asking } from '../calls/support.ts';
import { hasBrowser, useBrowser } from '../support/browser.js';
import { joinTcp } from '../support/clients.js';
import { plugin, startGate, TOKEN } from '../support/gate.js';
import { packets, project } from '../support/packets-command.js';
import { choose, shown, texts } from './inspector-page.ts';

const open = useBrowser();
const catalog = await loadCatalog([SAMPLE]);
const openServed = async (options, config) => open(`${(await startGate(config)).url}/inspector/`, options);

const fields = (page) => shown(page, '.row.field');
const marked = (page, kind) => expect.poll(async () => (await texts(page, `.digits .${kind}`)).join(''));

async function inspect(hex, { files = {}, using = catalog, ...options } = {}) {
  const page = await openServed(options);
  await choose(page, { ...files, 'game.json': JSON.stringify(using) });
  await page.getByText('game.json').waitFor();
  await page.fill('#hex', hex);
  return page;
}

describe.skipIf(!hasBrowser)('the inspector', () => {
  test('lists pasted frames, and the keyboard walks them, their fields and their bytes', async () => {
    const page = await inspect(FRAMES.map(([hex]) => hex).join('\n'));
    await shown(page, '.option .title').toEqual(
      FRAMES.map(([, ...names]) => names.slice(0, 2).filter(Boolean).join(', ')),
    );
    await page.focus('#frame-list');
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await press('ArrowDown', 'ArrowDown');
    await fields(page).toEqual([
      'Slot 2 u8',
      'Kind 311010 no NPC table u32',
      'Mood (-5, +5) -3 i16',
      'Name "小白" gbk[…]',
    ]);

    await press('ArrowDown', 'Tab', 'Tab', 'End', 'ArrowLeft');
    await shown(page, '.row[aria-selected=true] .name').toEqual(['Seconds']);
    await marked(page, 'selected').toBe('05');
    await press('Tab', 'ArrowLeft');
    await marked(page, 'selected').toBe('31c8070005');
    await press('ArrowLeft');
    await shown(page, '.row.field .name').toEqual(['Entity', 'Buff list', '0', 'Buff', 'Seconds', '1']);

    await press('/', 'r', 'a', 'n', 'k');
    await shown(page, '#frame-count').toEqual(['2 of 9 frames, 0 problems']);
  });

  test('reads a table in the encoding that is chosen, beside a catalog in UTF-16', async () => {
    const page = await inspect(PET);
    const table = { 'NPC.csv': Buffer.from('id,name\n311010,\xb6\xdc', 'latin1') };
    await choose(page, table);
    await expect.poll(() => page.innerText('#error')).toMatch(/NPC.csv, line 2: .*Choose its encoding/);
    await page.selectOption('#encoding', 'gbk');
    await choose(page, { ...table, 'wide.json': Buffer.from(`\uFEFF${JSON.stringify(catalog)}`, 'utf16le') });
    await page.getByText('wide.json').waitFor();
    await expect.poll(() => page.locator('.row', { hasText: 'Kind' }).innerText()).toContain('盾');
  });

  test('highlights the bytes of a field, and the field of a byte', async () => {
    const page = await inspect(PET);
    await page.locator('.row', { hasText: 'Kind' }).hover();
    await marked(page, 'hovered').toBe('e2be0400');
    await page.locator('.digits span', { hasText: 'ff' }).hover();
    await shown(page, '.row.hovered .name').toEqual(['Mood (-5, +5)']);
    await marked(page, 'hovered').toBe('fdff');
  });

  test('looks values up in dropped tables, and renders templates in colour', async () => {
    const page = await inspect(BANNER + BUFFS);
    const files = {
      'FS.csv': 'id;text\r\n8;`+C0xff0000`-C$1`=C |2\r\n4606;Knight',
      'skills.json': '{"510001": "Haste"}',
    };
    const dataTransfer = await page.evaluateHandle((files) => {
      const transfer = new DataTransfer();
      for (const [name, text] of Object.entries(files)) transfer.items.add(new File([text], name));
      return transfer;
    }, files);
    await page.dispatchEvent('body', 'drop', { dataTransfer });
    await shown(page, '.meaning').toEqual(['青云 Knight', 'Knight']);
    expect(await page.locator('.meaning span').first().getAttribute('style')).toBe('color: rgb(255, 0, 0);');
    await page.getByRole('option', { name: 'Buff(s)' }).click();
    await fields(page).toEqual(expect.arrayContaining(['Buff 510000 not in SKILL u32', 'Buff 510001 Haste u32']));
  });

  test('shows how far partial, unknown and cut frames got', async () => {
    const page = await inspect(`${PING} 08401a0a2c010c6800 0499010200 0e2001`);
    await page.check('#frame-problems');
    await shown(page, '.option .title').toEqual(['Quest, Done', '9901', 'Not a frame']);
    await shown(page, '.row.field .name').toEqual(['Sub-category', 'Quest', 'Lv. Req.']);
    await shown(page, '.problem').toEqual([expect.stringContaining('Stopped at byte 7: Quest.Map needs 2 bytes')]);
    await marked(page, 'unread').toBe('68');
    await page.locator('.option').nth(1).click();
    await marked(page, 'unread').toBe('990102');
    await page.locator('.option').nth(2).click();
    await shown(page, '.problem').toEqual(['The last frame is cut short: it has 3 of its 15 bytes.']);
  });

  test('names what is wrong with hex or a file, and keeps what it had', async () => {
    const page = await inspect('03 11\n00 0x');
    await shown(page, '#hex-error').toEqual(['Line 2 of the hex: "0x" is not hex.']);
    await choose(page, { 'bad.json': '{"packets": []}', 'NPC.csv': 'id,name\n1,a\n1,b' });
    await shown(page, '#error').toEqual([expect.stringMatching(/^bad.json: The catalog is wrong.*NPC.csv. Row 3/)]);
    await page.fill('#hex', PING);
    await shown(page, '#frame h2').toEqual(['Ping']);
  });

  test('keeps text from packets, catalogs and tables as text', async () => {
    const html = '<img src=x onerror=alert(1)>';
    const Say = definePacket({ name: html, doc: html, tag: 1, subject: 1, fields: { [html]: t.string } });
    const using = structuredClone(catalogOf([Say]));
    using.packets[0].signatures[0].fields[0].lookup = { table: 'ITEM' };
    const files = { 'ITEM.json': JSON.stringify({ [html]: html }), [`${html}.csv`]: '1,a' };
    const page = await inspect(toHex(Say.encode({ [html]: html })), { using, files });
    await fields(page).toEqual([`${html} "${html}" ${html} string`]);
    await page.click('#catalog-link');
    await shown(page, '#packet :is(h2, .name)').toEqual([html, html]);
    expect(await page.locator('img').count()).toBe(0);
  });

  test('shows the entries of a map, and whether an optional is there', async () => {
    const state = t.enum(['idle', 'walk']);
    const Hero = definePacket({
      name: 'Hero',
      header: '01',
      fields: { title: t.optional(t.string), x: t.optional(t.quantized(0.1)), pets: t.map(t.varuint, state) },
    });
    const frame = Hero.encode({ x: 0.3, pets: new Map([[300, 'walk']]) });
    const page = await inspect(toHex(frame), { using: catalogOf([Hero]) });
    await fields(page).toEqual([
      'title left out string?',
      'x 0.3 quantized(0.1)?',
      'pets 1 item map<varuint, enum>',
      '0 struct',
      'key 300 varuint',
      'value "walk" enum',
    ]);
    await page.locator('.row', { hasText: 'quantized' }).hover();
    await marked(page, 'hovered').toBe('0106');
  });

  test('opens a BinaryFormatter body as a tree', async () => {
    const List = definePacket({ name: 'List', tag: 1, subject: 1, fields: { names: binaryFormatter('string[]') } });
    const page = await inspect(toHex(List.encode({ names: ['a', 'b'] })), { using: catalogOf([List]) });
    await fields(page).toEqual(['names 2 items object', '0 "a"', '1 "b"']);
  });

  test('loads the running game’s catalog with the admin token only, and keeps it for the tab', async () => {
    const Say = definePacket({ name: 'Say', tag: 1, subject: 1, fields: { text: t.string } });
    const page = await openServed({}, { plugins: [plugin(({ use }) => void use(Game).on(Say, () => {}))] });
    const signIn = async (token) => {
      await page.fill('#token', token);
      await page.keyboard.press('Enter');
    };
    await signIn('wrong');
    await shown(page, '#error').toEqual(['The server refused that admin token.']);
    expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
    await signIn(TOKEN);
    await shown(page, '#loaded').toEqual(['Running game: 1 packet']);
    expect(await page.evaluate(() => sessionStorage.getItem('realmgate.token'))).toBe(TOKEN);
    await page.reload();
    await page.fill('#hex', toHex(Say.encode({ text: 'hi' })));
    await fields(page).toEqual(['text "hi" string']);
  });

  test('names a traced frame by the side that sent it, and filters by address', async () => {
    const [Ask, Answer] = Object.entries({ Ask: 'client', Answer: 'server' }).map(([name, sentBy]) =>
      definePacket({ name, sentBy, tag: 4, subject: 2, fields: { id: t.u32 } }),
    );
    const answering = plugin(({ use }) => void use(Game).on(Ask, (value, to) => to.send(Answer, value)));
    const gate = await startGate({ plugins: [answering] });
    const client = await joinTcp(gate);
    const sessions = await fetch(`${gate.url}/admin/sessions`, { headers: { authorization: `Bearer ${TOKEN}` } });
    const [{ id }] = await sessions.json();
    const page = await open(`${gate.url}/inspector/#trace=${encodeURIComponent(id)}`);
    await page.fill('#token', TOKEN);
    await page.keyboard.press('Enter');
    await shown(page, '#trace-title').toEqual([expect.stringContaining(' in ')]);
    await choose(page, { 'game.json': JSON.stringify(catalogOf([Ask, Answer])) });
    await page.getByText('game.json').waitFor();
    await page.fill('#trace-search', '4:2');
    client.send(Ask.encode({ id: 1 }));
    await shown(page, '#trace-list .title').toEqual(['Ask', 'Answer']);
  });

  test('keeps a trace across a reload, but neither in storage nor past a sign-out', async () => {
    const gate = await startGate();
    const client = await joinTcp(gate);
    const [{ id }] = await gate.admin.listSessions();
    const page = await open(`${gate.url}/inspector/#trace=${encodeURIComponent(id)}`);
    const storedKeys = () => page.evaluate(() => Object.keys(sessionStorage));
    await page.fill('#token', TOKEN);
    await page.keyboard.press('Enter');
    await shown(page, '#trace-title').toEqual([expect.stringContaining(' in ')]);
    client.send(definePacket({ name: 'Secret', tag: 4, subject: 2, fields: { id: t.u32 } }).encode({ id: 1 }));
    await shown(page, '#trace-list .title').toHaveLength(1);
    await page.reload();
    await shown(page, '#trace-list .title').toHaveLength(1);
    expect(await storedKeys()).not.toContain('realmgate.trace');

    await page.goto(`${gate.url}/dashboard/`);
    await page.getByRole('button', { name: 'Sign out' }).click();
    expect(await storedKeys()).not.toContain('realmgate.trace');
    await page.goto(`${gate.url}/inspector/#trace=${encodeURIComponent(id)}`);
    await page.fill('#token', TOKEN);
    await page.keyboard.press('Enter');
    await shown(page, '#trace-title').toEqual([expect.stringContaining(' in ')]);
    await shown(page, '#trace-list .title').toEqual([]);
  });

  test("decodes a traced session's calls, and lists them in the catalog", async () => {
    const gate = await startGate({ plugins: asking().plugins });
    const client = await joinTcp(gate);
    const [{ id }] = await gate.admin.listSessions();
    const page = await open(`${gate.url}/inspector/#trace=${encodeURIComponent(id)}`);
    await page.fill('#token', TOKEN);
    await page.keyboard.press('Enter');
    await shown(page, '#trace-title').toEqual([expect.stringContaining(' in ')]);
    for (const text of ['hi', 'decline']) client.send(AskCall.request.encode({ text }));
    await expect
      .poll(async () => (await page.locator('#trace-list .title').allTextContents()).sort())
      .toEqual(['Ask, declined', 'Ask, reply', 'Ask, request', 'Ask, request']);
    await page.locator('#traced').getByText('sold_out').first().waitFor();
    await page.click('#catalog-link');
    await page.fill('#packet-search', 'ask');
    await shown(page, '#packet h3').toEqual(['Request', 'Reply']);
  });

  test('searches 2,000 packets, and draws only those in view', async () => {
    const many = Array.from({ length: 2000 }, (_, n) =>
      definePacket({ name: `Packet ${n}`, tag: 3, subject: n, fields: { [`field${n}x`]: t.array(t.u16) } }),
    );
    const page = await inspect('', { using: catalogOf(many) });
    await page.click('#catalog-link');
    await shown(page, '#packet-count').toEqual(['2,000 packets']);
    expect(await page.locator('#packet-list .option').count()).toBeLessThan(40);
    await page.fill('#packet-search', 'FIELD1234x');
    await shown(page, '#packet td').toEqual(['field1234x', 'u16[i32]', '']);
  });

  test('reaches the last of more frames than a browser can lay out', async () => {
    const page = await inspect('');
    await choose(page, { 'capture.bin': Buffer.from(PING.repeat(1_300_000) + PET, 'hex') });
    await page.locator('.option').first().waitFor();
    await page.locator('#frame-list').evaluate((list) => list.scrollTo(0, list.scrollHeight));
    await page.getByRole('option', { name: '1300001 Pet View' }).click();
    await shown(page, '#frame h2').toEqual(['Pet View']);
    expect(await page.locator('#frame-list .option').count()).toBeLessThan(40);
  });

  test('pages through a long array, and finds the item of any byte', async () => {
    const Long = definePacket({ name: 'Long', tag: 1, subject: 1, fields: { items: t.array(t.u16) } });
    const page = await inspect('', { using: catalogOf([Long]) });
    await choose(page, { 'long.bin': Long.encode({ items: Array.from({ length: 50_000 }, (_, n) => n) }) });
    await page.getByText('Show later').click();
    await shown(page, '.row[aria-selected=true]').toEqual(['100 100 u16']);
    await page.getByRole('group', { name: 'Bytes' }).press('End');
    await shown(page, '.row[aria-selected=true]').toEqual(['49999 49999 u16']);
    expect(await page.locator('.row, .hex-row').count()).toBeLessThan(200);
  });

  test('fits a narrow screen', async () => {
    const page = await inspect(BANNER, { viewport: { width: 340, height: 640 } });
    await shown(page, '.hex-row .faint').toEqual(['0000', '0008', '0010']);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(340);
  });

  test('as a static site works from disk, with its tables and functions, and takes dropped ones', async () => {
    const folder = project({
      'tables/SKILL.csv': 'id,name\n510000,</script>Shield',
      'show.ts': 'export const showDuration = (seconds: number) => `${seconds} s`;',
    });
    await packets(folder, ['site', SAMPLE, '--table', 'tables', '--functions', 'show.ts', '--out', 'a/b']);
    const page = await open(pathToFileURL(join(folder, 'a/b/index.html')).href);
    await page.fill('#hex', BUFFS);
    await shown(page, '.meaning').toEqual(['</script>Shield', '30 s', '5 s']);
    expect(await page.locator('#sign-in').isVisible()).toBe(false);
    await choose(page, { 'functions.js': 'export const showDuration = (seconds) => seconds * 2;' });
    await shown(page, '.meaning').toEqual(['</script>Shield', '60', '10']);
  });
});
