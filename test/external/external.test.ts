import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { Admission, Store } from 'realmgate';
import { Server } from 'socket.io';
import v1 from 'socket.io-v1';
import v2 from 'socket.io-v2';
import { expect, onTestFinished, test } from 'vitest';
import { lobby } from '../support/clients.ts';
import { startGate } from '../support/gate.ts';

async function listen(server) {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { port: server.address().port, sockets };
}

/** A ConnectServer game server that takes the version 1.02d. */
async function gameServer(attach = (http) => new Server(http)) {
  const http = createHttpServer();
  const asked = [];
  attach(http).on('connection', (socket) =>
    socket.on('authenticate_client_version', (request) => {
      asked.push({ request, handshake: JSON.stringify(socket.handshake) });
      socket.emit('authenticate_response', { status: request.version === '1.02d' ? 1 : 0 });
    }),
  );
  return { ...(await listen(http)), asked };
}

async function gateTo(port, extra) {
  const gate = await startGate({ channels: [] });
  await gate.admin.addChannel({
    id: 'one',
    host: 'Aurora',
    name: 'Far',
    ip: '127.0.0.1',
    port,
    max_connections: 50,
    ...extra,
  });
  return gate;
}

test.each([
  ['1.7', v1],
  ['2.5', v2],
  ['4.x', undefined],
])('a Socket.IO %s server is asked about the version, and is sent no token', async (_, attach) => {
  const { port, asked } = await gameServer(attach);
  const client = await lobby(await gateTo(port));
  const join = (version) => client.ask('authenticate_client', { host: 'localhost', port, version, token: 'a-secret' });
  expect(await join('1.02d')).toEqual({ status: 1, ip: '127.0.0.1', port });
  expect(await join('1.02e')).toMatchObject({ status: 0, reason: 'version' });
  expect(asked.map(({ request }) => request)).toEqual([{ version: '1.02d' }, { version: '1.02e' }]);
  expect(JSON.stringify(asked)).not.toContain('a-secret');
});

test('a rush of clients shares a few checks, and made-up versions neither reach the server nor crowd them out', async () => {
  const { port, sockets } = await gameServer();
  const gate = await gateTo(port);
  const clients = await Promise.all(Array.from({ length: 200 }, () => lobby(gate)));
  const rush = (versionOf) => Promise.all(clients.map((client, index) => client.join({ version: versionOf(index) })));
  expect((await rush(() => '1.02d')).every(({ status }) => status === 1)).toBe(true);
  expect(sockets.length).toBeLessThan(10);
  expect(new Set((await rush((index) => `made up ${index}`)).map(({ reason }) => reason))).toEqual(
    new Set(['version', 'limit']),
  );
  expect(sockets.length).toBeLessThan(80);
  expect(await gate.ticket({ version: '1.02d' })).toEqual({ status: 1, ip: '127.0.0.1', port });
});

test.each([
  ['never answers', () => {}],
  ['answers with junk', (socket) => socket.end('junk')],
])('a server that %s is unavailable, and its connection is closed', async (_, onConnection) => {
  const { port, sockets } = await listen(createServer((socket) => onConnection(socket.resume())));
  const client = await lobby(await gateTo(port));
  expect(await client.join({ version: '1' })).toMatchObject({ status: 0, reason: 'unavailable' });
  expect(client.events('server_error').all).toMatchObject([{ code: 999 }]);
  await expect.poll(() => sockets.map(({ closed }) => closed)).toEqual([true]);
});

test('a plain TCP server that was added without check: tcp is named in the log, with that remedy', async () => {
  const { port } = await listen(createServer((socket) => socket.resume().end(Uint8Array.of(3, 0x49, 0x0e, 0))));
  const gate = await gateTo(port);
  expect(await gate.ticket()).toMatchObject({ reason: 'unavailable' });
  expect(gate.logs).toContainEqual(
    expect.objectContaining({ channel: 'one', port, msg: expect.stringContaining('check: "tcp"') }),
  );
});

test("with check: tcp it only connects, and goes by the row's versions", async () => {
  const server = createServer();
  const { port, sockets } = await listen(server);
  const gate = await gateTo(port, { check: 'tcp', versions: ['2'] });
  expect(await gate.ticket({ version: '1' })).toMatchObject({ reason: 'version', accepted: ['2'] });
  expect(await gate.ticket({ version: '2' })).toEqual({ status: 1, ip: '127.0.0.1', port });
  await expect.poll(() => sockets.map(({ closed, bytesRead }) => [closed, bytesRead])).toEqual([[true, 0]]);
  server.close();
  await expect.poll(() => gate.ticket({ version: '2' })).toMatchObject({ reason: 'unavailable' });
});

test('nothing is contacted for an address outside the directory, a full or offline row, or a client that a check refuses', async () => {
  const [listed, unlisted] = [await gameServer(), await gameServer()];
  const gate = await gateTo(listed.port);
  const reasonOf = async (request) => (await gate.ticket({ version: '1.02d', ...request })).reason;
  const edit = async (fields) => {
    await gate.use(Store).patch('servers', 'one', fields);
    await expect.poll(() => gate.row('one')).toMatchObject(fields);
  };
  gate.use(Admission).check(({ request }) => request.password !== 'wrong');
  expect(await reasonOf({ channel: null, host: '127.0.0.1', port: unlisted.port })).toBe('unavailable');
  expect(await reasonOf({ password: 'wrong' })).toBe('auth');
  await edit({ connections: 50 });
  expect(await reasonOf()).toBe('full');
  await edit({ connections: 0, ip: `127.0.0.1:${unlisted.port}/` });
  expect(await reasonOf()).toBe('unavailable');
  await edit({ ip: '127.0.0.1', is_offline: true });
  expect(await reasonOf()).toBe('unavailable');
  expect([listed.sockets, unlisted.sockets]).toEqual([[], []]);
});
