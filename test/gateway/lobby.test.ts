import { Game, Lobby } from 'realmgate';
import { describe, expect, test } from 'vitest';
import { frame, joinIo, joinTcp, lobby, textOf } from '../support/clients.ts';
import { channel, plugin, startGate } from '../support/gate.ts';

const names = (list) => Object.entries(list).map(([host, channels]) => `${host}: ${channels.map(({ name }) => name)}`);

describe('the server list', () => {
  test('has six fields, is sorted by name, and leaves out what is offline or unlisted', async () => {
    const gate = await startGate({
      channels: [
        channel('z', { host: 'Zenith', name: 'Full', max_connections: 0 }),
        channel('b', { name: 'Second' }),
        channel('a', { name: 'First' }),
        channel('hidden', { listed: false }),
        channel('off', { host: 'Empty' }),
        channel('closed', { host: 'Closed' }),
        channel('odd', { host: '__proto__', name: '\u0001"\\' }),
      ],
    });
    await gate.admin.updateChannel({ id: 'off', is_offline: true });
    await gate.admin.updateHost({ name: 'Closed', is_offline: true });
    const list = await gate.list();
    expect(names(list)).toEqual(['Aurora: First,Second', 'Zenith: Full', '__proto__: \u0001"\\']);
    const { port } = await gate.row('z');
    expect(list.Zenith).toEqual([{ id: 'z', ip: '127.0.0.1', port, connections: 0, max_connections: 0, name: 'Full' }]);
    expect(await (await lobby(gate)).ask('get_active_servers')).toEqual(list);
  });

  test('tells clients the advertised address, not the bound one', async () => {
    const gate = await startGate({
      channels: [channel('one', { ip: 'play.example.org', port: 60006, bind: { port: 0 } })],
    });
    const advertised = { ip: 'play.example.org', port: 60006 };
    expect((await gate.list()).Aurora).toMatchObject([advertised]);
    expect(await gate.ticket({ channel: null, host: 'PLAY.example.org', port: '60006' })).toMatchObject(advertised);
  });

  test('with no ip, gives each client the name by which it reached the gateway', async () => {
    const gate = await startGate({ channels: [channel('one', { ip: undefined })] });
    for (const name of ['127.0.0.1', 'localhost']) {
      const client = await lobby({ url: gate.url.replace('127.0.0.1', name) });
      const [{ ip, port }] = (await client.ask('get_active_servers')).Aurora;
      expect(await client.ask('authenticate_client', { host: ip, port, via: 'tcp' })).toMatchObject({ ip: name, port });
    }
  });

  test('is pushed to a watcher now, when a channel goes or comes, and when counts move', async () => {
    const gate = await startGate({ channels: [channel('one'), channel('two')] });
    const watcher = await lobby(gate);
    const lists = watcher.events('get_active_servers');
    watcher.socket.emit('watch_servers');
    expect(names(await lists.next())).toEqual(['Aurora: one,two']);
    await gate.admin.updateChannel({ id: 'two', is_offline: true });
    expect(names(await lists.next())).toEqual(['Aurora: one']);
    await gate.admin.updateChannel({ id: 'two', is_offline: false });
    expect(names(await lists.next())).toEqual(['Aurora: one,two']);
    await Promise.all(Array.from({ length: 20 }, () => joinTcp(gate)));
    await lists.next((list) => list.Aurora[0].connections === 20);
    expect(lists.all.length).toBeLessThan(10);
  });
});

describe('authenticate_client', () => {
  test('takes localhost for 127.0.0.1, and reaches an unlisted channel by id only', async () => {
    const gate = await startGate({ channels: [channel('one'), channel('hidden', { listed: false })] });
    const client = await lobby(gate);
    const at = async (id) => client.ask('authenticate_client', { host: 'LocalHost', port: (await gate.row(id)).port });
    expect(await at('one')).toMatchObject({ status: 1 });
    expect(await at('hidden')).toMatchObject({ reason: 'unavailable' });
    expect(await client.join({ channel: 'hidden' })).toMatchObject({ status: 1 });
  });

  test('answers an unknown channel with server_error and then the refusal', async () => {
    const client = await lobby(await startGate());
    const events = [];
    client.socket.onAny((...event) => events.push(event));
    client.socket.emit('authenticate_client', { host: '127.0.0.1', port: 1, version: '1' });
    await client.events('authenticate_client').next();
    expect(events).toEqual([
      ['server_error', { message: '(999) Connection refused.', code: 999 }],
      ['authenticate_client', { status: 0, reason: 'unavailable', message: expect.any(String) }],
    ]);
  });

  test('picks the emptiest channel of a host that takes this client, or gives the nearest reason', async () => {
    const gate = await startGate({
      channels: [
        channel('old', { versions: ['1'] }),
        channel('small', { versions: ['2'], max_connections: 1 }),
        channel('large', { versions: ['2'], max_connections: 2 }),
        channel('hidden', { listed: false }),
      ],
    });
    const pick = (version, host_name = 'Aurora') => gate.ticket({ channel: undefined, host_name, version });
    expect((await pick('2')).channel).toBe('large');
    expect([(await pick('2')).channel, (await pick('2')).channel].sort()).toEqual(['large', 'small']);
    expect([await pick('2'), await pick('3'), await pick('2', 'Nowhere')].map(({ reason }) => reason)).toEqual([
      'full',
      'version',
      'unavailable',
    ]);
  });

  test.each([
    [{}],
    [7],
    [[]],
    ['{oops'],
    [{ channel: 7 }],
    [{ host: 'a', port: 'x' }],
    [{ channel: 'one', version: 1.1 }],
    [{ channel: 'one', pad: 'x'.repeat(20_000) }],
    [Buffer.of(1)],
  ])('refuses a malformed request, over Socket.IO and HTTP alike (%#)', async (request) => {
    const gate = await startGate();
    const refusal = { status: 0, reason: 'request', message: expect.stringContaining('malformed') };
    expect(await (await lobby(gate)).ask('authenticate_client', request)).toEqual(refusal);
    expect(await gate.http('POST', '/lobby/tickets', request)).toEqual({ status: 400, body: refusal });
  });

  test('gives each refusal a 4xx or 503 status over HTTP', async () => {
    const gate = await startGate({ channels: [channel('one', { versions: ['1'], max_connections: 0 })] });
    const statusOf = async (request) => (await gate.http('POST', '/lobby/tickets', request)).status;
    expect(
      await Promise.all([{ channel: 'one' }, { channel: 'one', version: '1' }, { channel: 'two' }].map(statusOf)),
    ).toEqual([403, 409, 503]);
  });
});

describe('a seated socket', () => {
  const channels = [channel('one'), channel('two'), channel('full', { max_connections: 0 })];

  test('changes channel, and keeps its old seat if refused', async () => {
    const gate = await startGate({ channels });
    const [inOne, inTwo] = [await joinTcp(gate), await joinTcp(gate, { channel: 'two' })];
    const mover = await joinIo(gate);
    expect(await mover.join({ channel: 'full' })).toMatchObject({ reason: 'full' });
    mover.send(frame('still here'));
    expect(textOf(await inOne.frames.next())).toBe('still here');

    expect(await mover.join({ channel: 'two' })).toEqual({ status: 1, session: 2 });
    mover.send(frame('moved'));
    expect(textOf(await inTwo.frames.next())).toBe('moved');
    expect([await gate.count('one'), await gate.count('two')]).toEqual([1, 2]);
    expect(mover.notices.all).toEqual([]);
  });

  test('ends up in the last of several channels that it asks for at once', async () => {
    const gate = await startGate({ channels });
    const client = await lobby(gate);
    await Promise.all(['one', 'two', 'one', 'two'].map((id) => client.join({ channel: id })));
    expect(await gate.admin.listSessions()).toMatchObject([{ channel: 'two' }]);
    expect([await gate.count('one'), await gate.count('two')]).toEqual([0, 1]);
  });

  test('gets what it was sent, then the closed notice, and is back in the lobby', async () => {
    const gate = await startGate();
    const client = await joinIo(gate);
    const order = [];
    client.socket.onAny((event) => order.push(event));
    const session = gate.use(Game).channels.get('one').sessions.get(1);
    session.sendFrame(frame('last words'));
    session.close('kicked', 'Bye.');
    expect(await client.notices.next()).toEqual({ type: 'closed', reason: 'kicked', message: 'Bye.' });
    expect(order).toEqual(['packet', 'notice']);
    expect(await client.join()).toEqual({ status: 1, session: 1 });
  });
});

test("a plugin's lobby event answers like the built-in ones, and its failure harms nobody", async () => {
  const events = ({ use }) => {
    use(Lobby).on('motd', async ({ name }, { address }) => `${name} at ${address}`);
    use(Lobby).on('broken', () => Promise.reject(new Error('a secret')));
  };
  const client = await lobby(await startGate({ plugins: [plugin(events)] }));
  client.socket.emit('error', 'junk');
  client.socket.emit(7);
  expect(await client.ask('broken')).toEqual({
    status: 0,
    reason: 'unavailable',
    message: 'The server could not answer.',
  });
  expect(await client.ask('motd', '{"name":"Ann"}')).toBe('Ann at 127.0.0.1');
  // Only a request that a session keeps has a limit on its values.
  const long = { name: 'Bo', list: Array(2000).fill(1) };
  expect(await client.ask('motd', long)).toBe('Bo at 127.0.0.1');
  expect((await client.ask('authenticate_client', long)).message).toContain('more than 1024 values');
});

test('GET / counts the sockets, and shows a browser a page', async () => {
  const gate = await startGate();
  await lobby(gate);
  expect((await gate.http('GET', '/')).body).toEqual({ connections: 1 });
  const page = await fetch(gate.url, { headers: { accept: 'text/html,*/*' } });
  expect(await page.text()).toContain('<h1>Realmgate</h1>');
});

test.each([
  ['{ "channel": "onee" }', 'There is no such channel.'],
  ['{ "host_name": "aurora" }', 'There is no such host.'],
  ['\uFEFF{ "channel": "onee" }', 'There is no such channel.'],
  ['channel=one', 'it is not JSON'],
])('the refusal of %s names the slip', async (body, message) => {
  const gate = await startGate();
  const answer = await fetch(`${gate.url}/lobby/tickets`, { method: 'POST', body });
  expect(await answer.json()).toMatchObject({ status: 0, message: expect.stringContaining(message) });
});

test('a request for a ticket is cut off at its limit when it has no stated length, and may have a query', async () => {
  const gate = await startGate();
  const post = (body) => fetch(`${gate.url}/lobby/tickets?t=1`, { method: 'POST', body, duplex: 'half' });
  const padded = (bytes) => new Blob(['{ "channel": "onee"', ' '.repeat(bytes), '}']).stream();
  expect(await (await post(padded(16_000))).json()).toMatchObject({ message: 'There is no such channel.' });
  const refused = await post(padded(17_000));
  expect([refused.status, refused.headers.get('connection')]).toEqual([400, 'close']);
  expect((await refused.json()).message).toContain('over 16384 bytes');
});
