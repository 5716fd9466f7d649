import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { r } from 'rethinkdb-ts';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { MIGRATIONS } from '../../migrations/index.js';
import { META_TABLE, migrate, SERVERS_TABLE, whenAvailable } from '../../src/store/index.js';
import { RethinkStore } from '../../src/store/rethinkdb/rethink-store.js';
import { TableQueries } from '../../src/store/rethinkdb/table-queries.js';
import { TABLES } from '../../src/store/schema.js';
import { findProgram } from '../support/programs.js';
import { prepareRethinkDb, rethinkdb, startRethinkDb } from '../support/rethinkdb.js';
import { scratch } from '../support/scratch.js';
import { instance, started } from './support.js';

const password = 'secret/p@ss';
const unavailable = { code: 'unavailable' };

const patiently = (attempt) => whenAvailable(attempt, AbortSignal.timeout(30_000));

/** Only a test that asks for it takes a slow server for a frozen one. */
async function open(url, timing) {
  const store = await patiently(() =>
    RethinkStore.open(url, { timing: { silence: 50_000, query: 50_000, ...timing } }),
  );
  onTestFinished(() => store.close());
  return store;
}

async function ownServer(options) {
  const server = await prepareRethinkDb(options);
  onTestFinished(server.stop);
  return server;
}

function watch(store) {
  const changes = [];
  store.watch(SERVERS_TABLE, (change) => changes.push(change));
  return changes;
}

/** A network that can hold up what is sent on its present connections, and still deliver it once they have closed. */
async function slowNetwork(port) {
  const pairs = [];
  const proxy = createServer((near) => {
    const far = connect(port, '127.0.0.1');
    for (const socket of [near, far]) socket.on('error', () => {});
    near.pipe(far).pipe(near);
    pairs.push({ near, far });
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    proxy.close();
    for (const { near, far } of pairs) for (const socket of [near, far]) socket.destroy();
  });
  /** Gives the bytes that are held, and the ways to cut the sender off and to deliver them. */
  function hold() {
    const { near, far } = pairs.at(-1);
    const held = [];
    far.unpipe(near).pause();
    near
      .unpipe(far)
      .on('data', (bytes) => held.push(bytes))
      .resume();
    let answers = '';
    far.on('data', (bytes) => (answers += bytes)).resume();
    async function deliver() {
      far.write(Buffer.concat(held));
      await expect.poll(() => answers).toMatch(/"rows"|too late/);
    }
    return { text: () => held.join(''), cut: () => near.destroy(), deliver };
  }
  return { port: proxy.address().port, hold };
}

describe.skipIf(!rethinkdb)('RethinkDB', () => {
  let server;
  const servers = r.db('game').table(SERVERS_TABLE);

  async function game(...rows) {
    const gate = await started({ store: server.url('game'), data: scratch() });
    await server.run(servers.delete());
    await server.run(servers.insert(rows));
    return gate;
  }

  beforeAll(async () => {
    server = await startRethinkDb({ password });
  });
  afterAll(() => server?.stop());

  test('makes each table once when many start together on an empty server, and each finds them ready', async () => {
    const url = server.url('fresh');
    async function startAndUse() {
      const { store } = await started({ store: url, data: scratch() });
      for (const table of TABLES) await store().remove(table, [{ id: 'none' }]);
    }
    await Promise.all([1, 2, 3, 4, 5].map(startAndUse));
    expect(await server.run(r.db('fresh').tableList())).toEqual([...TABLES, 'realmgate_commits'].toSorted());
    expect(await server.run(r.db('fresh').table(META_TABLE))).toEqual([{ id: 'schema', version: MIGRATIONS.length }]);
  });

  test('keeps a ConnectServer table as it is, and gets past the claim of a process that died', async () => {
    const db = r.db('legacy');
    const row = { id: 'a', name: 'Aurora', parent: null, is_offline: false, opened: new Date(1e12) };
    await server.run(r.dbCreate('legacy'));
    await server.run(r.expr([db.tableCreate('servers'), db.tableCreate('realmgate_claim_0')]));
    await server.run(db.table('servers').insert(row));
    expect(await migrate(await open(server.url('legacy'), { claim: 100 }))).toEqual({ from: 0, to: MIGRATIONS.length });
    expect(await server.run(db.tableList())).toEqual([...TABLES, 'realmgate_commits'].toSorted());
    expect(await server.run(db.table('servers'))).toEqual([row]);
  });

  test('writes plain rows that other programs can read', async () => {
    const { store } = await game();
    const doc = { id: '龙'.repeat(42) + '1', parent: 'Aurora', port: 1, connections: 0, versions: ['1.0'] };
    await store().put(SERVERS_TABLE, [{ doc }]);
    await server.run(servers.update({ is_offline: true }));
    await store().patch(SERVERS_TABLE, doc.id, { connections: 5 });
    expect(await server.run(servers)).toEqual([{ ...doc, is_offline: true, connections: 5 }]);
  });

  test('serves rows written by hand, and writes back to the same rows', async () => {
    const at = new Date(1_700_000_000_123);
    const { store } = await game(
      { id: 7, at },
      { id: [1, 'a'], icon: Buffer.of(1), spot: r.point(1, 2) },
      { id: 'spoilt', x: { $realmgate_json: '{' } },
    );
    const changes = watch(store());
    await expect.poll(() => changes[0]?.docs.map(({ id }) => id).sort()).toEqual(['7', '[1,"a"]', 'spoilt']);
    expect(await store().list(SERVERS_TABLE)).toHaveLength(3);
    await store().patch(SERVERS_TABLE, '7', { connections: 1 });
    const doc = await store().get(SERVERS_TABLE, '7');
    expect(await store().put(SERVERS_TABLE, [{ doc, expect: 'absent' }, { doc: { ...doc, port: 2 } }])).toEqual([
      false,
      true,
    ]);
    expect(await server.run(servers.getAll(7, '7'))).toEqual([{ id: 7, at, connections: 1, port: 2 }]);
    await store().remove(SERVERS_TABLE, [{ id: '7' }]);
    await expect.poll(() => changes.at(-1)).toEqual({ type: 'remove', id: '7' });
  });

  test('lets one of several processes win each round of a race', async () => {
    await game({ id: 'a', epoch: 0 });
    const stores = await Promise.all([1, 2, 3].map(() => open(server.url('game'))));
    for (let epoch = 0; epoch < 10; epoch++) {
      const taken = await Promise.all(
        stores.map((store, owner) => store.patch(SERVERS_TABLE, 'a', { owner, epoch: epoch + 1 }, { epoch })),
      );
      expect(taken.filter(Boolean)).toEqual([await server.run(servers.get('a'))]);
      const made = await Promise.all(
        stores.map((store) => store.put(SERVERS_TABLE, [{ doc: { id: `n${epoch}` }, expect: 'absent' }])),
      );
      expect(made.flat().filter(Boolean)).toHaveLength(1);
    }
  });

  test('does not blame a whole batch for a row that the server refuses', async () => {
    const { store } = await game({ id: 'a' }, { id: 'b' });
    await server.run(
      servers.setWriteHook((_, old, row) => r.branch(row.hasFields('odd'), r.error('no odd rows'), row)),
    );
    onTestFinished(() => server.run(servers.setWriteHook(null)));
    const put = (doc) =>
      store()
        .put(SERVERS_TABLE, [{ doc }])
        .catch(({ code }) => code);
    expect(await Promise.all([put({ id: 'a', odd: 1 }), put({ id: 'b', n: 1 })])).toEqual(['invalid', [true]]);
    // The server does not say which new row it refused, so each of these may have landed.
    expect(await Promise.all([put({ id: 'c', odd: 1 }), put({ id: 'd' })])).toEqual(['unavailable', 'unavailable']);
  });

  test('reads large rows in short pages', async () => {
    await game();
    const text = r.expr('x'.repeat(200_000));
    await server.run(text.do((text) => servers.insert(r.range(120).map((id) => ({ id, text })))));
    const store = await open(server.url('game'));
    const pages = vi.spyOn(TableQueries.prototype, 'page');
    onTestFinished(() => pages.mockRestore());
    expect(await store.list(SERVERS_TABLE)).toHaveLength(120);
    expect(pages.mock.calls.map(([, , limit]) => limit)).toEqual([64, 40, 40]);
  });

  test('starts a feed over when the server has dropped changes that it did not read in time', async () => {
    await game({ id: 'a' });
    const { changes: original } = TableQueries.prototype;
    const short = vi.spyOn(TableQueries.prototype, 'changes').mockImplementation(function () {
      return { run: (connection) => original.call(this).run(connection, { changefeedQueueSize: 10 }) };
    });
    onTestFinished(() => short.mockRestore());
    const changes = watch(await open(server.url('game')));
    await expect.poll(() => changes).toHaveLength(1);
    // This process stands still while another writes.
    const script = `const { r } = require('rethinkdb-ts');
      r.connect({ host: '127.0.0.1', port: ${server.port}, password: '${password}' }).then((connection) =>
        r.db('game').table('servers').insert(r.range(500).map((id) => ({ id }))).run(connection).then(() => connection.close()));`;
    execFileSync(process.execPath, ['-e', script]);
    await expect.poll(() => changes.at(-1).docs?.length).toBe(501);
  });

  test('fails the start on a wrong password, and does not repeat it', async () => {
    const gate = instance({ store: server.url().replace('secret', 'hunter2'), data: scratch() });
    const error = await gate.runtime.start().catch((error) => error);
    expect(error).toMatchObject({ code: 'config', message: expect.stringContaining('Wrong password') });
    expect(error.stack + gate.logged).not.toContain('hunter2');
  });

  test('needs rights on its own database only', async () => {
    await server.run(r.dbCreate('limited'));
    await server.run(r.db('rethinkdb').table('users').insert({ id: 'gate', password: 'pw' }));
    const config = { store: `rethinkdb://gate:pw@127.0.0.1:${server.port}/limited`, data: scratch() };
    await expect(started(config)).rejects.toMatchObject({
      code: 'config',
      message: expect.stringContaining('permission'),
    });
    await server.run(r.db('limited').grant('gate', { read: true, write: true, config: true }));
    expect(await (await started(config)).store().list(SERVERS_TABLE)).toEqual([]);
  });

  test('fails fast while the server is dead, and then gives the whole table, deletions included', async () => {
    const rows = Array.from({ length: 1500 }, (_, n) => ({ id: `c${n}` }));
    const { store, problems, logged } = await game(...rows);
    const changes = watch(store());
    await expect.poll(() => changes).toHaveLength(1);
    await server.kill();
    await expect(store().patch(SERVERS_TABLE, 'c1', { connections: 1 })).rejects.toMatchObject(unavailable);
    await expect(store().list(SERVERS_TABLE)).rejects.toMatchObject(unavailable);
    expect(problems()).toContain(`RethinkDB at 127.0.0.1:${server.port} is unavailable`);
    await expect.poll(() => logged.join()).toContain('is unavailable');
    await server.start();
    await server.run(servers.wait().do(() => servers.get('c0').delete()));
    await expect.poll(problems).toBe('');
    const last = () => changes.at(-1);
    await expect.poll(() => last().id === 'c0' || last().docs?.length === 1499).toBe(true);
    expect(changes.filter(({ docs }) => docs?.length < 1499)).toEqual([]);
    expect(logged.join()).not.toContain('secret');
  });

  test('notices a frozen server without being asked anything, and resumes', async () => {
    await game({ id: 'a' });
    const store = await open(server.url('game'), { heartbeat: 50, silence: 1000 });
    const changes = watch(store);
    await expect.poll(() => changes).not.toEqual([]);
    server.freeze();
    onTestFinished(server.thaw);
    await expect.poll(() => store.problem).toContain('did not answer');
    await expect(store.get(SERVERS_TABLE, 'a')).rejects.toMatchObject(unavailable);
    changes.length = 0;
    server.thaw();
    await expect.poll(() => changes[0]).toEqual({ type: 'reset', docs: [{ id: 'a' }] });
    await server.run(servers.get('a').delete());
    await expect
      .poll(() => changes.at(-1))
      .toBeOneOf([
        { type: 'remove', id: 'a' },
        { type: 'reset', docs: [] },
      ]);
  });

  test('ends a query to a frozen server at its deadline', async () => {
    await game({ id: 'a' });
    const store = await open(server.url('game'), { silence: 600_000, query: 200 });
    server.freeze();
    onTestFinished(server.thaw);
    const calls = [store.get(SERVERS_TABLE, 'a'), store.list(SERVERS_TABLE), store.patch(SERVERS_TABLE, 'a', { n: 1 })];
    for (const { reason } of await Promise.allSettled(calls))
      expect(reason).toMatchObject({ ...unavailable, message: expect.stringContaining('within 0.2 s') });
  });

  test('never lets a write that got no answer land on top of a later one', async () => {
    await game({ id: 'a' });
    const network = await slowNetwork(server.port);
    const url = server.url('game').replace(`:${server.port}/`, `:${network.port}/`);
    const store = await open(url, { silence: 3000 });
    const put = (word) => store.put(SERVERS_TABLE, [{ doc: { id: 'a', word } }]);
    const held = network.hold();
    const older = put('older').catch((error) => error);
    await expect.poll(held.text).toContain('older');
    held.cut();
    expect(await older).toMatchObject(unavailable);
    await patiently(() => put('newer'));
    await held.deliver();
    expect(await server.run(servers)).toEqual([{ id: 'a', word: 'newer' }]);
  });

  test("writes on when the server's clock has jumped ahead", async () => {
    await game({ id: 'a' });
    // That is the same as this one's jumping back.
    const now = performance.now.bind(performance);
    const ahead = vi.spyOn(performance, 'now').mockImplementation(() => now() + 3_600_000);
    onTestFinished(() => ahead.mockRestore());
    const store = await open(server.url('game'), { heartbeat: 60_000 });
    await store.patch(SERVERS_TABLE, 'a', { word: 'before' });
    ahead.mockRestore();
    await store.patch(SERVERS_TABLE, 'a', { word: 'after' });
    expect(await server.run(servers)).toEqual([{ id: 'a', word: 'after' }]);
  });

  test('stops while it is waiting for a frozen server', async () => {
    server.freeze();
    onTestFinished(server.thaw);
    const { runtime, problems } = instance({ store: server.url('game'), data: scratch() });
    const starting = runtime.start().catch((error) => error);
    await expect.poll(problems).toContain('did not answer');
    await runtime.stop();
    expect((await starting).message).toContain('stopped while it was starting');
  });

  test('starts a feed over when its table is dropped and made again', async () => {
    const { store, problems } = await game({ id: 'a' });
    const changes = watch(store());
    await expect.poll(() => changes).toHaveLength(1);
    await server.run(r.db('game').tableDrop(SERVERS_TABLE));
    await expect.poll(problems).toContain('`game.servers` does not exist');
    await migrate(await open(server.url('game')));
    await expect.poll(() => changes.at(-1)).toEqual({ type: 'reset', docs: [] });
  });

  test('waits for a database that starts later, and says why', async () => {
    const late = await ownServer();
    const { runtime, problems } = instance({ store: late.url(), data: scratch() });
    const starting = runtime.start();
    await expect.poll(problems).toContain('ECONNREFUSED');
    await late.start();
    await starting;
    await expect.poll(problems).toBe('');
  });

  test('makes each table once through two servers of a cluster, and falls back when one dies', async () => {
    const first = await ownServer({ args: ['--server-name', 'first'] });
    const second = await ownServer({ args: ['--join', `127.0.0.1:${first.clusterPort}`] });
    await first.start();
    await second.start();
    await expect.poll(() => second.run(r.db('rethinkdb').table('server_status').count())).toBe(2);
    const url = `${second.url('game')}?fallback=127.0.0.1:${first.port}`;
    const [gate] = await Promise.all(
      [url, first.url('game'), url, first.url('game')].map((store) => started({ store, data: scratch() })),
    );
    expect(await first.run(r.db('game').tableList())).toEqual([...TABLES, 'realmgate_commits'].toSorted());
    await first.run(servers.config().update({ shards: [{ primary_replica: 'first', replicas: ['first'] }] }));
    // `wait` alone may still be answered for the replica that the table is leaving.
    await expect.poll(() => first.run(servers.status()('shards')(0)('replicas')('server'))).toEqual(['first']);
    await first.run(servers.wait());
    await second.kill();
    await expect.poll(() => gate.store().list(SERVERS_TABLE)).toEqual([]);
  });

  test('starts when two servers have each made the database, and leaves twins that hold tables alone', async () => {
    const first = await ownServer();
    const args = [];
    const second = await ownServer({ args });
    for (const one of [first, second]) {
      await one.start();
      await one.run(r.expr(['game', 'used']).forEach((name) => r.dbCreate(name)));
    }
    await second.run(r.db('used').tableCreate(SERVERS_TABLE));
    await second.shutDown();
    args.push('--join', `127.0.0.1:${first.clusterPort}`);
    await second.start();
    const system = r.db('rethinkdb');
    const counts = r.expr([
      system.table('db_config').filter({ name: 'game' }).count(),
      system.table('table_config').count(),
    ]);
    await expect.poll(() => first.run(counts)).toEqual([2, 1]);
    await started({ store: first.url('game'), data: scratch() });
    expect(await first.run(r.db('game').tableList())).toEqual([...TABLES, 'realmgate_commits'].toSorted());
    await expect(started({ store: first.url('used'), data: scratch() })).rejects.toThrow('`used` is ambiguous');
  });

  test('leaves a server that answers but has lost the tables, for a fallback', async () => {
    await game({ id: 'a' });
    // Another cluster stands in for the part of this one that still has them.
    const stranded = await ownServer({ password });
    const holder = await ownServer({
      password,
      args: ['--server-tag', 'holder', '--join', `127.0.0.1:${stranded.clusterPort}`],
    });
    await stranded.start();
    await holder.start();
    await holder.run(r.dbCreate('game'));
    await holder.run(r.db('game').tableCreate(SERVERS_TABLE, { replicas: { holder: 1 }, primaryReplicaTag: 'holder' }));
    await expect.poll(() => stranded.run(servers.count())).toBe(0);
    await holder.kill();
    const store = await open(`${stranded.url('game')}?fallback=127.0.0.1:${server.port}`, { stranded: 500 });
    await expect.poll(() => store.list(SERVERS_TABLE)).toEqual([{ id: 'a' }]);
  });

  test.skipIf(!findProgram('openssl'))('speaks TLS, and only to a server that it trusts', async () => {
    const [key, certificate] = ['key.pem', 'certificate.pem'].map((name) => join(scratch(), name));
    const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=db -addext subjectAltName=IP:127.0.0.1'.split(' ');
    execFileSync('openssl', [...request, '-keyout', key, '-out', certificate], { stdio: 'ignore' });
    const secure = await ownServer({ args: ['--driver-tls-key', key, '--driver-tls-cert', certificate] });
    await secure.start();
    await expect(open(`${secure.url()}?tls=true`)).rejects.toMatchObject({
      code: 'config',
      message: expect.stringContaining('certificate'),
    });
    const url = `${secure.url()}?ca=${certificate}`;
    const writer = await open(url);
    await writer.createTables([SERVERS_TABLE]);
    expect(await writer.put(SERVERS_TABLE, [{ doc: { id: 'a' } }])).toEqual([true]);
    const store = await open(url, { heartbeat: 50, silence: 1000 });
    secure.freeze();
    await expect.poll(() => store.problem).toContain('did not answer');
    secure.thaw();
    await expect.poll(() => store.list(SERVERS_TABLE)).toEqual([{ id: 'a' }]);
  });
});
