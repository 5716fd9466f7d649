import { describe, expect, test, vi } from 'vitest';
import { Admission, Game } from 'realmgate';
import { Client, featherChannel, Refused } from 'realmgate/client';
import { definePacket, t } from 'realmgate/packets';
import { frame, Inbox, joinTcp } from '../support/clients.js';
import { channel, plugin, startGate } from '../support/gate.js';
import { clientOf, joined, portOf, Said, Say, sessionIn, startBehindProxy, TRANSPORTS } from './support.js';

const texts = (client) => client.heard.all.map(({ text }) => text);

test.each(TRANSPORTS)('over %s, lists the channels, and follows them as they come and go', async (transport) => {
  const gate = await startGate({ channels: [channel('one'), channel('two')] });
  const client = clientOf(gate.url, { transport });
  expect(await client.list()).toEqual(await gate.list());
  const lists = new Inbox();
  client.watch(lists.push);
  expect((await lists.next()).Aurora).toHaveLength(2);
  await gate.rest('PATCH', '/admin/channels/two', { is_offline: true });
  expect((await lists.next()).Aurora.map(({ id }) => id)).toEqual(['one']);
});

test('a watch by WebSocket outlasts silence, finds a dead link, and comes back', async () => {
  const { proxy, url } = await startBehindProxy('websocket');
  const [lists, losses] = [new Inbox(), new Inbox()];
  clientOf(url, { transport: 'websocket', timeoutSeconds: 0.5 }).watch(lists.push, losses.push);
  await lists.next();
  // Two pongs get through.
  proxy.swallow(Infinity, 12);
  expect(await losses.next()).toMatchObject({ reason: 'unavailable' });
  expect(proxy.swallowed.down).toBe(6);
  expect((await lists.next()).Aurora).toHaveLength(1);
});

test.each([
  ['localhost:44500', {}, /such as http/],
  ['http://localhost', { transport: 'udp' }, /"udp"/],
  ['http://localhost', { timeoutSeconds: 0 }, /timeoutSeconds/],
])('names what is wrong with %s %o', (url, options, message) => {
  expect(() => new Client(url, options)).toThrow(message);
});

test("a request's undefined fields leave the client's own in force", async () => {
  const gate = await startGate({ channels: [channel('one', { versions: ['2'] })] });
  const client = clientOf(gate.url, { version: '2' });
  const guest = await client.createGuest();
  client.token = guest.token;
  await client.join({ channel: 'one', token: undefined, version: undefined });
  expect(sessionIn(gate).identity.id).toBe(guest.id);
});

test('refuses to send what would upset the count of its pings', async () => {
  const client = await joined((await startGate()).url);
  const Ping = definePacket({ name: 'Ping', tag: 255, subject: 3 });
  expect(() => client.send(Ping, {})).toThrow('Tag 255');
  expect(() => client.sendFrame(Ping.encode({}))).toThrow('Tag 255');
  expect(() => client.sendFrame(frame('half').subarray(0, -2))).toThrow('not one whole');
  client.sendFrame(Say.encode({ text: 'whole' }));
  await client.flush();
  expect(client.buffered).toBe(0);
});

test.each(TRANSPORTS)('over %s, leaving a queue gives up the place at once', async (transport) => {
  const gate = await startGate({ channels: [channel('one', { max_connections: 1 })] });
  await joined(gate.url);
  const client = clientOf(gate.url, { transport });
  const joining = client.join({ channel: 'one', queue: true }).catch((error) => error.name);
  await client.seen.queue.next();
  await client.leave();
  expect(await joining).toBe('AbortError');
  await expect.poll(() => gate.admin.listQueues()).toEqual([]);
});

describe.each(TRANSPORTS)('over %s', (transport) => {
  test('packets reach the server, the others, everyone or one session, with their sender', async () => {
    const echo = plugin(({ use }) => use(Game).on(Say, ({ text }, session) => session.send(Said, { text })));
    const gate = await startGate({ plugins: [echo] });
    const [ann, bob, cy] = [
      await joined(gate.url, { transport }),
      await joined(gate.url, { transport }),
      await joined(gate.url, { transport }),
    ];
    expect(bob.seat).toEqual({ session: 2, channel: 'one' });
    expect(sessionIn(gate).transport).toBe(transport);
    ann.send(Say, { text: 'server' });
    ann.send(Say, { text: 'others' }, 'others');
    ann.send(Say, { text: 'bob' }, 2);
    ann.send(Say, { text: 'all' }, 'all');
    const leaving = ann.leave();
    expect([ann.state, ann.seat]).toEqual(['lobby', undefined]);
    await leaving;
    for (const client of [bob, cy]) expect(await client.seen.left.next()).toBe(1);
    expect(ann.heard.all.map(({ text, from }) => `${from} ${text}`)).toEqual(['0 server', '1 all', '0 all']);
    expect(texts(bob)).toEqual(['others', 'bob', 'all']);
    expect(texts(cy)).toEqual(['others', 'all']);
    expect(ann.seen.closed.all).toEqual([{ reason: 'left', message: '', unconfirmed: 0 }]);
    expect(ann.seen.state.all).toEqual(['joining', 'seated', 'lobby']);
    expect(() => ann.send(Say, { text: 'late' })).toThrow(/in no channel/);
  });

  test('a handler added after the join gets what the server said first', async () => {
    const greet = plugin(({ use }) => use(Game).onJoin((session) => session.send(Said, { text: 'welcome' })));
    const gate = await startGate({ plugins: [greet] });
    const client = await joined(gate.url, { transport });
    expect(await new Promise((resolve) => client.on(Said, resolve))).toEqual({ text: 'welcome' });
  });

  test('what is sent in one turn goes out in one write', async () => {
    const reads = [];
    const spy = plugin(({ use }) =>
      use(Game).wrap((connection) => {
        const open = connection.open.bind(connection);
        connection.open = (welcome, receiver) =>
          open(welcome, {
            receive: (bytes) => (reads.push(bytes.length), receiver.receive(bytes)),
            ended: (reason) => receiver.ended(reason),
          });
        return connection;
      }),
    );
    const client = await joined((await startGate({ plugins: [spy] })).url, { transport });
    for (let n = 0; n < 100; n++) client.send(Say, { text: 'x' });
    await expect.poll(() => reads[0]).toBe(100 * Say.encode({ text: 'x' }).length);
  });

  test('a burst past the rate that the server allows is slowed, and all of it arrives', async () => {
    const client = await joined((await startGate()).url, { transport });
    const burst = Array.from({ length: 4000 }, (_, n) => String(n));
    for (const text of burst) client.send(Say, { text }, 'all');
    await client.flush();
    expect(texts(client)).toEqual(burst);
    expect(client.seen.state.all).toEqual(['joining', 'seated']);
  });

  test('a refusal has its reason and details, and leaves a seated client where it was', async () => {
    const gate = await startGate({ channels: [channel('one'), channel('two', { versions: ['^2.0.0'] })] });
    const client = await joined(gate.url, { transport, version: '1.0.0' });
    const refused = await client.join('two').catch((error) => error);
    expect(refused).toBeInstanceOf(Refused);
    expect(refused).toMatchObject({ reason: 'version', accepted: ['^2.0.0'] });
    await expect(client.join('nowhere')).rejects.toMatchObject({ reason: 'unavailable' });
    client.send(Say, { text: 'still here' }, 'all');
    expect(await client.heard.next()).toEqual({ text: 'still here', from: 1 });
    expect(client.seen.retry.all).toEqual([]);
  });

  test('changes channel, and what it sent before arrives in the old one', async () => {
    const gate = await startGate({ channels: [channel('one'), channel('two')] });
    const [mover, stayer] = [await joined(gate.url, { transport }), await joined(gate.url, { transport })];
    const moving = mover.join({ host_name: 'Aurora' });
    mover.send(Say, { text: 'bye' }, 'others');
    expect(await moving).toEqual({ session: 1, channel: 'two' });
    expect(await stayer.seen.left.next()).toBe(1);
    expect(texts(stayer)).toEqual(['bye']);
    expect(mover.seen.closed.all).toEqual([{ reason: 'left', message: '', unconfirmed: 0 }]);
  });

  test('a player who changes channel leaves the old one, and one who logs in elsewhere is replaced', async () => {
    const gate = await startGate({ channels: [channel('one'), channel('two')] });
    const [client, elsewhere] = [clientOf(gate.url, { transport }), clientOf(gate.url, { transport })];
    const guest = await client.createGuest();
    client.token = elsewhere.token = guest.token;
    const notices = [];
    client.on('notice', (notice) => notices.push(notice));
    await client.join('one');
    await client.join('two');
    expect(sessionIn(gate, 'two').identity.id).toBe(guest.id);
    await elsewhere.join('one');
    await expect.poll(() => client.seen.closed.all.map(({ reason }) => reason)).toEqual(['left', 'replaced']);
    expect(notices.filter(({ reason }) => reason === 'replaced')).toHaveLength(1);
  });

  test('waits in the queue, and sends what it was given meanwhile', async () => {
    const gate = await startGate({ channels: [channel('one', { max_connections: 1 })] });
    const first = await joined(gate.url, { transport });
    const second = clientOf(gate.url, { transport });
    await expect(second.join('one')).rejects.toMatchObject({ reason: 'full' });
    const joining = second.join({ channel: 'one', queue: true });
    expect(await second.seen.queue.next()).toEqual({ channel: 'one', position: 1, size: 1, wait: null });
    expect(second.state).toBe('queued');
    second.send(Say, { text: 'at last' }, 'all');
    await first.leave();
    await joining;
    expect((await second.heard.next()).text).toBe('at last');
  });

  test('leaving cancels a join, and the seat is not kept', async () => {
    const checking = new Inbox();
    const slow = plugin(({ use }) => use(Admission).check(() => new Promise(checking.push)));
    const gate = await startGate({ plugins: [slow] });
    const client = clientOf(gate.url, { transport });
    const joining = client.join('one').catch((error) => error.name);
    const pass = await checking.next();
    await client.leave();
    expect(await joining).toBe('AbortError');
    pass();
    expect(client.state).toBe('lobby');
    await expect.poll(() => gate.count(), { timeout: 10_000 }).toBe(0);
  });

  test('follows a transfer with its handlers', async () => {
    const gate = await startGate({ channels: [channel('one'), channel('two', { listed: false })] });
    const client = await joined(gate.url, { transport });
    await sessionIn(gate).transfer('two');
    await client.seen.joined.next(({ channel }) => channel === 'two');
    sessionIn(gate, 'two').send(Said, { text: 'arrived' });
    expect((await client.heard.next()).text).toBe('arrived');
    expect(client.seen.closed.all).toMatchObject([{ reason: 'transferred' }]);
    expect(client.seen.state.all).toEqual(['joining', 'seated', 'joining', 'seated']);
  });

  test('hears notices, and why it was closed, and does not try to come back', async () => {
    const gate = await startGate();
    const client = await joined(gate.url, { transport });
    const announced = new Promise((resolve) => client.on('announcement', resolve));
    sessionIn(gate).notify({ type: 'announcement', message: '维护' });
    sessionIn(gate).close('kicked', 'Out.');
    expect((await announced).message).toBe('维护');
    expect(await client.seen.closed.next()).toEqual({ reason: 'kicked', message: 'Out.', unconfirmed: 0 });
    expect(client.seen.state.all).toEqual(['joining', 'seated', 'lobby']);
  });

  test('another client can neither pose as the server nor stop the stream with a bad frame', async () => {
    const gate = await startGate();
    const client = await joined(gate.url, { transport });
    const other = await joinTcp(gate);
    other.send(Buffer.concat([frame('\x04fake', { subject: 2 }), frame('\x09short'), frame('\x04fine')]));
    expect(await client.heard.next()).toEqual({ text: 'fine', from: 2 });
    expect(client.seen.error.all).toMatchObject([{ code: 'packet', message: expect.stringContaining('session 2') }]);
  });

  test("a handler's exception is rethrown apart, and later packets still arrive", async () => {
    const client = await joined((await startGate()).url, { transport });
    const tasks = [];
    const off = client.on(Say, () => {
      off();
      vi.spyOn(globalThis, 'queueMicrotask').mockImplementationOnce((task) => tasks.push(task));
      throw new Error('a bug in the game');
    });
    for (const text of ['one', 'two']) client.send(Say, { text }, 'all');
    await client.flush();
    vi.restoreAllMocks();
    expect(texts(client)).toEqual(['one', 'two']);
    expect(tasks[0]).toThrow('a bug in the game');
  });

  test('frees its seat when it leaves a Feather channel, which has no goodbye', async () => {
    const gate = await startGate({ channels: [channel('one', { protocol: 'feather' })] });
    const client = new Client(gate.url, { transport, protocol: featherChannel() });
    await client.join('one');
    await client.leave();
    await expect.poll(() => gate.count()).toBe(0);
  });

  test('speaks Feather, for longer than its buffer', async () => {
    const Step = definePacket({ name: 'Step', header: '490d', fields: { n: t.u32 } });
    const echo = plugin(({ use }) => use(Game).on(Step, (step, session) => session.send(Step, step)));
    const channels = [channel('one', { protocol: 'feather', notice_header: 'fe01', relay: false })];
    const gate = await startGate({ channels, plugins: [echo] });
    const client = new Client(gate.url, { transport, protocol: featherChannel('fe01'), bufferBytes: 256 });
    const [steps, endings] = [new Inbox(), new Inbox()];
    client.on(Step, steps.push);
    client.on('closed', endings.push);
    await client.join('one');
    for (let n = 0; n < 100; n++) {
      client.send(Step, { n });
      expect(await steps.next()).toEqual({ n });
    }
    expect(() => client.send(Say, { text: '' })).toThrow(/darkrift packet/);
    sessionIn(gate).close('kicked');
    expect((await endings.next()).reason).toBe('kicked');
  });

  test('gives the address of an external channel', async () => {
    const gate = await startGate();
    const port = portOf(gate);
    const row = { id: 'far', host: 'Far', name: 'Far', ip: '127.0.0.1', port, max_connections: 5, check: 'tcp' };
    await gate.rest('POST', '/admin/channels', row);
    expect(await clientOf(gate.url, { transport }).join('far')).toEqual({ external: { ip: '127.0.0.1', port } });
  });
});

test("a message's name in place of a packet is refused by name", () => {
  const client = new Client('http://127.0.0.1');
  expect(() => client.send('move', { x: 1 })).toThrow('Expected a packet made by definePacket, not "move".');
  expect(() => client.on('move', () => {})).toThrow('There is no event "move". Give a packet, or one of state,');
});
