// What Engine.IO, Socket.IO and ws would allow by themselves, and the gateway must not.
import { once } from 'node:events';
import { Lobby } from 'realmgate';
import { Socket } from 'socket.io';
import io2 from 'socket.io-client-v2';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { frame, Inbox, joinIo, lobby, tcp } from '../support/clients.ts';
import { plugin, startGate } from '../support/gate.ts';

const nobodyIsExempt = (limits) => startGate({ limits: { exempt: [], ...limits } });
const HANDSHAKE = '/socket.io/?EIO=4&transport=polling';

async function websocket(gate, query = 'EIO=4') {
  const socket = new WebSocket(`${gate.url}/socket.io/?transport=websocket&${query}`).on('error', () => {});
  onTestFinished(() => socket.terminate());
  const messages = new Inbox();
  socket.on('message', (data) => messages.push(String(data)));
  const closed = new Promise((resolve) => socket.once('close', resolve));
  await once(socket, 'open');
  return Object.assign(socket, { messages, closed });
}

async function pollingSession(gate, version) {
  const query = `EIO=${version}`;
  const text = await (await fetch(`${gate.url}/socket.io/?transport=polling&b64=1&${query}`)).text();
  return `${query}&sid=${/"sid":"(.*?)"/.exec(text)[1]}`;
}

describe('new connections', () => {
  async function statusesOf(gate, paths) {
    const client = await tcp(Number(new URL(gate.url).port));
    const requests = paths.map((path) => `GET ${path} HTTP/1.1\r\nhost: localhost\r\n\r\n`);
    client.send(`${requests.join('')}GET /healthz HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n`);
    const text = String(await client.read(Infinity));
    return Array.from(text.matchAll(/HTTP\/1.1 (\d+)/g), ([, status]) => Number(status)).slice(0, -1);
  }

  test('a session id that Engine.IO would not see is no way past the limits', async () => {
    const gate = await nobodyIsExempt({ lobby_sockets: 1 });
    await lobby(gate);
    expect(await statusesOf(gate, [`${HANDSHAKE}#&sid=1`, `${HANDSHAKE}&sid=1&sid=`])).toEqual([503, 503]);
    expect(gate.use(Lobby).connections).toBe(1);
  });

  test.each(['lobby_sockets', 'connections_per_address'])('handshakes in one segment stay within %s', async (limit) => {
    const gate = await nobodyIsExempt({ [limit]: 3 });
    expect(await statusesOf(gate, Array(20).fill(HANDSHAKE))).toHaveLength(20);
    expect(gate.use(Lobby).connections).toBe(3);
  });
});

describe('a client that floods', () => {
  test('the probe of an upgrade gets few answers', async () => {
    const gate = await startGate();
    const socket = await websocket(gate, await pollingSession(gate, 4));
    for (let sent = 0; sent < 5000; sent++) socket.send('2probe');
    await socket.closed;
    expect(socket.messages.all.length).toBeLessThan(100);
  });

  test('requests to connect is cut off before many sockets are made', async () => {
    const gate = await nobodyIsExempt();
    const url = `${gate.url}/socket.io/?transport=polling&${await pollingSession(gate, 4)}`;
    const made = vi.spyOn(Socket.prototype, 'buildHandshake');
    onTestFinished(() => made.mockRestore());
    await fetch(url, { method: 'POST', body: Array(50_000).fill('40').join('\x1e') }).catch(() => undefined);
    await expect.poll(() => gate.use(Lobby).connections).toBe(0);
    expect(made.mock.calls.length).toBeLessThan(100);
  });

  test('the lobby, and goes on after being told to slow down, is cut off', async () => {
    const socket = await websocket(await nobodyIsExempt());
    socket.send('40');
    await socket.messages.next((text) => text.startsWith('40'));
    for (let sent = 0; sent < 20_000; sent++) socket.send('42["get_active_servers"]');
    await socket.closed;
    expect(socket.messages.all.length).toBeLessThan(5000);
  });
});

describe('the body of a polling client', () => {
  const BINARY = { 'content-type': 'application/octet-stream' };

  test.each([
    ['tiny messages', 4, '6\x1e', {}],
    ['tiny messages, from an old client', 3, '1:6', {}],
    ['tiny binary messages', 3, Buffer.of(1, 1, 255, 6), BINARY],
    ['sizes that are no digits', 3, Buffer.of(1, 10, 255), BINARY],
  ])('is cut short unparsed when it is a megabyte of %s', async (_, version, message, headers) => {
    const gate = await nobodyIsExempt();
    const url = `${gate.url}/socket.io/?transport=polling&${await pollingSession(gate, version)}`;
    await expect(fetch(url, { method: 'POST', headers, body: Buffer.alloc(996_000, message) })).rejects.toThrow();
    await expect.poll(() => gate.use(Lobby).connections).toBe(0);
  });

  test('is counted when its separators are percent-encoded, as JSONP has them', async () => {
    const gate = await nobodyIsExempt();
    const handshake = `${gate.url}${HANDSHAKE}&j=0`;
    const [, sid] = /sid\\":\\"([\w.-]+)/.exec(await (await fetch(handshake)).text());
    const body = `d=${'6%1E'.repeat(240_000)}6`;
    await expect(fetch(`${handshake}&sid=${sid}`, { method: 'POST', body })).rejects.toThrow();
  });

  test('cannot hide its messages behind a size with no digits', async () => {
    const gate = await nobodyIsExempt();
    const url = `${gate.url}/socket.io/?transport=polling&${await pollingSession(gate, 3)}`;
    // Engine.IO reads that FF again as a kind, and so takes the last size for a part of a message.
    const decoy = Buffer.of(1, 255, 1, 0, 255, 6, 0, 0, 0, 9, 9, 9, 9, 9, 255);
    const body = Buffer.concat([decoy, Buffer.alloc(996_000, Buffer.of(1, 1, 255, 6))]);
    await expect(fetch(url, { method: 'POST', headers: BINARY, body })).rejects.toThrow();
  });

  test('carries a large frame though its address has used up its lobby requests', async () => {
    const gate = await nobodyIsExempt({ requests_per_second: 1 });
    const [sender, reader] = [await joinIo(gate, {}, { transports: ['polling'] }), await joinIo(gate)];
    await expect.poll(async () => (await gate.http('GET', '/lobby/servers')).status).toBe(429);
    sender.send(frame(Buffer.alloc(100_000)));
    expect((await reader.frames.next()).length).toBeGreaterThan(100_000);
  });

  test.each([
    ['2.x', io2],
    ['4.x', undefined],
  ])('of %s carries the largest frames and a burst of small ones', async (_, open) => {
    const gate = await nobodyIsExempt();
    const [sender, reader] = [await joinIo(gate, {}, { transports: ['polling'] }, open), await joinIo(gate)];
    const sent = [...Array(3).fill(frame(Buffer.alloc(131_000, 0xff))), ...Array(1000).fill(frame('small'))];
    for (const bytes of sent) sender.send(bytes);
    await expect.poll(() => reader.frames.all.length).toBe(sent.length);
  });
});

test('a client of 1.x or 2.x that goes silent after its upgrade is dropped, and one that pings is not', async () => {
  const gate = await startGate();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  async function upgraded() {
    const socket = await websocket(gate, await pollingSession(gate, 3));
    socket.send('5');
    return Object.assign(socket, { beat: () => (socket.send('2'), socket.messages.next((text) => text === '3')) });
  }
  const [silent, alive] = [await upgraded(), await upgraded()];
  await silent.beat();
  for (let seconds = 0; seconds < 150; seconds += 25) {
    await alive.beat();
    vi.advanceTimersByTime(25_000);
  }
  expect(gate.use(Lobby).connections).toBe(1);
  await alive.beat();
});

describe('a request', () => {
  const echo = plugin(({ use }) => {
    use(Lobby).on('echo', (request) => request);
    use(Lobby).on('gold', () => 1n);
  });

  test('that holds bytes is refused, however often it refers to them', async () => {
    const socket = await websocket(await startGate());
    socket.send('40');
    await socket.messages.next((text) => text.startsWith('40'));
    const references = Array(20).fill({ _placeholder: true, num: 0 });
    socket.send(`451-1${JSON.stringify(['authenticate_client', { references }])}`);
    socket.send(Buffer.alloc(900_000));
    expect(await socket.messages.next((text) => text.startsWith('431'))).toContain('it holds binary data');
  });

  test('is acknowledged however many arguments it has', async () => {
    const { socket } = await lobby(await startGate());
    expect(await socket.emitWithAck('authenticate_client', { channel: 'one' }, 'extra')).toMatchObject({ status: 1 });
  });

  test('that nests too deeply to be written again is refused', async () => {
    const gate = await startGate({ plugins: [echo] });
    const client = await lobby(gate);
    const body = `{"channel":"one","deep":${'['.repeat(8000)}${']'.repeat(8000)}}`;
    const refusal = { reason: 'request', message: expect.stringContaining('nests') };
    expect(await (await fetch(`${gate.url}/lobby/tickets`, { method: 'POST', body })).json()).toMatchObject(refusal);
    expect(await client.ask('authenticate_client', body)).toMatchObject(refusal);
    expect(await client.ask('echo', body)).toMatchObject(refusal);
  });

  test('whose answer cannot be written is refused, and the fault is logged', async () => {
    const gate = await startGate({ plugins: [echo] });
    expect(await (await lobby(gate)).ask('gold')).toMatchObject({ status: 0, reason: 'unavailable' });
    expect(gate.logs).toContainEqual(expect.objectContaining({ msg: 'Plugin "test" failed' }));
  });
});
