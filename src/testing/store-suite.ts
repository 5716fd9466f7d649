import assert from 'node:assert/strict';
import {
  PLAYERS_TABLE as OTHER,
  VALUES_TABLE as TABLE,
  type Change,
  type CommitWrite,
  type Range,
  type Doc,
  type Json,
  type Store,
} from '../store/index.js';

/** One test of a store. Give each a store whose tables `realmgate_values` and `realmgate_players` are empty. */
export interface StoreCase {
  name: string;
  run: (store: Store) => Promise<void>;
}

const put = (store: Store, ...docs: Doc[]) =>
  store.put(
    TABLE,
    docs.map((doc) => ({ doc })),
  );
const sorted = (docs: Iterable<Doc>) => [...docs].sort((a, b) => (a.id < b.id ? -1 : 1));
const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));
const nested = (depth: number) => JSON.parse(`${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`) as Json;

/** Watches for the length of a test, which takes the changes one by one. */
async function watching(store: Store, test: (next: () => Promise<Change>) => Promise<void>): Promise<void> {
  const changes: Change[] = [];
  let wake: (() => void) | undefined;
  const stop = store.watch(TABLE, (change) => {
    changes.push(change);
    wake?.();
  });
  const next = async (): Promise<Change> =>
    changes.shift() ?? new Promise<void>((resolve) => (wake = resolve)).then(next);
  await test(next).finally(stop);
}

const CASES: Record<string, StoreCase['run']> = {
  async 'gives back what was put, and nothing for an unknown id'(store) {
    const docs: Doc[] = [{ id: 'a', level: 3, bag: [{ item: 'sword' }] }, { id: 'b' }];
    assert.deepEqual(await store.list(TABLE), []);
    assert.deepEqual(await put(store, ...docs), [true, true]);
    assert.deepEqual(await store.get(TABLE, 'a'), docs[0]);
    assert.equal(await store.get(TABLE, 'A'), undefined);
    assert.deepEqual(sorted(await store.list(TABLE)), docs);
  },

  async 'takes empty batches'(store) {
    assert.deepEqual([await put(store), await store.remove(TABLE, [])], [[], []]);
  },

  async 'replaces a whole document with put'(store) {
    await put(store, { id: 'a', old: 1, bag: { sword: 1 } });
    await put(store, { id: 'a', bag: { shield: 1 } });
    assert.deepEqual(await store.get(TABLE, 'a'), { id: 'a', bag: { shield: 1 } });
  },

  async 'patches top-level fields whole, and leaves the others'(store) {
    await put(store, { id: 'a', kept: 1, bag: { sword: 1 }, rule: 'x' });
    const result = { id: 'a', kept: 1, bag: { shield: 1 }, rule: null };
    assert.deepEqual(await store.patch(TABLE, 'a', { bag: { shield: 1 }, rule: null }), result);
    assert.deepEqual(await store.patch(TABLE, 'a', {}), result);
    assert.deepEqual(await store.get(TABLE, 'a'), result);
  },

  async 'never brings back a removed document with patch'(store) {
    await put(store, { id: 'a' });
    assert.deepEqual(await store.remove(TABLE, [{ id: 'a' }, { id: 'b' }]), [true, false]);
    assert.equal(await store.patch(TABLE, 'a', { connections: 1 }), undefined);
    assert.deepEqual(await store.list(TABLE), []);
  },

  async 'judges each write of a batch by its own expectation'(store) {
    await put(store, ...['a', 'b', 'c', 'd', 'e'].map((id) => ({ id, epoch: 1 })));
    const written = await store.put(TABLE, [
      { doc: { id: 'a', epoch: 2 }, expect: { epoch: 1 } },
      { doc: { id: 'b', epoch: 2 }, expect: { epoch: '1' } },
      { doc: { id: 'c', epoch: 2 }, expect: 'absent' },
      { doc: { id: 'd', epoch: 2 }, expect: { epoch: 1, owner: null, constructor: null } },
      { doc: { id: 'e', epoch: 2 }, expect: { epoch: 1, owner: false } },
      { doc: { id: 'f', epoch: 2 }, expect: 'absent' },
      { doc: { id: 'g', epoch: 2 }, expect: { owner: null } },
    ]);
    assert.deepEqual(written, [true, false, false, true, false, true, false]);
    assert.deepEqual(
      sorted(await store.list(TABLE)).map(({ epoch }) => epoch),
      [2, 1, 1, 2, 1, 2],
    );
  },

  async 'patches and removes only what is as expected'(store) {
    await put(store, { id: 'a', epoch: 2 });
    assert.equal(await store.patch(TABLE, 'a', { stale: true }, { epoch: 1 }), undefined);
    assert.deepEqual(await store.remove(TABLE, [{ id: 'a', expect: { epoch: 1 } }]), [false]);
    assert.deepEqual(await store.patch(TABLE, 'a', { epoch: 3 }, { epoch: 2 }), { id: 'a', epoch: 3 });
    assert.deepEqual(await store.remove(TABLE, [{ id: 'a', expect: { epoch: 3 } }]), [true]);
  },

  async 'lets exactly one of many rivals take a lease'(store) {
    const created = await Promise.all(times(20, () => store.put(TABLE, [{ doc: { id: 'a' }, expect: 'absent' }])));
    assert.equal(created.flat().filter(Boolean).length, 1);
    const taken = await Promise.all(times(20, (owner) => store.patch(TABLE, 'a', { owner }, { owner: null })));
    assert.deepEqual(taken.filter(Boolean), [await store.get(TABLE, 'a')]);
  },

  async 'loses none of many concurrent patches'(store) {
    await put(store, { id: 'a' });
    await Promise.all(times(50, (n) => store.patch(TABLE, 'a', { [`field${n}`]: n })));
    assert.equal(Object.keys((await store.get(TABLE, 'a')) ?? {}).length, 51);
  },

  async 'applies writes to one document in the order of the calls'(store) {
    await put(store, { id: 'a', n: 0 });
    const results = await Promise.all([
      store.patch(TABLE, 'a', { n: 1 }),
      store.remove(TABLE, [{ id: 'a' }]),
      store.patch(TABLE, 'a', { n: 2 }),
      store.put(
        TABLE,
        times(2, (n) => ({ doc: { id: 'a', n: 3 + n }, expect: 'absent' })),
      ),
    ]);
    assert.deepEqual(results, [{ id: 'a', n: 1 }, [true], undefined, [true, false]]);
    assert.deepEqual(await store.get(TABLE, 'a'), { id: 'a', n: 3 });
  },

  async 'takes a batch of thousands'(store) {
    const docs = times(2500, (n) => ({ id: String(n), n }));
    assert.deepEqual(
      await put(store, ...docs),
      times(2500, () => true),
    );
    assert.deepEqual(sorted(await store.list(TABLE)), sorted(docs));
  },

  async 'keeps ids of any script and of 500 characters apart'(store) {
    const short = ['', ' ', 'a', 'a\0', 'a/b', 'é', 'e\u0301', '7', '07', '__proto__', '$reql_type$', '$realmgate_'];
    const long = [126, 127, 128, 499].flatMap((n) =>
      ['x', '龙', '🐉'].flatMap((c) => [c.repeat(n), `${c.repeat(n)}!`]),
    );
    const ids = [...new Set([...short, ...long])];
    await put(store, ...ids.map((id) => ({ id })));
    const docs = ids.map((id, n) => ({ id, n }));
    assert.deepEqual(await Promise.all(docs.map(({ id, n }) => store.patch(TABLE, id, { n }))), docs);
    assert.deepEqual(await Promise.all(ids.map((id) => store.get(TABLE, id))), docs);
    assert.deepEqual(sorted(await store.list(TABLE)), sorted(docs));
    assert.ok(
      (
        await store.remove(
          TABLE,
          ids.map((id) => ({ id })),
        )
      ).every(Boolean),
    );
  },

  async 'gives back any JSON as it was written'(store) {
    const values: Json[] = [
      [null, [], {}, '', 0.1, 1e300, 5e-324, Number.MAX_SAFE_INTEGER],
      { $reql_type$: 'LITERAL', value: 1 },
      { $reql_type$: 'TIME', epoch_time: 1.23456, timezone: 'Z' },
      { $realmgate_json: '1' },
      JSON.parse('{"__proto__":{"admin":true},"":1,"a\\u0000b":2,"a.b":3}') as Json,
      'a\0b\u2028"\\',
      '🐉'.slice(0, 1),
      nested(100),
      times(100_001, () => 0),
    ];
    for (const value of values) {
      const doc = { id: 'a', value, ['__proto__']: value };
      await put(store, doc);
      assert.deepEqual(await store.get(TABLE, 'a'), doc);
      await store.patch(TABLE, 'a', { copy: value });
      assert.deepEqual(await store.list(TABLE), [{ ...doc, copy: value }]);
    }
  },

  async 'shares no object with its callers'(store) {
    const doc = { id: 'a', bag: ['sword'] };
    const writing = put(store, doc);
    doc.bag.push('changed');
    await writing;
    for (const given of [await store.get(TABLE, 'a'), await store.patch(TABLE, 'a', {}), ...(await store.list(TABLE))])
      if (Array.isArray(given?.bag)) given.bag.push('changed');
    await watching(store, async (next) => {
      const change = await next();
      if (change.type === 'reset') for (const given of change.docs) given.bag = 'changed';
    });
    assert.deepEqual(await store.get(TABLE, 'a'), { id: 'a', bag: ['sword'] });
  },

  async 'refuses a batch with a document that is not JSON, and no other batch'(store) {
    const refused = assert.rejects(put(store, { id: 'a' }, { id: 'b', gold: NaN }), { code: 'invalid' });
    await Promise.all([refused, put(store, { id: 'c' })]);
    assert.deepEqual(await store.list(TABLE), [{ id: 'c' }]);
  },

  async 'commits writes and removals in several tables together'(store) {
    await put(store, { id: 'a', n: 1, old: true }, { id: 'b', n: 1 });
    const long = '龙'.repeat(500);
    const isDone = await store.commit([
      { table: TABLE, doc: { id: 'a', n: 2 }, expect: { n: 1 } },
      { table: TABLE, id: 'b', remove: true, expect: { n: 1 } },
      { table: TABLE, id: 'never there', remove: true },
      { table: TABLE, id: 'still not there', remove: true, expect: 'absent' },
      { table: OTHER, doc: { id: 'a', odd: { $reql_type$: 'LITERAL' } }, expect: 'absent' },
      { table: OTHER, doc: { id: long } },
    ]);
    assert.equal(isDone, true);
    assert.deepEqual(await store.list(TABLE), [{ id: 'a', n: 2 }]);
    assert.deepEqual(sorted(await store.list(OTHER)), [{ id: 'a', odd: { $reql_type$: 'LITERAL' } }, { id: long }]);
    assert.equal(await store.commit([]), true);
    assert.equal(await store.commit([{ table: TABLE, id: 'never there', remove: true }]), true);
  },

  async 'commits nothing if one document is not as expected'(store) {
    const docs: Doc[] = [{ id: 'a', n: 1 }, { id: 'b', n: 1 }, { id: 'c' }];
    await put(store, ...docs);
    const unmet: CommitWrite[] = [
      { table: TABLE, doc: { id: 'b' }, expect: { n: 0 } },
      { table: TABLE, doc: { id: 'b' }, expect: 'absent' },
      { table: TABLE, doc: { id: 'missing' }, expect: {} },
      { table: TABLE, id: 'b', remove: true, expect: { n: 0 } },
      { table: TABLE, id: 'missing', remove: true, expect: { n: null } },
    ];
    for (const write of unmet) {
      const isDone = await store.commit([
        { table: TABLE, doc: { id: 'a', n: 2 }, expect: { n: 1 } },
        { table: OTHER, doc: { id: 'new' } },
        write,
        { table: TABLE, id: 'c', remove: true },
      ]);
      assert.deepEqual([isDone, await store.commit([write])], [false, false]);
    }
    assert.deepEqual([sorted(await store.list(TABLE)), await store.list(OTHER)], [docs, []]);
  },

  async 'refuses a whole commit that names a document twice, or holds one that is not JSON'(store) {
    const first = { table: TABLE, doc: { id: 'a' } };
    await assert.rejects(store.commit([first, { table: TABLE, id: 'a', remove: true }]), { code: 'invalid' });
    await assert.rejects(store.commit([first, { table: TABLE, doc: { id: 'b', gold: NaN } }]), { code: 'invalid' });
    assert.deepEqual(await store.list(TABLE), []);
  },

  async 'lets exactly one of many rival commits through'(store) {
    const rivals = times(10, (n) => {
      const writes = [TABLE, OTHER].map((table): CommitWrite => ({ table, doc: { id: 'a', n }, expect: 'absent' }));
      return store.commit(n % 2 ? writes : writes.reverse());
    });
    const results = await Promise.all(rivals);
    assert.equal(results.filter(Boolean).length, 1);
    for (const table of [TABLE, OTHER])
      assert.deepEqual(await store.list(table), [{ id: 'a', n: results.indexOf(true) }]);
  },

  async 'applies commits and other writes to one document in the order of the calls'(store) {
    const step = (n: number) =>
      store.commit([
        { table: TABLE, doc: { id: 'a', n }, expect: { n: n - 1 } },
        { table: OTHER, doc: { id: String(n) } },
      ]);
    const results = await Promise.all([
      put(store, { id: 'a', n: 0 }),
      step(1),
      step(2),
      store.patch(TABLE, 'a', { n: 3 }, { n: 2 }),
      step(4),
      store.remove(TABLE, [{ id: 'a', expect: { n: 4 } }]),
    ]);
    assert.deepEqual(results, [[true], true, true, { id: 'a', n: 3 }, true, [true]]);
  },

  async 'feeds a watcher what a commit changed, and nothing of one that failed'(store) {
    await put(store, { id: 'a', n: 1 });
    await watching(store, async (next) => {
      await next();
      const unmet = { table: OTHER, doc: { id: 'x' }, expect: { n: 1 } };
      await store.commit([{ table: TABLE, doc: { id: 'a', n: 2 } }, { table: TABLE, doc: { id: 'b' } }, unmet]);
      await store.commit([
        { table: TABLE, doc: { id: 'b', n: 3 } },
        { table: OTHER, doc: { id: 'x', n: 1 } },
      ]);
      assert.deepEqual(await next(), { type: 'put', doc: { id: 'b', n: 3 } });
      await store.commit([{ table: TABLE, id: 'a', remove: true }, unmet]);
      assert.deepEqual(await next(), { type: 'remove', id: 'a' });
    });
  },

  async 'gives ranges in the order of code points, however long or odd the ids'(store) {
    const stems = ['', '$', '$realmgate_', 'a', 'a\0', 'a/', 'b', '\uffff', '🐉', '\u{10ffff}'];
    stems.push('a'.repeat(126), '龙'.repeat(42), 'a'.repeat(400));
    const ids = [...new Set(stems.flatMap((stem) => ['', '0', 'z', '龙'].map((end) => stem + end)))];
    await put(store, ...ids.map((id) => ({ id })));
    await store.put(OTHER, [{ doc: { id: 'a1' } }]);
    const compare = (a: string, b: string) => Buffer.from(a).compare(Buffer.from(b));
    ids.sort(compare);
    const ranges: Range[] = [{}, { limit: 0 }, { prefix: 'none' }];
    for (const stem of stems) ranges.push({ prefix: stem }, { after: stem, limit: 3 }, { prefix: 'a', after: stem });
    for (const range of ranges) {
      const { prefix = '', after, limit } = range;
      const wanted = ids.filter((id) => id.startsWith(prefix) && (after === undefined || compare(id, after) > 0));
      assert.deepEqual(
        await store.range(TABLE, range),
        wanted.slice(0, limit).map((id) => ({ id })),
      );
    }
  },

  async 'pages through a range that follows the writes'(store) {
    assert.deepEqual(await store.range(TABLE), []);
    const docs = times(300, (n) => ({ id: `k${1000 + n}${n % 3 ? '' : '.'.repeat(200)}`, n }));
    await put(store, { id: 'j' }, { id: 'k0' }, { id: 'l' }, ...docs.toReversed());
    await store.remove(TABLE, [{ id: 'k0' }]);
    const pages: Doc[][] = [];
    do pages.push(await store.range(TABLE, { prefix: 'k', after: pages.at(-1)?.at(-1)?.id, limit: 130 }));
    while (pages.at(-1)?.length);
    assert.deepEqual(pages, [docs.slice(0, 130), docs.slice(130, 260), docs.slice(260), []]);
  },

  async 'feeds a watcher the whole table and then each change'(store) {
    await put(store, { id: 'a' });
    await watching(store, async (next) => {
      assert.deepEqual(await next(), { type: 'reset', docs: [{ id: 'a' }] });
      const id = '龙'.repeat(500);
      await put(store, { id });
      assert.deepEqual(await next(), { type: 'put', doc: { id } });
      await store.put(TABLE, [{ doc: { id, refused: true }, expect: 'absent' }]);
      await store.patch(TABLE, id, { n: 1 });
      assert.deepEqual(await next(), { type: 'put', doc: { id, n: 1 } });
      await store.remove(TABLE, [{ id }]);
      assert.deepEqual(await next(), { type: 'remove', id });
    });
  },

  async 'feeds a watcher each of several overlapping writes'(store) {
    await watching(store, async (next) => {
      await next();
      await Promise.all([
        put(store, { id: 'a' }),
        store.patch(TABLE, 'a', { n: 1 }),
        store.remove(TABLE, [{ id: 'a' }]),
      ]);
      assert.deepEqual(await next(), { type: 'put', doc: { id: 'a' } });
      assert.deepEqual(await next(), { type: 'put', doc: { id: 'a', n: 1 } });
      assert.deepEqual(await next(), { type: 'remove', id: 'a' });
    });
  },

  async 'misses no write that is made while a watch starts'(store) {
    const writing = (async () => {
      for (let n = 0; n < 20; n++) await put(store, { id: String(n) });
    })();
    await watching(store, async (next) => {
      const first = await next();
      assert.equal(first.type, 'reset');
      const seen = new Set(first.docs.map(({ id }) => id));
      while (seen.size < 20) {
        const change = await next();
        assert.equal(change.type, 'put');
        seen.add(change.doc.id);
      }
    });
    await writing;
  },

  async 'tells a watcher nothing once it has stopped'(store) {
    const heard: Change[] = [];
    store.watch(TABLE, (change) => heard.push(change))();
    await watching(store, async (next) => {
      await next();
      await put(store, { id: 'a' });
      await next();
    });
    assert.deepEqual(heard, []);
  },
};

/** What every store must do, as cases for any test runner. */
export const storeSuite: StoreCase[] = Object.entries(CASES).map(([name, run]) => ({ name, run }));
