import { expect, onTestFinished, test, vi } from 'vitest';
import {
  MemoryStore,
  META_TABLE,
  migrate,
  SERVERS_TABLE,
  Store,
  storeSettings,
  VALUES_TABLE,
} from '../../src/store/index.js';
import { parseAddress as parsePostgres } from '../../src/store/postgres/address.js';
import { parseAddress } from '../../src/store/rethinkdb/address.js';
import { FailingStore } from '../../src/testing/failing-store.js';
import { reservePorts } from '../support/ports.js';
import { scratch } from '../support/scratch.js';
import { instance, started } from './support.js';

const watcher = (listener) => ({
  name: 'watcher',
  modules: [({ use }) => ({ init: () => use(Store).watch(SERVERS_TABLE, listener) })],
});

test("a plugin's watch outlives its own errors, and ends with it while the given store stays open", async () => {
  const store = new MemoryStore({ shared: true });
  const heard = [];
  const gate = await started(
    { store },
    watcher(({ type }) => {
      heard.push(type);
      throw new Error('oops');
    }),
  );
  expect(gate.store().shared).toBe(true);
  await store.put(SERVERS_TABLE, [{ doc: { id: 'a' } }]);
  await gate.runtime.stop();
  await store.remove(SERVERS_TABLE, [{ id: 'a' }]);
  expect(heard).toEqual(['reset', 'put']);
  expect(gate.logged.join()).toContain('oops');
});

test.each([
  ['memory', []],
  [undefined, ['lmdb']],
  // The lock on the data folder is LMDB's.
  ['postgres://', ['lmdb', 'pg']],
  ['rethinkdb://', ['lmdb', 'rethinkdb-ts']],
])('a start with the store %s loads no driver but %j', async (store, drivers) => {
  const loaded = [];
  vi.resetModules();
  for (const name of ['lmdb', 'pg', 'rethinkdb-ts']) {
    vi.doMock(name, (original) => (loaded.push(name), original()));
    onTestFinished(() => vi.doUnmock(name));
  }
  const { ports, release } = await reservePorts();
  onTestFinished(release);
  await import('realmgate');
  const config = { store: store?.replace('://', `://127.0.0.1:${ports[0]}/game`), data: scratch() };
  const { runtime, problems } = (await import('./support.js')).instance(config);
  const starting = runtime.start();
  starting.catch(() => {});
  await (store?.includes('://') ? expect.poll(problems).toContain('ECONNREFUSED') : starting);
  expect(loaded).toEqual(drivers);
});

test('refuses a table that is not in the schema', async () => {
  const { store } = await started({ store: 'memory' });
  await expect(store().list('server')).rejects.toThrow(/no table "server".*servers/);
});

test('waits for a store that is down, says why, and reports a later outage', async () => {
  const store = new FailingStore(new MemoryStore());
  store.fail();
  const gate = instance({ store });
  const starting = gate.runtime.start();
  await expect.poll(gate.problems).toContain('The store is down.');
  store.recover();
  await starting;
  expect(gate.problems()).toBe('');
  store.freeze();
  expect(gate.problems()).toBe('The store is frozen.');
  await expect
    .poll(() => gate.logged.map((line) => JSON.parse(line).msg))
    .toEqual(['The store is down. Waiting for it.', 'The store is available', 'The store is frozen.']);
});

test('gives up waiting when it is stopped', async () => {
  const store = new FailingStore(new MemoryStore());
  store.fail();
  const { runtime, problems } = instance({ store });
  const starting = runtime.start().catch((error) => error);
  await expect.poll(problems).toContain('down');
  await runtime.stop();
  expect((await starting).message).toContain('stopped while it was starting');
});

test.each([
  [99, 'version 99, which is newer'],
  ['one', 'unreadable'],
])('refuses the schema version %s', async (version, reason) => {
  const store = new MemoryStore();
  await store.put(META_TABLE, [{ doc: { id: 'schema', version } }]);
  await expect(started({ store })).rejects.toMatchObject({ code: 'schema', message: expect.stringContaining(reason) });
});

test('runs only the migrations that are due, and goes on from one that failed', async () => {
  const store = new MemoryStore();
  const ran = [];
  const step = (name) => ({ up: async () => void ran.push(name) });
  await expect(migrate(store, [step('a'), { up: () => Promise.reject(new Error('cut')) }])).rejects.toThrow('cut');
  expect(await migrate(store, [step('a'), step('b'), step('c')])).toEqual({ from: 1, to: 3 });
  expect(ran).toEqual(['a', 'b', 'c']);
});

test('a failing store hides changes until it recovers, and lands a frozen write late', async () => {
  const inner = new MemoryStore();
  const store = new FailingStore(inner, { deadline: 1 });
  const heard = [];
  store.watch(VALUES_TABLE, (change) => heard.push(change));
  await inner.list(VALUES_TABLE);
  store.fail();
  await expect(store.put(VALUES_TABLE, [{ doc: { id: 'lost' } }])).rejects.toMatchObject({ code: 'unavailable' });
  await inner.put(VALUES_TABLE, [{ doc: { id: 'other' } }]);
  store.freeze();
  await expect(store.put(VALUES_TABLE, [{ doc: { id: 'late' } }])).rejects.toMatchObject({ code: 'unavailable' });
  store.recover();
  await expect
    .poll(() => heard)
    .toEqual([
      { type: 'reset', docs: [] },
      { type: 'reset', docs: [{ id: 'other' }] },
      { type: 'put', doc: { id: 'late' } },
    ]);
});

test('reads every part of a URL', () => {
  expect(parseAddress(' RethinkDB://gate:p%2F@ss@[::1]:1/my-db/?ca=/ca.pem&fallback=b&fallback=c:3 ')).toEqual({
    servers: [
      { host: '::1', port: 1 },
      { host: 'b', port: 28015 },
      { host: 'c', port: 3 },
    ],
    database: 'my-db',
    user: 'gate',
    password: 'p/@ss',
    tls: true,
    ca: '/ca.pem',
  });
  expect(parseAddress('rethinkdb://db/game')).toMatchObject({ user: 'admin', password: '', tls: false });
});

test("reads every part of a PostgreSQL URL, in a hosted database's form", () => {
  const url = ' PostgreSQL://gate.ref:p%2F@ss@[::1]/my-db?sslmode=require&channel_binding=require&direct=b:6';
  expect(parsePostgres(url)).toEqual({
    servers: [{ host: '::1', port: 5432 }],
    direct: { host: 'b', port: 6 },
    database: 'my-db',
    schema: 'realmgate',
    user: 'gate.ref',
    password: 'p/@ss',
    tls: { verifies: 'issuer and name', bindsChannel: true },
  });
});

test.each([
  ['mysql://u:secret@db/game', 'Expected "memory"'],
  [7, 'Expected "memory"'],
  [{}, 'Expected "memory"'],
  ['postgres://u:secret/x@db/game', '%2F'],
  ['postgres://u:1/x?secret@db/game', 'options are'],
  ['postgres://u:1#secret@db/game', '%23'],
  ['postgres://u@db/game?password=secret', 'options are'],
  ['host=db password=secret', 'Expected "memory"'],
  ['postgres://u:secret@db/game?sslmod=require', 'Did you mean "sslmode"'],
  ['postgres://u:secret@db/game?sslmode=prefer', 'must be one of'],
  ['postgres://u:secret@db/game?sslmode=verify-ca', 'needs "sslrootcert"'],
  ['postgres://u:secret@db/game?sslmode=disable&sslrootcert=/ca.pem', 'turns off'],
  ['postgres://u:secret@db/game?sslmode=no-verify&channel_binding=require', 'leave out'],
  ['postgres://u:secret@db/game?sslrootcert=ca.pem', 'absolute'],
  ['postgres://u:secret@db/game?sslcert=/cert.pem', 'both'],
  ['postgres://u:secret@db/game?schema=a"b', 'small letters'],
  ['postgres://u:secret@db/game?direct=a&fallback=b', 'not both'],
  ['rethinkdb://u:secret/x@db/game', '%2F'],
  ['rethinkdb://u:1/secret@db/game', '%2F'],
  ['rethinkdb://u:secret%@db/game', 'stray %'],
  ['rethinkdb://u:secret@db', "database's name"],
  ['rethinkdb://u:secret@a,b/game', 'fallback'],
  ['rethinkdb://u:secret@db/game?tsl=true', 'options are'],
  ['rethinkdb://u:secret@db/game?tls=yes', 'must be true'],
  ['rethinkdb://u:secret@db/game?ca=ca.pem', 'absolute'],
])('explains the setting %j without its password', (store, reason) => {
  const { message } = storeSettings.store.safeParse(store).error.issues[0];
  expect(message).toContain(reason);
  expect(message).not.toContain('secret');
});
