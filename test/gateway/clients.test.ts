import { darkrift } from 'realmgate/packets';
import { io as v4 } from 'socket.io-client';
import v1 from 'socket.io-client-v1';
import v2 from 'socket.io-client-v2';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { MemoryStore, SERVERS_TABLE } from '../../src/store/index.ts';
import { frame, joinTcp, lobby, textOf, webSocket } from '../support/clients.ts';
import { channel, createGate, startGate } from '../support/gate.ts';

const transports = [['websocket'], ['polling'], ['polling', 'websocket']];
const cases = Object.entries({ '1.7': v1, '2.5': v2, '4.x': v4 }).flatMap(([version, open]) =>
  transports.map((one) => ({ version, open, transports: one, by: one.join(' then ') })),
);

describe.each(cases)('a Socket.IO $version client by $by', ({ open, transports }) => {
  test('lists the channels, is admitted and trades frames with a TCP client', async () => {
    const gate = await startGate({ channels: [channel('one', { name: 'Channel 1', versions: ['1.02d'] })] });
    const client = await lobby(gate, { transports }, open);
    client.socket.emit('get_active_servers');
    const [{ ip, port }] = (await client.events('get_active_servers').next()).Aurora;
    client.socket.emit('authenticate_client', { host: ip, port, version: '1.02d' });
    expect(await client.events('authenticate_client').next()).toEqual({ status: 1, session: 1 });

    const other = await joinTcp(gate, { version: '1.02d' });
    client.send(frame('from the lobby'));
    const heard = await other.frames.next();
    expect([textOf(heard), darkrift.sender(heard)]).toEqual(['from the lobby', 1]);
    other.send(frame('from the port'));
    expect(textOf(await client.frames.next())).toBe('from the port');
  });

  test('reads and writes names in any script, also as JSON text', async () => {
    const [host, name, version] = ['极光 Café', '一线 🐉', '版本é'];
    const gate = await startGate({ channels: [channel('频道', { host, name, versions: [version] })] });
    const client = await lobby(gate, { transports }, open);
    expect((await client.ask('get_active_servers'))[host]).toMatchObject([{ id: '频道', name }]);
    expect(await client.ask('authenticate_client', { host_name: host, version: 'é' })).toMatchObject({
      accepted: [version],
      message: expect.stringContaining('yours is é.'),
    });
    expect(await client.ask('authenticate_client', JSON.stringify({ channel: '频道', version }))).toMatchObject({
      status: 1,
    });
    await gate.admin.announce({ message: '维护 🐉' });
    expect(await client.notices.next()).toEqual({ type: 'announcement', message: '维护 🐉' });
  });

  test('is told why the server stops', async () => {
    const gate = await startGate();
    const client = await lobby(gate, { transports }, open);
    await client.join();
    await gate.stop();
    expect(await client.notices.next()).toMatchObject({ type: 'closed', reason: 'stopping' });
  });
});

test('an old client that polls without b64 gets every body in binary framing, as from a 1.x server', async () => {
  const gate = await startGate({ channels: [channel('one', { name: '一线' })] });
  const framed = (text) =>
    Buffer.concat([Buffer.of(0, ...Array.from(`${Buffer.byteLength(text)}`, Number), 255), Buffer.from(text)]);
  const get = async (url) => Buffer.from(await (await fetch(url)).arrayBuffer());
  const handshake = `${gate.url}/socket.io/?EIO=3&transport=polling`;
  const opening = await get(handshake);
  const text = String(opening.subarray(opening.indexOf(255) + 1));
  expect(opening).toEqual(framed(text));

  const url = `${handshake}&sid=${JSON.parse(text.slice(1)).sid}`;
  expect(await get(url)).toEqual(framed('40'));
  const headers = { 'content-type': 'application/octet-stream' };
  await fetch(url, { method: 'POST', headers, body: framed('42["get_active_servers"]') });
  expect(await get(url)).toEqual(framed(`42${JSON.stringify(['get_active_servers', await gate.list()])}`));
});

describe("a client that speaks the 1.x dialect by WebSocket, as Unity's SocketIOComponent does", () => {
  const open = (gate, revision) => webSocket(`${gate.url}/socket.io/?EIO=${revision}&transport=websocket`);

  test.each([
    [4, ['2']],
    [4, []],
    [4, ['2', '40']],
    [3, ['40', '3', '2']],
  ])('is served with EIO=%i when it begins with %j, and gets names unescaped', async (revision, opening) => {
    const gate = await startGate({ channels: [channel('one', { name: '一线' })] });
    const client = await open(gate, revision);
    // In one segment, so that the server has had no time to connect it.
    client.socket._socket.cork();
    for (const text of [...opening, '42["get_active_servers"]', '421["authenticate_client",{"channel":"one"}]'])
      client.send(text);
    client.socket._socket.uncork();
    await client.texts.next((text) => text.startsWith('431'));
    expect(client.texts.all.slice(1).sort()).toEqual([
      ...(opening.includes('2') ? ['3'] : []),
      '40',
      expect.stringMatching(/^42\["get_active_servers",{.*"name":"一线"/),
      '431[{"status":1,"session":1}]',
    ]);
  });

  test('stays while it pings, and is dropped once it falls silent', async () => {
    const gate = await startGate();
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const client = await open(gate, 4);
    client.socket.on('message', (data) => String(data) === '2' && client.send('3'));
    for (let seconds = 0; seconds < 200; seconds += 25) {
      client.send('2');
      expect(await client.texts.next((text) => text === '3')).toBe('3');
      vi.advanceTimersByTime(25_000);
    }
    vi.advanceTimersByTime(50_000);
    await client.closed;
  });
});

test('the list passes on the columns that list_columns names, and follows them', async () => {
  const store = new MemoryStore();
  const gate = await startGate({ store, channels: [], list_columns: ['region', 'tags', 'constructor'] });
  const listed = { id: 'eu', name: 'Europe', ip: '127.0.0.1', port: 1, connections: 0, max_connections: 9 };
  const put = (columns) =>
    store.put(SERVERS_TABLE, [{ doc: { ...listed, parent: 'Aurora', password: 'x', ...columns } }]);
  for (const columns of [{}, { region: 'eu' }, { region: '欧', tags: ['pvp'] }]) {
    await put(columns);
    await expect.poll(gate.list).toEqual({ Aurora: [{ ...listed, ...columns }] });
  }
  await expect(createGate({ list_columns: ['port'] }).start()).rejects.toThrow('has this column already');
});
