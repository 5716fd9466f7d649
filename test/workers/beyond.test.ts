// Where a socket cannot simply be given to its owner: under TLS, and on another machine.
import { expect, test } from 'vitest';
import { makeCertificate, openssl } from '../support/certificate.js';
import { frame, joinIo, lobby, redeemWs, tcp, textOf } from '../support/clients.js';
import { channel } from '../support/gate.js';
import { sharedStore } from '../support/shared-store.js';
import { Earn, Where } from './fixtures/game.js';
import { own } from './support.js';

test.skipIf(!openssl)('under TLS, WebSockets and Socket.IO play through any worker', async () => {
  const server = own({ auth: undefined });
  const { tls, ca } = makeCertificate(server.root);
  server.configure({ tls });
  await server.start();
  const options = { ca, transports: ['polling', 'websocket'] };
  const players = [
    await joinIo(server, { channel: 'two' }, options),
    await joinIo(server, { channel: 'two' }, options),
  ];
  await expect
    .poll(() => players.map(({ socket }) => socket.io.engine.transport.name))
    .toEqual(['websocket', 'websocket']);
  const asker = await lobby(server, { ca });
  for (const text of ['a', 'b']) {
    const client = await redeemWs(await asker.join({ channel: 'two', via: 'websocket' }), { ca });
    client.send(frame(text));
    for (const { frames } of players) expect(textOf(await frames.next())).toBe(text);
  }
});

test('the workers of two parents on one store are one cluster, with one admin token', async () => {
  const store = await sharedStore().setting();
  const [here, there] = [own({ store }), own({ store, channels: [channel('far', { worker: 2 })] })];
  await Promise.all([here.start(), there.start()]);
  expect(there.token).toBe(here.token);
  await expect.poll(async () => (await here.workers()).filter(({ reachable }) => reachable)).toHaveLength(4);
  const guest = await here.guest();
  await (await here.join('one', guest)).call(Earn, { saves: false });
  const client = await here.join('far', { ...guest, transport: 'websocket' });
  expect(await client.call(Earn, { saves: false })).toEqual({ gold: 2 });
  const far = (await here.workers()).find(({ channels }) => channels.includes('far'));
  expect(await client.call(Where, {})).toMatchObject({ pid: far.pid });
  // Each worker can be dialled at its parent's port, as from another machine.
  expect(far.addresses).toContain(there.url);
  for (const { id } of (await here.workers()).filter(({ addresses }) => addresses.includes(there.url))) {
    const caller = await tcp(Number(new URL(there.url).port));
    caller.send(`GET /cluster/link/${id} HTTP/1.1\r\nHost: localhost\r\nConnection: upgrade\r\nUpgrade: old\r\n\r\n`);
    expect(String(await caller.read(10_000))).toContain('This process speaks');
  }
});
