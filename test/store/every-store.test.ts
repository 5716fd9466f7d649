import { duplexPair } from 'node:stream';
import fc from 'fast-check';
import { r } from 'rethinkdb-ts';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { EmbeddedStore } from '../../src/store/embedded/embedded-store.js';
import { MemoryStore, migrate, PLAYERS_TABLE, VALUES_TABLE as TABLE } from '../../src/store/index.js';
import { ServedStore, serveStore } from '../../src/store/index.js';
import { PostgresStore } from '../../src/store/postgres/postgres-store.js';
import { RethinkStore } from '../../src/store/rethinkdb/rethink-store.js';
import { FailingStore } from '../../src/testing/failing-store.js';
import { storeSuite } from '../../src/testing/store-suite.js';
import { postgres, sql } from '../support/postgres.js';
import { rethinkdb, startRethinkDb } from '../support/rethinkdb.js';
import { scratch } from '../support/scratch.js';
import { emptyStoreOn } from '../support/shared-store.js';

function testSuite(open) {
  for (const { name, run } of storeSuite) test(name, async () => expect(run(await open())).resolves.toBeUndefined());
}

function testBuiltIn(openStore) {
  async function open() {
    const store = await openStore();
    onTestFinished(() => store.close());
    return store;
  }
  testSuite(open);

  const loop = {};
  loop.self = loop;
  test.each([
    ['a bigint', { bag: [{ gold: 1n }] }, 'bag.0.gold is a bigint'],
    ['a date', { at: new Date() }, 'at is a Date'],
    ['a map', { bag: new Map() }, 'bag is a Map'],
    ['a hole in an array', { bag: [undefined] }, 'bag.0 is undefined'],
    ['a loop', loop, 'holds itself'],
    ['5 MiB', { text: 'x'.repeat(5 * 2 ** 20) }, 'larger than 4 MiB'],
    ['a reserved field', { $reql_type$: 'TIME' }, 'cannot name a top-level field'],
    ['a long id', { id: 'x'.repeat(3073) }, 'longer than 3072 bytes'],
    ['half a character in its id', { id: '\ud83d' }, 'not well-formed'],
    ['a number for its id', { id: 7 }, 'must be text'],
  ])('refuses a document with %s, and says why', async (_, fields, reason) => {
    const store = await open();
    await expect(store.put(TABLE, [{ doc: { id: 'a', ...fields } }])).rejects.toMatchObject({
      code: 'invalid',
      message: expect.stringContaining(reason),
    });
  });

  test('refuses to change an id, or to expect an undefined version', async () => {
    const store = await open();
    await store.put(TABLE, [{ doc: { id: 'a' } }]);
    await expect(store.patch(TABLE, 'a', { id: 'b' })).rejects.toThrow('id cannot differ');
    await expect(store.patch(TABLE, 'a', { n: 1 }, { version: undefined })).rejects.toThrow('"version" must be');
    expect(await store.patch(TABLE, 'a', { id: 'a', optional: undefined }, { id: 'a' })).toStrictEqual({ id: 'a' });
  });

  test('holds a document that is at every limit', async () => {
    const store = await open();
    const deep = JSON.parse('['.repeat(127) + ']'.repeat(127));
    const doc = { id: '龙'.repeat(1024), deep, text: 'x'.repeat(4 * 2 ** 20 - 4000) };
    await store.put(TABLE, [{ doc }]);
    expect(
      JSON.stringify(await store.patch(TABLE, doc.id, { deep }), ['id', 'deep', 'text']) === JSON.stringify(doc),
    ).toBe(true);
  });

  test('holds a large document whose every character needs escaping', async () => {
    const store = await open();
    const doc = { id: 'a', texts: ['\\'.repeat(2 * 2 ** 20 - 100)] };
    await store.put(TABLE, [{ doc }]);
    expect((await store.patch(TABLE, 'a', {})).texts[0] === doc.texts[0]).toBe(true);
  });

  test('refuses the one patch that would take a document past the limit, which an import could not bring back', async () => {
    const store = await open();
    const half = '龙'.repeat(700_000);
    await store.put(TABLE, [{ doc: { id: 'a', first: half } }, { doc: { id: 'b' } }]);
    const [before, other, tooMuch] = await Promise.allSettled([
      store.patch(TABLE, 'a', { n: 1 }),
      store.patch(TABLE, 'b', { n: 2 }),
      store.patch(TABLE, 'a', { second: half }),
    ]);
    expect([before.value.n, other.value.n]).toEqual([1, 2]);
    expect(tooMuch.reason).toMatchObject({
      code: 'invalid',
      message: expect.stringContaining('"a": it is larger than 4 MiB'),
    });
    expect(Object.keys(await store.get(TABLE, 'a')).sort()).toEqual(['first', 'id', 'n']);
  });

  test('keeps tables apart', async () => {
    const store = await open();
    await store.put(TABLE, [{ doc: { id: 'a' } }]);
    expect([await store.list(PLAYERS_TABLE), await store.get(PLAYERS_TABLE, 'a')]).toEqual([[], undefined]);
  });

  test('finishes its writes when it closes, and then refuses calls', async () => {
    const store = await open();
    const writing = store.put(TABLE, [{ doc: { id: 'a' } }]);
    await store.close();
    expect(await writing).toEqual([true]);
    await expect(store.get(TABLE, 'a')).rejects.toMatchObject({ code: 'unavailable' });
  });

  test('gives back random JSON', async () => {
    const store = await open();
    const values = fc.sample(
      fc.oneof(fc.jsonValue({ stringUnit: 'binary' }), fc.double({ noNaN: true, noDefaultInfinity: true })),
      { seed: 1, numRuns: 1000 },
    );
    const docs = JSON.parse(JSON.stringify(values.map((value, n) => ({ id: `k${n}`, value }))));
    await store.put(
      TABLE,
      docs.map((doc) => ({ doc })),
    );
    expect(await Promise.all(docs.map(({ id }) => store.get(TABLE, id)))).toEqual(docs);
  });

  test('answers overlapping writes as if they had come one by one', async () => {
    const store = await open();
    const model = new MemoryStore();
    const id = fc.constantFrom('a', '7', 'x'.repeat(200));
    const scalar = fc.constantFrom(null, 0, 1, false, '1', '\ud83d');
    const fields = fc.dictionary(fc.constantFrom('x', 'y'), fc.oneof(scalar, fc.constantFrom({ p: 1 }, { q: 1 })));
    const expected = fc.option(fc.dictionary(fc.constantFrom('x', 'y'), scalar, { maxKeys: 1 }), {
      nil: undefined,
      freq: 2,
    });
    const call = fc.oneof(
      fc
        .tuple(id, fields, fc.oneof(expected, fc.constant('absent')))
        .map(([id, fields, expect]) => ['put', [{ doc: { id, ...fields }, expect }]]),
      fc.tuple(fc.constant('patch'), id, fields, expected),
      fc.tuple(id, expected).map(([id, expect]) => ['remove', [{ id, expect }]]),
    );
    for (const calls of fc.sample(fc.array(call), { seed: 2, numRuns: 100 })) {
      const answers = [];
      for (const [method, ...args] of calls) answers.push(await model[method](TABLE, ...args));
      expect(await Promise.all(calls.map(([method, ...args]) => store[method](TABLE, ...args)))).toEqual(answers);
      expect(new Set(await store.list(TABLE))).toEqual(new Set(await model.list(TABLE)));
    }
  });
}

describe('memory', () => testBuiltIn(() => new MemoryStore()));
describe('embedded', () => testBuiltIn(() => EmbeddedStore.open(scratch())));
describe('served to a worker', () =>
  testBuiltIn(async () => {
    const held = await EmbeddedStore.open(scratch());
    onTestFinished(() => held.close());
    const [near, far] = duplexPair();
    serveStore(held, far);
    return ServedStore.open(near.on('close', () => far.destroy()));
  }));
describe('a failing store that is up', () => testSuite(() => new FailingStore(new MemoryStore())));

describe.skipIf(!postgres)('PostgreSQL', () => {
  let url;
  beforeAll(async () => void (url = await emptyStoreOn('postgres')));
  testBuiltIn(async () => {
    const store = await PostgresStore.open(url, { timing: { silence: 50_000, query: 50_000 } });
    await migrate(store);
    await sql(url, `delete from ${TABLE}; delete from ${PLAYERS_TABLE}`);
    return store;
  });
});

describe.skipIf(!rethinkdb)('RethinkDB', () => {
  let server;
  beforeAll(async () => {
    server = await startRethinkDb();
  });
  afterAll(() => server?.stop());
  testBuiltIn(async () => {
    const store = await RethinkStore.open(server.url('suite'), { timing: { silence: 50_000, query: 50_000 } });
    await migrate(store);
    for (const table of [TABLE, PLAYERS_TABLE]) await server.run(r.db('suite').table(table).delete());
    return store;
  });
});
