// What workers do together while nothing goes wrong. One server serves all of these.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { frame, joinIo, redeem, tcp, textOf } from '../support/clients.js';
import { cli } from '../support/command.js';
import { freeze } from '../support/freeze.js';
import { channel } from '../support/gate.js';
import { Earn, Pay, Where } from './fixtures/game.js';
import { isRunning, prepare, TRANSPORTS } from './support.js';

const server = prepare({
  rooms: [{ kind: 'arena', host: 'Aurora', max_connections: 1, joinable: true }],
  trust_proxy: ['127.0.0.1'],
  limits: { reservations_per_address: 4, guests_per_hour: 6 },
  channels: [
    channel('one', { worker: 1 }),
    channel('two', { worker: 2 }),
    channel('small', { max_connections: 10 }),
    channel('tiny', { max_connections: 1 }),
  ],
});
let pids;
beforeAll(async () => void (pids = await (await server.start()).pids()));
afterAll(server.end);

const times = (length, make) => Promise.all(Array.from({ length }, (_, index) => make(index)));

test('the channels are spread over the workers, and the banner and every worker list them all', async () => {
  expect(await server.workers()).toMatchObject([
    { worker: 1, reachable: true, channels: ['one', 'small'] },
    { worker: 2, reachable: true, channels: ['tiny', 'two'] },
  ]);
  expect(new Set([...pids, server.child.pid]).size).toBe(3);
  expect(server.output).toMatch(/with 2 workers\n( {2}\w+ \(Aurora\) on TCP port \d+\n){4}/);
  expect(server.output).toContain(`data/admin-token`);
  for (const list of await times(2, () => server.http('GET', '/lobby/servers'))) expect(list.Aurora).toHaveLength(4);
  expect(await times(2, async () => (await server.request('GET', '/readyz')).status)).toEqual([200, 200]);
});

test.runIf(process.platform === 'linux').each(TRANSPORTS)(
  'play by %s needs neither the parent nor another worker',
  async (transport) => {
    const clients = await times(4, () => server.join('two', { transport }));
    const others = [server.child.pid, pids[0]];
    for (const pid of others) freeze({ pid, kill: (signal) => process.kill(pid, signal) });
    const answers = await Promise.all(clients.map((client) => client.call(Where, {}, { seconds: 3 }))).finally(() =>
      others.forEach((pid) => process.kill(pid, 'SIGCONT')),
    );
    expect(answers.map(({ pid }) => pid)).toEqual(Array(4).fill(pids[1]));
  },
);

test('a socket that is given away loses none of the bytes that were on their way', async () => {
  const { token } = await server.guest();
  const listener = await redeem(await server.ticket({ channel: 'two', token }));
  const message = (opcode, bytes) => Buffer.concat([Buffer.of(0x80 | opcode, 0x80 | bytes.length, 0, 0, 0, 0), bytes]);
  const key = 'Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13';
  const upgrade = `GET /lobby/play?channel=two HTTP/1.1\r\nHost: localhost\r\nConnection: upgrade\r\nUpgrade: websocket\r\n${key}\r\n\r\n`;
  const numbers = Array.from({ length: 30 }, (_, n) => String(n));
  const tickets = await times(2, async () =>
    server.ticket({ channel: 'two', via: 'websocket', ...(await server.guest()) }),
  );
  // One of the two reaches the wrong worker.
  for (const { ticket } of tickets) {
    const client = await tcp(Number(new URL(server.url).port));
    client.send(Buffer.concat([Buffer.from(upgrade), message(1, Buffer.from(ticket))]));
    for (const text of numbers)
      await new Promise((sent) => client.socket.write(message(2, frame(text)), () => setTimeout(sent, 1)));
    expect(await times(30, async () => textOf(await listener.frames.next()))).toEqual(numbers);
  }
});

test.each([[['polling']], [['polling', 'websocket']]])('a stock Socket.IO client plays by %j', async (transports) => {
  const join = async () => joinIo(server, { channel: 'two', ...(await server.guest()) }, { transports });
  const [ann, bob] = [await join(), await join()];
  await expect
    .poll(() => [ann, bob].map(({ socket }) => socket.io.engine.transport.name))
    .toEqual([0, 1].map(() => transports.at(-1)));
  for (const text of ['a', 'b', 'c']) {
    ann.send(frame(text));
    expect(textOf(await bob.frames.next((bytes) => textOf(bytes).length === 1))).toBe(text);
  }
});

test('rooms of every worker are reached at one port', async () => {
  const clients = [];
  for (let n = 0; n < 6; n++) clients.push(await server.join({ room: 'arena' }));
  const answers = await Promise.all(clients.map((client) => client.call(Where, {})));
  expect(pids).toEqual(expect.arrayContaining(answers.map(({ pid }) => pid)));
  const tickets = await times(4, async () =>
    server.ticket({ channel: undefined, room: 'arena', ...(await server.guest()) }),
  );
  expect(new Set(tickets.map(({ port }) => port)).size).toBe(1);
  for (const ticket of tickets) expect((await redeem(ticket)).answer).toMatch(/^OK/);
});

test('a cap and a queue are exact', async () => {
  const { token } = await server.guest();
  const answers = await times(40, async () => server.ticket({ channel: 'small', ...(await server.guest()) }));
  expect(answers.filter(({ status }) => status === 1)).toHaveLength(10);
  const first = await server.join('tiny');
  const waiting = server.join({ channel: 'tiny', queue: true }, { token });
  await expect.poll(() => server.http('GET', '/admin/queues')).toEqual([{ channel: 'tiny', size: 1 }]);
  await first.leave();
  expect((await waiting).state).toBe('seated');
});

test('a player is logged in once, and a transaction spans workers', async () => {
  const [ann, bob] = await times(2, server.guest);
  const first = await server.join('one', ann);
  await first.call(Earn, { saves: false });
  const again = await server.join('two', ann);
  expect(await first.notice('closed')).toMatchObject({ reason: 'replaced' });
  const payee = await server.join('one', bob);
  await again.call(Pay, { to: bob.id });
  expect([await again.call(Earn, { saves: false }), await payee.call(Earn, { saves: false })]).toEqual([
    { gold: 1 },
    { gold: 2 },
  ]);
});

test("an address's limits count what it does in every worker", async () => {
  const from = { 'x-forwarded-for': '203.0.113.9' };
  const pause = () => new Promise((resolve) => setTimeout(resolve, 60));
  const statuses = [];
  for (let n = 0; n < 12; n++, await pause())
    statuses.push((await server.request('POST', '/lobby/guests', {}, from)).status);
  expect(statuses.filter((status) => status === 200).length).toBeOneOf([6, 7]);
  const tickets = [];
  for (let n = 0; n < 6; n++, await pause())
    tickets.push(await server.ticket({ channel: n % 2 ? 'one' : 'two', ...(await server.guest()) }, from));
  expect(tickets.filter(({ status }) => status === 1).length).toBeOneOf([4, 5]);
});

test('there is one console, one log and one set of metrics', async () => {
  server.child.stdin.write('shout\nannounce hello\n');
  await server.until(`shouted by ${pids[0]}\n`);
  await expect.poll(() => server.output).toMatch(/"worker":2,.*"audit":"POST \/admin\/announce/);
  const metrics = await (await server.request('GET', '/metrics')).text();
  for (const { id } of await server.workers()) expect(metrics).toContain(`realmgate_players{process="${id}"}`);
});

test('reloads, loads and an export act on the whole service', async () => {
  expect((await server.http('POST', '/admin/plugins/test-game/reload', {})).processes).toHaveLength(2);
  const source = join(import.meta.dirname, '../cluster/fixtures/peak.js');
  expect((await server.http('POST', '/admin/plugins', { source })).processes).toHaveLength(2);
  const guest = await server.guest();
  await (await server.join('two', guest)).call(Earn, { saves: true });
  expect(await cli(server.root, ['export', 'all.jsonl'])).toMatchObject({ code: 0 });
  expect(readFileSync(join(server.root, 'all.jsonl'), 'utf8')).toContain(guest.id);
});

test('one stop tells every player, and ends every process', async () => {
  const clients = await times(2, async () => joinIo(server, { channel: 'two', ...(await server.guest()) }));
  await server.command('stop');
  for (const { notices } of clients) expect(await notices.next()).toMatchObject({ type: 'closed', reason: 'stopping' });
  expect(await server.exited).toBe(0);
  expect(pids.filter(isRunning)).toEqual([]);
  expect(server.output).not.toMatch(/"level":[56]0/);
});
