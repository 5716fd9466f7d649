import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { r } from 'rethinkdb-ts';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { EmbeddedStore } from '../../src/store/embedded/embedded-store.js';
import { exportStore, LocalStore, migrate, PLAYERS_TABLE, VALUES_TABLE } from '../../src/store/index.js';
import { ClusterConnection } from '../../src/store/rethinkdb/cluster-connection.js';
import { RethinkStore } from '../../src/store/rethinkdb/rethink-store.js';
import { storeSuite } from '../../src/testing/store-suite.js';
import { RealmgateError } from '../../src/wire/index.js';
import { rethinkdb, startRethinkDb } from '../support/rethinkdb.js';
import { scratch } from '../support/scratch.js';
import { started } from './support.js';

const TABLES = [PLAYERS_TABLE, VALUES_TABLE];
const BEFORE = [[{ id: 'ann', gold: 10 }], [{ id: 'offer' }]];
const AFTER = [[{ id: 'ann', gold: 7 }], [{ id: 'bank', gold: 3 }]];

/** Changes one document, makes one and removes one. */
const trade = (store) =>
  store.commit([
    { table: PLAYERS_TABLE, doc: { id: 'ann', gold: 7 }, expect: { gold: 10 } },
    { table: VALUES_TABLE, doc: { id: 'bank', gold: 3 }, expect: 'absent' },
    { table: VALUES_TABLE, id: 'offer', remove: true, expect: {} },
  ]);

async function prepare(store) {
  await store.remove(VALUES_TABLE, [{ id: 'bank' }]);
  for (const [index, table] of TABLES.entries()) await store.put(table, [{ doc: BEFORE[index][0] }]);
}

/** What every way of reading shows. They must agree. */
async function contentsOf(store) {
  const lists = await Promise.all(TABLES.map((table) => store.list(table)));
  expect(await Promise.all(TABLES.map((table) => store.range(table)))).toEqual(lists);
  const got = [store.get(PLAYERS_TABLE, 'ann'), store.get(VALUES_TABLE, 'bank'), store.get(VALUES_TABLE, 'offer')];
  expect((await Promise.all(got)).filter(Boolean)).toEqual(lists.flat());
  return lists;
}

/** A copy of a table that its feed keeps. */
async function mirrorOf(store, table) {
  let docs;
  const stop = store.watch(table, (change) => {
    if (change.type === 'reset') docs = new Map(change.docs.map((doc) => [doc.id, doc]));
    else if (change.type === 'put') docs.set(change.doc.id, change.doc);
    else docs.delete(change.id);
  });
  await vi.waitUntil(() => docs, { timeout: 20_000, interval: 5 });
  return { docs: () => [...docs.values()], stop };
}

const scanned = (store, between = () => {}) =>
  store.withSnapshot(async (scan) => {
    const tables = [];
    for (const table of TABLES) {
      tables.push([]);
      for await (const doc of scan(table)) tables.at(-1).push(doc);
      await between(table);
    }
    return tables;
  });

function testSnapshots(open) {
  test('a snapshot lacks the whole of a commit that is made between two of its tables, and later writes', async () => {
    const { store } = await open();
    await prepare(store);
    const tables = await scanned(store, async (table) => {
      if (table !== PLAYERS_TABLE) return;
      expect(await trade(store)).toBe(true);
      await store.patch(VALUES_TABLE, 'bank', { gold: 4 });
    });
    expect(tables).toEqual(BEFORE);
    expect(await scanned(store)).toEqual([AFTER[0], [{ id: 'bank', gold: 4 }]]);
  });

  test('exports hold all of the gold while it is traded', async () => {
    const { store, config } = await open();
    const accounts = Array.from({ length: 140 }, (_, n) => ({ table: TABLES[n % 2], id: `account ${n}` }));
    await Promise.all(accounts.map(({ table, id }) => store.put(table, [{ doc: { id, gold: 100 } }])));
    let isOver = false;
    let trades = 0;
    async function keepTrading(seed) {
      for (let n = seed; !isOver; n += 17) {
        const pair = [accounts[n % 140], accounts[(n + 69) % 140]];
        const docs = await Promise.all(pair.map(({ table, id }) => store.get(table, id)));
        const writes = docs.map(({ id, gold }, side) => ({
          table: pair[side].table,
          doc: { id, gold: gold + (side ? n : -n) },
          expect: { gold },
        }));
        if (await store.commit(writes)) trades++;
      }
    }
    const traders = [1, 2, 3, 4].map(keepTrading);
    const path = join(scratch(), 'backup.jsonl');
    for (let exports = 0; exports < 3 || trades < 20; exports++) {
      await exportStore(config, path, { overwrite: true });
      const docs = readFileSync(path, 'utf8')
        .trim()
        .split('\n')
        .flatMap((line) => JSON.parse(line).doc ?? []);
      expect([docs.length, docs.reduce((sum, { gold }) => sum + gold, 0)]).toEqual([140, 14_000]);
    }
    isOver = true;
    await Promise.all(traders);
  });
}

describe('a subclass of LocalStore that writes one document at a time', () => {
  class PlainStore extends LocalStore {
    shared = false;
    /** After so many more documents, it fails. With `lands`, the failed write is stored all the same. */
    writesLeft = Infinity;
    lands = false;

    constructor(disk = new Map()) {
      super();
      this.disk = disk;
    }
    scan(table) {
      return [...this.disk].filter(([key]) => key.startsWith(`${table}/`)).map(([, text]) => JSON.parse(text));
    }
    read(table, id) {
      return this.disk.get(`${table}/${id}`);
    }
    async write(table, texts) {
      for (const [id, text] of texts) {
        await Promise.resolve();
        if (this.writesLeft > 0 || this.lands)
          void (text === undefined ? this.disk.delete(`${table}/${id}`) : this.disk.set(`${table}/${id}`, text));
        if (this.writesLeft-- <= 0) throw new RealmgateError('unavailable', 'The disk has failed.');
      }
    }
    release() {}
  }

  for (const { name, run } of storeSuite) test(name, () => expect(run(new PlainStore())).resolves.toBeUndefined());

  test.each([0, 1, 2, 3, 4])('keeps a commit whole when it crashes after %i writes', async (writes) => {
    const store = new PlainStore();
    await prepare(store);
    store.writesLeft = writes;
    const expected = (await trade(store).catch(() => false)) ? AFTER : BEFORE;
    expect(expected).toBe(writes ? AFTER : BEFORE);
    const restarted = new PlainStore(new Map(store.disk));
    expect([await contentsOf(store), await contentsOf(restarted)]).toEqual([expected, expected]);
    await restarted.patch(PLAYERS_TABLE, 'ann', { gold: 1 });
    expect([...restarted.disk.values()].map((text) => JSON.parse(text))).toEqual([
      { id: 'ann', gold: 1 },
      ...expected[1],
    ]);
  });

  test('never replays a commit that was reported as failed over a later write', async () => {
    const store = new PlainStore();
    await prepare(store);
    Object.assign(store, { writesLeft: 0, lands: true });
    await expect(trade(store)).rejects.toMatchObject({ code: 'unavailable' });
    store.writesLeft = Infinity;
    await store.patch(PLAYERS_TABLE, 'ann', { gold: 1 });
    expect(await contentsOf(new PlainStore(store.disk))).toEqual([[{ id: 'ann', gold: 1 }], BEFORE[1]]);
  });
});

test('a store object without commit and range fails the start, and is told which', async () => {
  const store = { shared: false, get() {}, list() {}, patch() {}, put() {}, remove() {}, watch() {} };
  await expect(started({ store, data: scratch() })).rejects.toThrow('The store lacks range and commit');
});

describe('embedded', () => {
  async function open() {
    const data = scratch();
    const store = await EmbeddedStore.open(data);
    onTestFinished(() => store.close());
    await migrate(store);
    return { store, config: { data } };
  }
  testSnapshots(open);

  test('concurrent commits share one flush', async () => {
    const { store } = await open();
    const flushes = vi.spyOn(store, 'writeAtomically');
    const commit = (_, n) => store.commit(TABLES.map((table) => ({ table, doc: { id: String(n) } })));
    expect(await Promise.all(Array.from({ length: 100 }, commit))).not.toContain(false);
    expect(flushes).toHaveBeenCalledTimes(1);
  });

  test('refuses a commit past the limits, or with a write that is neither kind', async () => {
    const { store } = await open();
    const writes = (length, text) =>
      Array.from({ length }, (_, n) => ({ table: VALUES_TABLE, doc: { id: `${n}`, text } }));
    await expect(store.commit(writes(1001, ''))).rejects.toThrow('1,000 documents');
    await expect(store.commit(writes(5, 'x'.repeat(4_000_000)))).rejects.toThrow('16 MiB');
    await expect(store.commit([{ table: VALUES_TABLE, id: 'a' }])).rejects.toThrow('remove: true');
    await expect(store.range(VALUES_TABLE, { limit: -1 })).rejects.toThrow('whole number');
  });
});

describe.skipIf(!rethinkdb)('RethinkDB', () => {
  let server;
  beforeAll(async () => {
    server = await startRethinkDb();
  });
  afterAll(() => server?.stop());

  async function connect(timing) {
    const slow = { silence: 50_000, query: 50_000, heartbeat: 500_000 };
    const store = await RethinkStore.open(server.url('commits'), { timing: { ...slow, ...timing } });
    onTestFinished(() => store.close());
    await migrate(store);
    return store;
  }
  async function open(timing) {
    const store = await connect(timing);
    for (const table of TABLES) await server.run(r.db('commits').table(table).delete());
    return { store, config: { store: server.url('commits') } };
  }
  const leftovers = () => server.run(r.db('commits').table('realmgate_commits').count());

  testSnapshots(open);

  /** Starts a trade whose process stands still after so many queries, until `resume`. */
  async function pausedTrade(store, queries) {
    const { run } = ClusterConnection.prototype;
    const sent = [];
    let resume, reached;
    const resumed = new Promise((resolve) => (resume = resolve));
    const paused = new Promise((resolve) => (reached = resolve));
    const spy = vi.spyOn(ClusterConnection.prototype, 'run').mockImplementation(function (...args) {
      if (this !== spy.mock.contexts[0]) return run.apply(this, args);
      if (sent.length < queries) return sent[sent.push(run.apply(this, args)) - 1];
      reached();
      return resumed.then(() => run.apply(this, args));
    });
    const outcome = trade(store).finally(() => spy.mockRestore());
    await paused;
    await Promise.all(sent);
    return () => (resume(), outcome);
  }

  // The record, staging in two tables, the decision, applying in two tables, and the record's deletion.
  describe.each([0, 1, 2, 3, 4, 5, 6])('a commit that stands still after %i queries', (queries) => {
    const expected = queries < 4 ? BEFORE : AFTER;

    test('is whole or absent for readers, feeds and later writers, and stays so when it goes on', async () => {
      const { store: other } = await open({ commit: 20 });
      await prepare(other);
      const early = await Promise.all(TABLES.map((table) => mirrorOf(other, table)));
      const reader = await connect({ commit: 500_000 });
      const resume = await pausedTrade(await connect(), queries);
      const late = await Promise.all(TABLES.map((table) => mirrorOf(reader, table)));
      expect(late.map(({ docs }) => docs())).toEqual(expected);
      expect(await contentsOf(reader)).toEqual(expected);
      await vi.waitFor(() => expect(early.map(({ docs }) => docs())).toEqual(expected), 20_000);

      const gold = expected[0][0].gold;
      expect(await other.patch(PLAYERS_TABLE, 'ann', { gold: 1 }, { gold })).toEqual({ id: 'ann', gold: 1 });
      expect(await resume()).toBe(expected === AFTER);
      const last = [[{ id: 'ann', gold: 1 }], expected[1]];
      expect(await contentsOf(reader)).toEqual(last);
      await vi.waitFor(() => expect([...early, ...late].map(({ docs }) => docs())).toEqual([...last, ...last]), 20_000);
      expect(await leftovers()).toBe(0);
    });

    test('is whole or absent in a snapshot that it goes on in', async () => {
      const { store: other } = await open({ abandoned: 20, commit: 20 });
      await prepare(other);
      const resume = await pausedTrade(await connect(), queries);
      expect(await scanned(other, resume)).toEqual(expected);
      expect([await resume(), await contentsOf(other), await leftovers()]).toEqual([true, AFTER, 0]);
    });
  });

  test('takes a commit at the limits, whose every character needs escaping', async () => {
    const { store } = await open();
    const text = (n) => '\\'.repeat(n < 4 ? 2_000_000 : 1);
    const writes = Array.from({ length: 1000 }, (_, n) => ({
      table: VALUES_TABLE,
      doc: { id: `${n}`, text: text(n) },
    }));
    expect(await store.commit(writes)).toBe(true);
    expect((await store.get(VALUES_TABLE, '3')).text === text(3)).toBe(true);
  });

  test('commits of several processes that want the same rows all get through, and lose nothing', async () => {
    const { store } = await open();
    await store.commit(TABLES.map((table) => ({ table, doc: { id: 'count', n: 0 } })));
    async function count(own, index) {
      for (let done = 0; done < 5;) {
        const { n } = await own.get(VALUES_TABLE, 'count');
        const writes = TABLES.map((table) => ({ table, doc: { id: 'count', n: n + 1 }, expect: { n } }));
        if (await own.commit(index % 2 ? writes : writes.reverse())) done++;
      }
    }
    await Promise.all([store, await connect(), await connect()].map(count));
    for (const table of TABLES)
      expect(await server.run(r.db('commits').table(table))).toEqual([{ id: 'count', n: 15 }]);
  });
});
