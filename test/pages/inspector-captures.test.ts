import { readFileSync } from 'node:fs';
import { Game } from 'realmgate';
import { describe, expect, test } from 'vitest';
import { catalogOf, encodeGbk, toHex } from '../../src/packets/index.js';
import { Buy, Price, Say } from '../inspection/fixtures/packets.js';
import { hasBrowser, useBrowser } from '../support/browser.js';
import { joinTcp } from '../support/clients.js';
import { plugin, startGate, TOKEN } from '../support/gate.js';
import { choose, shown } from './inspector-page.ts';

const open = useBrowser();
const pcapng = readFileSync(new URL('../inspection/fixtures/tshark.pcapng', import.meta.url));
const catalogText = (...packets) => JSON.stringify(catalogOf(packets));
const titles = (page) => shown(page, '.option .title');
const WHOLE = ['Handshake', 'Handshake', 'Buy', 'Price', 'Say', 'Say', 'Buy', 'Price'];

async function openCapture() {
  const page = await open(`${(await startGate()).url}/inspector/`, { permissions: ['clipboard-read'] });
  await choose(page, { 'shop.pcapng': pcapng, 'trade.json': catalogText(Buy, Price), 'chat.json': catalogText(Say) });
  await titles(page).toEqual(WHOLE);
  return page;
}

async function saved(page, button) {
  const [download] = await Promise.all([page.waitForEvent('download'), page.click(button)]);
  return readFileSync(await download.path(), 'utf8');
}

async function openTrace(gate) {
  const [{ id }] = await gate.admin.listSessions();
  const page = await open(`${gate.url}/inspector/#trace=${encodeURIComponent(id)}`);
  await page.fill('#token', TOKEN);
  await page.keyboard.press('Enter');
  await shown(page, '#trace-title').toEqual([expect.stringContaining(' in ')]);
  return page;
}

describe.skipIf(!hasBrowser)('the inspector', () => {
  test("shows a pcapng file's connections, and finds, counts, copies and saves their frames", async () => {
    const page = await openCapture();
    await page.fill('#frame-search', 'gold=0.1');
    await shown(page, '.row.field').toEqual(['gold 0.1 f32']);
    expect(await page.locator('.option').getByRole('img', { name: 'From the server' }).count()).toBe(1);
    await page.getByText('Copy as hex').click();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(/^0d 00 00 00 .* cd cc cc 3d$/);
    await page.fill('#frame-search', 'hex:0');
    await shown(page, '#frame-search-error').toEqual([expect.stringContaining('two digits')]);

    await page.fill('#frame-search', 'from:client');
    await page.click('#frame-counts summary');
    await shown(page, '.count :is(.number, .title)').toEqual(['2', 'Buy', '1', 'Handshake', '1', 'Say']);
    await page.getByRole('button', { name: 'Hide Handshake' }).click();
    await titles(page).toEqual(['Buy', 'Say', 'Buy']);
    const file = await saved(page, '#frame-save');

    await page.fill('#frame-search', '');
    await page.selectOption('#connection', { index: 1 });
    await page.selectOption('#sides', 'swap');
    await titles(page).toEqual(['Handshake', 'Handshake', 'Price', 'Buy']);
    await choose(page, { 'buys.txt': file });
    await titles(page).toEqual(['Buy', 'Say', 'Buy']);
  });

  test('keeps a capture through a wrong file, typing and a reload, until it is removed', async () => {
    const page = await openCapture();
    await choose(page, { 'items.xlsx': Buffer.from('504b030414000600', 'hex') });
    await shown(page, '#error').toEqual([expect.stringContaining('items.xlsx: This is a spreadsheet')]);
    await page.fill('#hex', ' ');
    await page.fill('#hex', ' x');
    await shown(page, '#hex-error').toEqual([expect.stringContaining('is not hex')]);
    await titles(page).toEqual(WHOLE);
    await page.fill('#hex', toHex(Say.encode({ text: 'pasted' })));
    await titles(page).toEqual(['Say']);
    await page.selectOption('#source', 'shop.pcapng');
    await titles(page).toEqual(WHOLE);
    await page.selectOption('#connection', { index: 1 });
    await page.fill('#frame-search', 'not Handshake');

    await page.reload();
    await titles(page).toEqual(['Buy', 'Price']);
    await page.getByRole('button', { name: 'Remove trade.json' }).click();
    await titles(page).toEqual(['4:2', '4:2']);
    await page.getByRole('button', { name: 'Remove shop.pcapng' }).click();
    await shown(page, '#loaded .badge').toEqual(['chat.json: 1 packet']);
    await page.reload();
    await shown(page, '.row.field').toEqual(['text "pasted" string']);
    await shown(page, '#loaded .badge').toEqual(['chat.json: 1 packet']);
  });

  test('deciphers with a dropped module, marks damage, and says which table nothing uses', async () => {
    const page = await openCapture();
    const plain = Buffer.concat(['a', 'b', 'c'].map((text) => Say.encode({ text }))).fill(9, 19, 20);
    await page.fill('#hex', toHex(plain.map((byte) => byte ^ 0x5a)));
    await choose(page, {
      'decipher.js': 'export const decipher = () => (bytes) => bytes.map((byte) => byte ^ 0x5a);',
      'NPC (1).csv': 'id,name\n1,Smith',
    });
    await titles(page).toEqual(['Say', 'Not a frame', 'Say']);
    await page.getByRole('option', { name: 'Not a frame' }).click();
    await shown(page, '#frame .bar .faint').toEqual(['15 bytes at 15']);
    await shown(page, '#loaded .badge').toContain('NPC (1).csv: 1 row, but no field looks up a table of this name');
    await choose(page, { 'decipher.js': 'export const decipher = () => () => { throw new Error("No key."); };' });
    await shown(page, '#capture-error').toEqual([expect.stringContaining('decipher failed at byte 0: No key.')]);
  });

  test('keeps a trace through failed polls, a new start, a reload and the end of its session', async () => {
    const gate = await startGate({ plugins: [plugin(({ use }) => void use(Game).on(Say, () => {}))] });
    const client = await joinTcp(gate);
    const page = await openTrace(gate);
    client.send(Buy.encode({ item: 1 }));
    await titles(page).toEqual(['4:2']);
    await page.uncheck('#trace-follow');
    await choose(page, { 'trade.json': catalogText(Buy) });
    await shown(page, '#traced h2').toEqual(['Buy']);

    await page.route('**/admin/traces/*', (route) => route.abort());
    await shown(page, '#trace-status').toEqual(['Reconnecting']);
    client.send(Say.encode({ text: 'meanwhile' }));
    await page.unrouteAll();
    await titles(page).toEqual(['Buy', 'Say']);
    await shown(page, '#traced h2').toEqual(['Buy']);

    await gate.admin.kick({ id: (await gate.admin.listSessions())[0].id });
    await shown(page, '#trace-status').toEqual(['The session has ended']);
    await page.fill('#trace-search', 'from:client');
    await page.getByText('Start again').click();
    await shown(page, '#trace-status').toEqual([expect.stringContaining('There is no session')]);
    await titles(page).toEqual(['Buy', 'Say']);
    await page.reload();
    await page.fill('#trace-search', 'from:client');
    await titles(page).toEqual(['Buy', 'Say']);
    expect(await saved(page, '#trace-save')).toContain(`client darkrift ${toHex(Buy.encode({ item: 1 }))}\n`);
  });

  test('holds a full trace still while Follow is off, and drops its oldest frames once it is on', async () => {
    const gate = await startGate();
    await joinTcp(gate);
    const page = await openTrace(gate);
    await page.uncheck('#trace-follow');
    // At the rate that a server allows, it takes minutes to fill.
    const base64 = Buffer.from(Say.encode({ text: '' })).toString('base64');
    let seen = 0;
    await page.route('**/admin/traces/*', (route) => {
      const frames = Array.from({ length: seen < 1e5 ? 25_000 : 1 }, () => ({
        number: ++seen,
        direction: 'in',
        at: 0,
        base64,
      }));
      return route.fulfill({ json: { frames, seen, ended: false } });
    });
    await expect.poll(() => page.innerText('#trace-status'), { timeout: 20_000 }).toContain('skipped');
    await shown(page, '#trace-count').toEqual([expect.stringMatching(/^100,000 frames/)]);
    await shown(page, '.option[aria-selected=true] .number').toEqual(['1']);
    await page.check('#trace-follow');
    await shown(page, '#trace-count').toEqual([expect.stringMatching(/^90,\d{3} frames/)]);
  });

  test("shows a traced line's GBK text beside its bytes", async () => {
    const gate = await startGate({ channels: [{ id: 'one', host: 'Aurora', ip: '127.0.0.1', protocol: 'lines' }] });
    const client = await joinTcp(gate, { channel: 'one' });
    const page = await openTrace(gate);
    client.send(encodeGbk('say 小白\r\n'));
    await titles(page).toEqual(['say 小白']);
    await shown(page, '#traced .digits').toEqual(['73 61 79 20 d0 a1 b0 d7', '0d 0a']);
  });
});
