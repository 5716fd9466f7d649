import { join } from 'node:path';
import { expect, test } from 'vitest';
import { numberCall } from '../../src/packets/index.ts';
import { MemoryStore } from '../../src/store/index.ts';
import { TABLES } from '../../src/store/schema.ts';
import { arena } from '../rooms/support.ts';
import { joinTcp } from '../support/clients.ts';
import { channel, startGate } from '../support/gate.ts';
import { Wait, Walk } from './fixtures/slow-game.js';
import { asOperator, ask, seatTwo, silentSockets, startCommand } from './support.ts';

const SOURCES = ['127.0.1.1', '127.0.1.2', '127.0.1.3'];
const linux = test.skipIf(process.platform !== 'linux');

const start = (limits, config) => startGate({ limits: { exempt: [], ...limits }, ...config });
const asGuest = async (gate) => ({ token: (await gate.http('POST', '/lobby/guests', {})).body.token });

/** 300 requests from each source, ten at a time, while the players play. Gives how often each status came. */
async function flood(gate, expectPlay, method, path, options) {
  const statuses = {};
  async function send(from) {
    for (let sent = 0; sent < 30; sent++) {
      const { status } = await ask(gate.url, method, path, { ...options, from });
      statuses[status] = (statuses[status] ?? 0) + 1;
    }
    await expectPlay();
  }
  await Promise.all(SOURCES.flatMap((from) => Array.from({ length: 10 }, () => send(from))));
  return statuses;
}

linux('silent sockets are capped for each address on every port, and then closed', async () => {
  const gate = await start({ connections_per_address: 20, handshake_seconds: 4 });
  const expectPlay = await seatTwo(gate);
  const lines = gate.logs.length;
  const ports = [new URL(gate.url).port, expectPlay.players[1].port];
  const floods = ports.flatMap((port) => SOURCES.map((from) => silentSockets(port, 100, from)));
  const most = () => Math.max(...floods.map((open) => open()));
  await expect.poll(most).toBeLessThanOrEqual(20);
  expect(most()).toBeGreaterThan(0);
  await (
    await seatTwo(gate)
  )();
  expect(await gate.count()).toBe(4);

  await expect.poll(most).toBe(0);
  await expectPlay();
  expect(await ask(gate.url, 'GET', '/lobby/servers', { from: SOURCES[0] })).toMatchObject({ status: 200 });
  expect(gate.logs.length - lines).toBeLessThan(15);
});

linux('unused tickets take few seats for each address', async () => {
  const gate = await start({ ticket_seconds: 600 }, { channels: [channel('one', { max_connections: 100 })] });
  const expectPlay = await seatTwo(gate);
  const lines = gate.logs.length;
  const statuses = await flood(gate, expectPlay, 'POST', '/lobby/tickets', { body: { channel: 'one' } });
  expect(statuses).toEqual({ 200: 3 * 16, 429: 900 - 3 * 16 });
  await (
    await seatTwo(gate)
  )();
  expect(gate.logs.length - lines).toBeLessThan(15);
});

linux('a channel that unused tickets have filled empties by itself', async () => {
  const gate = await start({ ticket_seconds: 2 }, { channels: [channel('one', { max_connections: 10 })] });
  const expectPlay = await seatTwo(gate);
  const statuses = await flood(gate, expectPlay, 'POST', '/lobby/tickets', { body: { channel: 'one' } });
  expect(statuses[409]).toBeGreaterThan(0);
  await expect.poll(() => gate.count()).toBe(2);
  await (
    await seatTwo(gate)
  )();
});

linux('guest requests are rationed for each address, and store nothing', async () => {
  const store = new MemoryStore();
  const gate = await start({ guests_per_hour: 10 }, { store, auth: { guests: true } });
  const expectPlay = await seatTwo(gate, [await asGuest(gate), await asGuest(gate)]);
  const documents = () => TABLES.flatMap((table) => store.scan(table)).length;
  const [lines, before] = [gate.logs.length, documents()];
  expect(await flood(gate, expectPlay, 'POST', '/lobby/guests', { body: {} })).toEqual({ 200: 30, 429: 870 });
  expect(documents()).toBe(before);
  await (
    await seatTwo(gate, [await asGuest(gate), await asGuest(gate)])
  )();
  expect(gate.logs.length - lines).toBeLessThan(15);
});

const PASSWORD = 'correct horse';

linux.each([
  ['rooms_per_address', '/lobby/tickets', { room: 'arena', private: true }],
  ['wrong_codes_per_minute', '/lobby/tickets', { room: 'arena', code: 'BBBBBBBB' }],
  ['accounts_per_hour', '/lobby/accounts/register', { name: 'ann', password: PASSWORD }],
  ['wrong_passwords_per_address', '/lobby/accounts/login', { name: 'ann', password: PASSWORD }],
])('a flood past %s is refused, and another address is not', async (limit, path, request) => {
  const auth = { accounts: { hash_cost: 2 }, guests: true };
  const gate = await start({ [limit]: 1, ticket_seconds: 600 }, { rooms: [arena()], auth });
  const expectPlay = await seatTwo(gate, [await asGuest(gate), await asGuest(gate)]);
  const body = 'room' in request ? { ...request, ...(await asGuest(gate)) } : request;
  const lines = gate.logs.length;
  // Two passwords are checked at once.
  expect((await flood(gate, expectPlay, 'POST', path, { body }))[429]).toBeGreaterThanOrEqual(900 - 3 * 2);
  expect((await ask(gate.url, 'POST', path, { body })).status).not.toBe(429);
  expect(gate.logs.length - lines).toBeLessThan(15);
});

linux('calls that wait and steps that are early do not fill the heap, however much a client may send', async () => {
  const limits = { bytes_per_second: 1e9, frames_per_second: 1e6 };
  const plugins = [join(import.meta.dirname, 'fixtures/slow-game.js')];
  const gate = await startCommand({ plugins, limits }, 'export NODE_OPTIONS=--max-old-space-size=96');
  const expectPlay = await seatTwo(gate);
  const eve = await joinTcp(gate);
  // Kept whole, the calls alone would take 120 MB, and so would the steps.
  const text = 'x'.repeat(60_000);
  for (let id = 1; id <= 2000; id++) {
    eve.send(Walk.encode({ entity: 3, last: 255 * id, count: 255, wait: 0, value: { text } }));
    eve.send(numberCall(Wait.request.encode({ text }), id));
    if (id % 200 === 0) await expectPlay();
  }
  for (let declined = 0; declined < 2000 - 256; declined++)
    await eve.frames.next((frame) => Buffer.from(frame).includes('256 of your calls'));
  await expectPlay();
  expect((await gate.rest('POST', '/admin/commands', { line: 'walked' })).text).toContain('true');
});

linux('wrong admin tokens keep out neither the operator at that address nor players at others', async () => {
  const gate = await start({ requests_per_second: 5 });
  const expectPlay = await seatTwo(gate);
  const lines = gate.logs.length;
  async function expectService() {
    await expectPlay();
    const answer = await ask(gate.url, 'GET', '/admin/channels', { from: SOURCES[0], headers: asOperator });
    expect(answer.status).toBe(200);
  }
  const statuses = await flood(gate, expectService, 'GET', '/admin/channels', {
    headers: { authorization: 'Bearer x' },
  });
  expect(Object.keys(statuses)).toEqual(['401', '429']);
  await (
    await seatTwo(gate)
  )();
  expect(gate.logs.length - lines).toBeLessThan(45);
});
