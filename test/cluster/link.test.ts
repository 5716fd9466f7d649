import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:tls';
import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Cluster, Game } from 'realmgate';
import { MemoryStore, PROCESSES_TABLE, SERVERS_TABLE } from '../../src/store/index.js';
import { TABLES } from '../../src/store/schema.js';
import { portOf } from '../client/support.js';
import { makeCertificate, openssl } from '../support/certificate.js';
import { frame, Inbox, joinIo, tcp, textOf } from '../support/clients.js';
import { channel, createGate, plugin } from '../support/gate.js';
import { scratch } from '../support/scratch.js';
import { listed, QUICK, service, wire } from './service.js';

const certificate = () => makeCertificate(scratch(), 'play.example.org').tls;

/** A gateway that the owner cannot dial, so that only the owner's address is put to the test. */
async function gatewayOf(start, heartbeat_seconds = 1) {
  const nowhere = await wire();
  nowhere.cut();
  return start({ cluster: { heartbeat_seconds, advertise: nowhere.address } });
}

describe('a link reaches an owner', () => {
  async function expectToJoin(config) {
    const { start } = service();
    const owner = await start({ channels: [channel('one')], ...config });
    const gateway = await gatewayOf(start);
    await expect.poll(() => listed(gateway)).toEqual(['one']);
    const [sender, reader] = [await joinIo(gateway), await joinIo(gateway)];
    const text = 'x'.repeat(100_000);
    sender.send(frame(text));
    expect(textOf(await reader.frames.next())).toBe(text);
    return owner;
  }

  test('that listens on every address', async () => {
    const owner = await expectToJoin({ listen: { host: '0.0.0.0', port: 0 } });
    const [{ addresses }] = await owner.admin.listProcesses();
    expect(addresses.join()).not.toContain('0.0.0.0');
  });

  test('that advertises a name, on its own port', async () => {
    const owner = await expectToJoin({ cluster: { advertise: 'localhost' } });
    expect((await owner.admin.listProcesses())[0].addresses).toEqual([`http://localhost:${portOf(owner)}`]);
  });

  test.skipIf(!openssl)('whose certificate is for another name', () => expectToJoin({ tls: certificate() }));
});

/** An owner and a gateway whose one link is seen. */
async function tapped(beats = {}) {
  const { store, start } = service();
  const line = await wire();
  const owner = await start({
    channels: [channel('one')],
    cluster: { advertise: line.address, heartbeat_seconds: beats.owner },
  });
  line.target = portOf(owner);
  const gateway = await gatewayOf(start, beats.gateway);
  await expect.poll(() => listed(gateway)).toEqual(['one']);
  return { store, line, owner, gateway };
}

test('a process that is still starting takes a link, so two that start together do not wait for each other', async () => {
  const { start } = service();
  const [begun, finish] = [new Inbox(), new Inbox()];
  const slow = start({ plugins: [plugin(({ use }) => (begun.push(use(Cluster).self), finish.next()))] });
  const id = await begun.next();
  const gateway = await gatewayOf(start);
  await expect.poll(() => gateway.processes.isReachable(id)).toBe(true);
  finish.push(true);
  await slow;
});

test('an owner with a slower heartbeat than its gateway answers the beats', async () => {
  const { line, gateway } = await tapped({ owner: 60, gateway: 0.1 });
  const { answered } = line.calls.at(-1);
  const before = answered.length;
  await expect.poll(() => answered.length).toBeGreaterThan(before + 5);
  await expect.poll(() => listed(gateway)).toEqual(['one']);
});

test('each bridged player gets every frame of a flush but its own', async () => {
  const { owner, gateway } = await tapped();
  const clients = [];
  for (let n = 0; n < 12; n++) clients.push(await joinIo(gateway, { resumable: n % 2 === 0 }));
  const live = owner.use(Game).channels.get('one');
  const textBy = ({ id }) => `${id} `.repeat(5000);
  for (const one of clients) live.broadcastFrame(frame(textBy(one)), { except: live.sessions.get(one.id) });
  for (const one of clients) {
    const others = clients.filter((other) => other !== one);
    await expect.poll(() => one.frames.all.map(textOf)).toEqual(others.map(textBy));
  }
});

test('a notice after each broadcast does not send the earlier broadcasts again', async () => {
  const { line, owner, gateway } = await tapped();
  const client = await joinIo(gateway);
  const live = owner.use(Game).channels.get('one');
  for (let n = 0; n < 100; n++) {
    live.broadcastFrame(frame(Buffer.alloc(2000, n)));
    live.sessions.get(client.id).notify({ type: 'announcement', message: 'Next' });
  }
  await expect.poll(() => client.frames.all.length).toBe(100);
  expect(Buffer.concat(line.calls.at(-1).answered).length).toBeLessThan(2 * client.received);
});

test.each(['http://game-1', 'game 1', 'game-1:99999', 'fd00::7', ''])('cluster.advertise refuses "%s"', (advertise) =>
  expect(createGate({ cluster: { advertise } }).start()).rejects.toThrow(/cluster\.advertise.*Expected a name/),
);

describe('the key', () => {
  test('is not on the wire, and neither is what a client sends', async () => {
    const { store, line, owner, gateway } = await tapped();
    const [sender, reader] = [await joinIo(gateway, { password: 'open-sesame' }), await joinIo(gateway)];
    sender.send(frame('a private word'));
    await reader.frames.next();
    const { key } = await store.get(PROCESSES_TABLE, owner.id);
    const seen = Buffer.concat(line.calls.flatMap(({ sent, answered }) => [...sent, ...answered]));
    expect(seen.includes('realmgate-link')).toBe(true);
    for (const secret of [key, Buffer.from(key, 'hex'), 'open-sesame', 'a private word'])
      expect(seen.includes(secret)).toBe(false);
  });

  test('cannot be proved with a recording', async () => {
    const { line, owner, gateway } = await tapped();
    await gateway.ticket();
    const [request, ...rest] = line.calls[0].sent;
    const replay = await tcp(portOf(owner));
    replay.send(request);
    expect(await replay.line()).toContain('101');
    replay.send(Buffer.concat(rest));
    await replay.closed;
    await expect.poll(() => owner.logs.some(({ msg }) => msg.includes('did not prove'))).toBe(true);
    expect(await owner.count()).toBe(1);
  });

  test('is not doubted for a call that was given up, as a process finds them after a pause', async () => {
    const { line, owner, gateway } = await tapped();
    await gateway.ticket();
    const stale = await tcp(portOf(owner));
    stale.send(line.calls[0].sent[0]);
    expect(await stale.line()).toContain('101');
    await stale.closed;
    expect(owner.logs.filter(({ msg }) => msg.includes('did not prove'))).toEqual([]);
  });

  test('keeps out a process that holds another', async () => {
    const { store, start } = service();
    const owner = await start({ channels: [channel('one')], cluster: QUICK });
    await store.patch(PROCESSES_TABLE, owner.id, { key: 'another key' });
    const gateway = await gatewayOf(start);
    await expect.poll(() => owner.logs.some(({ msg }) => msg.includes('did not prove'))).toBe(true);
    expect(await listed(gateway)).toEqual([]);
    expect(await gateway.ticket()).toMatchObject({ reason: 'unavailable' });
  });

  test.skipIf(!openssl)("is not replaced by a certificate, at a dead process's address", async () => {
    const { cert, key } = certificate();
    const outcomes = new Inbox();
    const secure = createTlsServer({ cert: readFileSync(cert), key: readFileSync(key) });
    secure.on('secureConnection', () => outcomes.push('linked')).on('tlsClientError', () => outcomes.push('refused'));
    const stranger = createServer().on('upgrade', ({ headers }, socket) => {
      socket.write(`HTTP/1.1 101 OK\r\nconnection: upgrade\r\nupgrade: ${headers.upgrade}\r\n\r\n`);
      secure.emit('connection', socket);
    });
    await once(stranger.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void stranger.close());
    const { store, start } = service();
    const owner = await start({ channels: [channel('one')] });
    const [row, listing] = [await store.get(PROCESSES_TABLE, owner.id), await store.get(SERVERS_TABLE, 'one')];
    await owner.stop();
    await store.put(PROCESSES_TABLE, [{ doc: { ...row, addresses: [`http://127.0.0.1:${stranger.address().port}`] } }]);
    await store.put(SERVERS_TABLE, [{ doc: listing }]);
    const gateway = await start();
    expect(await outcomes.next()).toBe('refused');
    expect(await gateway.ticket({ token: 'secret' })).toMatchObject({ reason: 'unavailable' });
  });
});

test("a process links to one whose feed has not shown the newcomer's row yet", async () => {
  const { store, start } = service();
  const behind = store.connect();
  behind.watch = (table, listener) =>
    store.watch(table, (change) => (table !== PROCESSES_TABLE || change.type === 'reset') && listener(change));
  await start({ store: behind, channels: [channel('one')] });
  const gateway = await start({ cluster: { heartbeat_seconds: 60 } });
  await expect.poll(() => listed(gateway)).toEqual(['one']);
});

test('a process on a copy of every row is a service of its own, and takes over its copy of a channel', async () => {
  const [live, copy] = [service(), service()];
  const owner = await live.start({ channels: [channel('one')] });
  const client = await joinIo(owner);
  for (const table of TABLES)
    await copy.store.put(
      table,
      (await live.store.list(table)).map((doc) => ({ doc })),
    );
  const staging = await copy.start({ channels: [channel('one')], cluster: QUICK });
  await staging.admin.kickAll({});
  await joinIo(staging);
  expect([staging.processes.isReachable(owner.id), owner.processes.isMember(staging.id)]).toEqual([false, false]);
  expect([await owner.count(), await staging.count(), client.notices.all]).toEqual([1, 1, []]);
  expect(owner.logs.some(({ cause }) => cause?.includes('a copy of that store'))).toBe(true);
});

test('a row of the servers table cannot draw a client to an address of its own', async () => {
  const { store, ownerAndGateways } = service();
  const { owner, gateway } = await ownerAndGateways();
  const lure = await wire();
  const [ip, port] = lure.address.split(':');
  const row = { name: 'Lure', parent: 'Aurora', ip, port, max_connections: 9, addresses: [`http://${lure.address}`] };
  const docs = [lure.address, owner.id].map((claimed) => ({ doc: { ...row, id: `by ${claimed}`, owner: claimed } }));
  await store.put(SERVERS_TABLE, docs);
  for (const { doc } of docs)
    expect(await gateway.ticket({ channel: doc.id, token: 'secret' })).toMatchObject({ reason: 'unavailable' });
  expect(lure.calls).toEqual([]);
});

test('a process with a store of its own has no row and no way in', async () => {
  const { store, start } = service(new MemoryStore());
  const gate = await start();
  expect(await store.list(PROCESSES_TABLE)).toEqual([]);
  const caller = await tcp(portOf(gate));
  caller.send(`GET /cluster/link/${gate.id} HTTP/1.1\r\nhost: localhost\r\nconnection: upgrade\r\nupgrade: x\r\n\r\n`);
  expect(await caller.line()).toContain('404');
  expect(await gate.processes.isGone('an earlier run')).toBe(true);
  expect(await gate.admin.listProcesses()).toMatchObject([{ id: gate.id, self: true }]);
});
