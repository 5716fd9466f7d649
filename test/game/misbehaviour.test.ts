import { ConnectionWrapper, Game } from 'realmgate';
import { darkrift } from 'realmgate/packets';
import { describe, expect, test } from 'vitest';
import { frame, Inbox, joinIo, joinTcp, joinWs, redeem, tcp, textOf } from '../support/clients.ts';
import { channel, plugin, startGate } from '../support/gate.ts';

const isChat = (one) => darkrift.tag(one) === 1;

/** A gate that records why each session ended, and two clients who must not notice. */
async function startWithBystanders(config) {
  const ends = new Inbox();
  const gate = await startGate({
    ...config,
    plugins: [plugin(({ use }) => use(Game).onLeave((_, reason) => ends.push(reason)))],
  });
  const [speaker, listener] = [await joinTcp(gate), await joinIo(gate)];
  async function expectOthersToPlayOn() {
    speaker.send(frame('still here'));
    await listener.frames.next((one) => textOf(one) === 'still here');
    expect([speaker.notices.all, listener.notices.all]).toEqual([[], []]);
  }
  return { gate, ends, speaker, listener, expectOthersToPlayOn };
}

describe.each([
  ['TCP', joinTcp, (client) => client.socket],
  ['WebSocket', joinWs, (client) => client.socket],
  ['Socket.IO', joinIo, (client) => client.socket.io.engine.transport.ws],
])('over %s', (_, join, streamOf) => {
  test.each([
    ['an oversized frame', Buffer.from('ffffff7f01', 'hex'), 'over the limit'],
    ['a frame too short for its header', Buffer.from('0100000001', 'hex'), 'too short'],
  ])('%s ends only that session, which is told why', async (_, bytes, cause) => {
    const { gate, expectOthersToPlayOn } = await startWithBystanders();
    const client = await join(gate);
    client.send(bytes);
    expect(await client.notices.next()).toEqual({
      type: 'closed',
      reason: 'protocol',
      message: expect.stringContaining(cause),
    });
    expect(await gate.count()).toBe(2);
    await expectOthersToPlayOn();
  });

  test('a client that stops reading is dropped at its cap, and the others miss nothing', async () => {
    const { gate, ends, speaker, listener, expectOthersToPlayOn } = await startWithBystanders({
      limits: { send_buffer_bytes: 256 * 1024 },
    });
    streamOf(await join(gate)).pause();
    const big = frame(Buffer.alloc(100_000));
    let sent = 0;
    for (; ends.all.length === 0 && sent < 1000; sent++) {
      gate.use(Game).channels.get('one').broadcastFrame(big);
      await Promise.all([speaker.frames.next(isChat), listener.frames.next(isChat)]);
    }
    expect(ends.all).toEqual(['slow']);
    expect(listener.frames.all.filter(isChat)).toHaveLength(sent);
    await expectOthersToPlayOn();
  });

  test('a burst over the budget is slowed down, and arrives whole and in order', async () => {
    const { gate, listener } = await startWithBystanders({ limits: { frames_per_second: 1000 } });
    const client = await join(gate);
    const texts = Array.from({ length: 1500 }, (_, index) => String(index));
    for (const text of texts) client.send(frame(text));
    await listener.frames.next((one) => textOf(one) === '1499');
    expect(listener.frames.all.map(textOf)).toEqual(texts);
  });
});

test.each([
  ['TCP', joinTcp],
  ['WebSocket', joinWs],
])('a %s flood is held back, and the others play on', async (_, join) => {
  const { gate, listener, expectOthersToPlayOn } = await startWithBystanders({ limits: { bytes_per_second: 1000 } });
  const flooder = await join(gate);
  for (let sent = 0; sent < 500; sent++) flooder.send(Buffer.concat(Array(10).fill(frame(Buffer.alloc(1000)))));
  await listener.frames.next();
  for (let round = 0; round < 10; round++) await expectOthersToPlayOn();
  expect(listener.frames.all.length).toBeLessThan(500);
});

test('a Socket.IO flood ends that session with limit, and the others play on', async () => {
  const { gate, expectOthersToPlayOn } = await startWithBystanders();
  const flooder = await joinIo(gate);
  for (let sent = 0; sent < 200; sent++) flooder.send(frame(Buffer.alloc(60_000)));
  expect(await flooder.notices.next()).toMatchObject({ type: 'closed', reason: 'limit' });
  await expectOthersToPlayOn();
});

test('a lobby socket that floods events, or asks without reading, is cut off', async () => {
  const channels = Array.from({ length: 50 }, (_, index) => channel(index ? `${'x'.repeat(90)}${index}` : 'one'));
  const gate = await startGate({
    channels,
    limits: { send_buffer_bytes: 10_000, bytes_per_second: 1000, frame_bytes: 1000 },
  });
  const flooder = await joinIo(gate, {}, { extraHeaders: { 'x-real-ip': '203.0.113.1' } });
  const deaf = await joinIo(gate);
  flooder.socket.emit('junk', 'x'.repeat(100_000));
  deaf.socket.io.engine.transport.ws.pause();
  for (let sent = 0; sent < 3000; sent++) deaf.socket.emit('get_active_servers');
  await expect.poll(gate.count).toBe(0);
});

test.each(['ticket', 'open'])(
  "a scanner's HTTP request on a port with %s admission costs one log line at most",
  async (admission) => {
    const gate = await startGate({ channels: [channel('one', { admission })] });
    const scanner = await tcp((await gate.row('one')).port);
    scanner.send('GET / HTTP/1.1\r\nHost: localhost\r\n\r\n');
    await scanner.closed;
    expect(gate.logs.length).toBeLessThanOrEqual(1);
    expect(await gate.count()).toBe(0);
  },
);

test('many scanners do not flood the log', async () => {
  const gate = await startGate({ channels: [channel('one', { admission: 'open' })] });
  const scanners = await Promise.all(Array.from({ length: 50 }, async () => tcp((await gate.row('one')).port)));
  await Promise.all(scanners.map((scanner) => (scanner.send('GET /'), scanner.closed)));
  expect(gate.logs.length).toBeLessThanOrEqual(20);
});

test('a silent socket and an endless ticket line are closed, and a quiet seated client is not', async () => {
  const gate = await startGate({ limits: { handshake_seconds: 1 } });
  const quiet = await joinTcp(gate);
  const [silent, endless] = [await tcp(quiet.port), await tcp(quiet.port)];
  endless.send('x'.repeat(200));
  expect(await endless.line()).toBe('NO request');
  await Promise.all([silent.closed, endless.closed]);
  expect([quiet.socket.closed, await gate.count()]).toEqual([false, 1]);
});

test.each(['write', 'receive', 'open', 'constructor'])(
  'a wrapper that throws in %s costs only its own connection',
  async (method) => {
    class Broken extends ConnectionWrapper {}
    const fail = () => JSON.parse('{');
    Broken.prototype[method] = fail;
    const { gate, speaker, expectOthersToPlayOn } = await startWithBystanders();
    gate.use(Game).wrap((connection) => (method === 'constructor' ? fail() : new Broken(connection)));
    const client = await joinTcp(gate);
    client.send(frame('in'));
    speaker.send(frame('out'));
    await client.closed;
    await expect.poll(gate.count).toBe(2);
    await expectOthersToPlayOn();
  },
);

test('many sessions of one address cannot together swamp a channel', async () => {
  const limits = { address_bytes_per_second: 100_000 };
  const { gate, listener, expectOthersToPlayOn } = await startWithBystanders({ limits, trust_proxy: ['loopback'] });
  const flooders = [];
  while (flooders.length < 40) flooders.push(await redeem(await gate.ticket({}, { 'x-forwarded-for': '203.0.113.7' })));
  for (const flooder of flooders) flooder.send(frame(Buffer.alloc(30_000)));
  expect(await Promise.any(flooders.map(({ notices }) => notices.next()))).toMatchObject({ reason: 'limit' });
  expect(gate.logs).toContainEqual(expect.objectContaining({ limit: 'address_bytes_per_second' }));
  await expectOthersToPlayOn();
  expect(listener.frames.all.filter(isChat).length).toBeLessThan(20);
});

test('an address that connects to a game port too often is turned away', async () => {
  const limits = { exempt: [], requests_per_second: 0.001 };
  const gate = await startGate({ channels: [channel('one', { admission: 'open' })], limits });
  const { port } = await gate.row('one');
  const greetings = [];
  while (greetings.length < 2) greetings.push((await (await tcp(port)).read(4)).toString('hex'));
  expect(greetings).toEqual(['01000100', '01010000']);
  expect(await gate.count()).toBe(1);
});
