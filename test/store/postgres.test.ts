// What is particular to PostgreSQL, on the run's one server. postgres-outages.test.ts has a server of its own.
import { join } from 'node:path';
import { inspect } from 'node:util';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { MIGRATIONS } from '../../migrations/index.js';
import { exportStore, META_TABLE, migrate, PLAYERS_TABLE, VALUES_TABLE as TABLE } from '../../src/store/index.js';
import { PostgresStore } from '../../src/store/postgres/postgres-store.js';
import { Session } from '../../src/store/postgres/session.js';
import { TABLES } from '../../src/store/schema.js';
import { Bag, startGame } from '../players/support.js';
import { manual } from '../support/manual.js';
import { connectTo, newSchema, postgres, sql } from '../support/postgres.js';
import { scratch } from '../support/scratch.js';
import { emptyStoreOn } from '../support/shared-store.js';
import { begin, network, open, patiently, put, watch, withParts } from './postgres-support.js';
import { instance, started } from './support.js';

const unavailable = { code: 'unavailable' };
const times = (length, make) => Array.from({ length }, (_, n) => make(n));
const idsOf = (docs) => docs.map(({ id }) => id);

/** The SQLSTATE of each statement that the server refuses from now on. */
function refusals() {
  const states = [];
  const { run } = Session.prototype;
  const spy = vi.spyOn(Session.prototype, 'run').mockImplementation(function (...args) {
    const answer = run.apply(this, args);
    answer.catch(({ sqlState }) => states.push(sqlState));
    return answer;
  });
  onTestFinished(() => spy.mockRestore());
  return states;
}

describe.skipIf(!postgres)('PostgreSQL', () => {
  let url;
  beforeEach(async () => void (url = await emptyStoreOn('postgres')));

  const waitsForLock = async (blocker) =>
    (await sql(url, 'select from pg_stat_activity where $1 = any(pg_blocking_pids(pid))', [blocker.processID])).length;

  async function newDatabase(options) {
    const name = newSchema();
    await sql(url, `create database ${name} template template0 ${options}`);
    return withParts(url, { pathname: name });
  }

  describe('at a start', () => {
    test('many processes make an empty schema at once, and none of them meets an error', async () => {
      const stores = await Promise.all(times(8, () => PostgresStore.open(url, { timing: { silence: 50_000 } })));
      onTestFinished(() => Promise.all(stores.map((store) => store.close())));
      const refused = refusals();
      await Promise.all(stores.map((store) => store.createTables(TABLES).then(() => watch(store))));
      expect(refused).toEqual([]);
      await Promise.all(stores.map((store) => migrate(store)));
      expect(await sql(url, `select doc from ${META_TABLE}`)).toEqual([
        { doc: { id: 'schema', version: MIGRATIONS.length } },
      ]);
    });

    test('many processes upgrade a schema at once, which can be exported before that', async () => {
      const stores = await Promise.all(times(4, () => PostgresStore.open(url, { timing: { silence: 50_000 } })));
      onTestFinished(() => Promise.all(stores.map((store) => store.close())));
      const path = join(scratch(), 'backup.jsonl');
      await expect(exportStore({ store: url }, path)).rejects.toThrow('has no table');
      await migrate(stores[0], MIGRATIONS.slice(0, 1));
      await put(stores[0], { id: 'a' });
      expect(await exportStore({ store: url }, path)).toBe(1);
      await Promise.all(stores.map((store) => migrate(store)));
      expect((await Promise.all(TABLES.map((table) => stores[1].list(table)))).flat()).toEqual([
        { id: 'schema', version: MIGRATIONS.length },
        { id: 'a' },
      ]);
    });

    test("the manual's user is enough, and nothing is put where other users can read it", async () => {
      const pages = manual('guides/storage', 'reference/store');
      const [setUp, query] = Array.from(pages.matchAll(/```sql\n(.*?)```/gs), ([, text]) => text.trim());
      for (const line of setUp.split('\n')) await sql(url, line);
      const admin = withParts(url, { pathname: 'realmgate', search: '' });
      await started({ store: withParts(admin, { username: 'realmgate', password: 'choose one' }), data: scratch() });
      expect(await sql(admin, query)).toEqual([]);
      await sql(url, "create user stranger password 'pw'");
      const stranger = withParts(admin, { username: 'stranger', password: 'pw' });
      await expect(sql(stranger, `table realmgate.${META_TABLE}`)).rejects.toThrow('permission denied');
      await expect(started({ store: stranger, data: scratch() })).rejects.toMatchObject({
        code: 'config',
        message: expect.stringContaining('permission denied'),
      });
      await sql(admin, 'create schema own authorization stranger');
      expect(await put(await open(`${stranger}?schema=own`), { id: 'a' })).toEqual([true]);
    });

    test.each([
      [{ username: 'nobody', password: 'hunter2' }, 'password authentication failed'],
      [{ username: 'nobody' }, 'asks for a password'],
      [{ password: 'hunter2', pathname: 'missing' }, 'does not exist. Make it with "createdb"'],
      [{ password: 'hunter2', search: 'sslmode=require' }, 'does not support SSL'],
      [{ password: 'hunter2', search: 'sslrootcert=/missing.pem' }, '"sslrootcert" cannot be read'],
    ])('%j fails it with the reason, and without the password', async (parts, reason) => {
      const gate = instance({ store: withParts(url, parts), data: scratch() });
      const error = await gate.runtime.start().catch((error) => error);
      expect(error).toMatchObject({ code: 'config', message: expect.stringContaining(reason) });
      expect(inspect(error, { depth: 9, showHidden: true }) + gate.logged).not.toContain('hunter2');
    });

    test('a database whose encoding would lose names is refused', async () => {
      await expect(open(await newDatabase("encoding 'LATIN1'"))).rejects.toThrow('encoding is LATIN1');
    });
  });

  describe('rows', () => {
    test('are plain jsonb, and text that jsonb refuses or that looks like its escape comes back whole', async () => {
      const store = await open(url);
      const texts = [
        '\0',
        '\x01',
        '\x010000',
        '\\u0000',
        '\\\0',
        '\\u00010000',
        '\x01d83d',
        "'); --$$",
        '{"a",NULL}\\',
      ];
      const docs = texts.map((text) => ({ id: text, [text]: [text, '\ud83d', '\udc09\ud83d'], text }));
      await put(store, { id: 'plain', name: '龙🐉' }, ...docs);
      for (const doc of docs) {
        expect(await store.patch(TABLE, doc.id, {}, { text: doc.text })).toEqual(doc);
        expect(await store.patch(TABLE, doc.id, {}, { text: `${doc.text}\0` })).toBeUndefined();
      }
      expect(await sql(url, `select doc ->> 'name' as name from ${TABLE} where doc ? 'name'`)).toEqual([
        { name: '龙🐉' },
      ]);
    });

    test.each(["locale_provider icu icu_locale 'en'", "encoding 'SQL_ASCII'"])(
      'are in the order of code points in a database with %s',
      async (options) => {
        const store = await open(await newDatabase(options));
        const ids = [
          '\0',
          '\x01',
          '\x02',
          'B',
          'Z',
          '_',
          'a b',
          'a-c',
          'ab',
          'é',
          '\ud7ff',
          '\ue000',
          '🐉'.repeat(600),
        ];
        await put(store, ...ids.toReversed().map((id) => ({ id })));
        for (const [index, after] of ids.entries()) {
          expect(idsOf(await store.range(TABLE, { after, limit: 1 }))).toEqual(ids.slice(index + 1, index + 2));
          expect(idsOf(await store.range(TABLE, { prefix: after }))).toEqual([after]);
        }
      },
    );

    test('have ids that are too long for an index, and page in order where those begin alike', async () => {
      const store = await open(url);
      // Characters that do not compress.
      const stem = String.fromCodePoint(...times(700, (n) => 0x20000 + ((n * n * 7919) % 40_000)));
      const ids = [stem.slice(0, 1024), ...times(12, (n) => stem + (10 + n))];
      await put(store, { id: 'a' }, { id: '\u{10ffff}' }, ...ids.map((id) => ({ id })));
      const seen = [];
      for (let page; (page = await store.range(TABLE, { prefix: ids[0], after: seen.at(-1), limit: 5 })).length;)
        seen.push(...idsOf(page));
      expect(seen).toEqual(ids);
      expect(idsOf(await store.range(TABLE, { prefix: `${stem}2` }))).toEqual(ids.slice(-2));
    });

    test('can be patched up to the limit, though the server writes them with spaces', async () => {
      const store = await open(url);
      await put(store, { id: 'a', zeros: times(50_000, () => 0), text: 'x'.repeat(4 * 2 ** 20 - 110_000) });
      expect((await store.patch(TABLE, 'a', { n: 1 })).n).toBe(1);
    });

    test('written by hand must carry their own id', async () => {
      await open(url);
      for (const doc of ['{}', '[]', '{"id":"b"}', '{"id":7}'])
        await expect(sql(url, `insert into ${TABLE} values ('7', $1)`, [doc])).rejects.toThrow('doc_has_the_id');
    });

    test("that break an operator's constraint fail alone, and the error quotes no data", async () => {
      const store = await open(url);
      await sql(url, `alter table ${TABLE} add constraint no_odd_rows check (not doc ? 'odd')`);
      const [bad, good] = await Promise.allSettled([put(store, { id: 'a', odd: 'private' }), put(store, { id: 'b' })]);
      expect(bad.reason).toMatchObject({ code: 'invalid', message: expect.stringContaining('no_odd_rows') });
      expect([good.value, bad.reason.message.includes('private')]).toEqual([[true], false]);
    });

    test('are synced to disk even where the database is set not to wait for that', async () => {
      const lax = await newDatabase('');
      await sql(url, `alter database ${new URL(lax).pathname.slice(1)} set synchronous_commit = off`);
      const store = await open(lax);
      await sql(lax, `alter table ${TABLE} add synced text default current_setting('synchronous_commit')`);
      await put(store, { id: 'a' });
      expect(await sql(lax, `select synced from ${TABLE}`)).toEqual([{ synced: 'on' }]);
    });
  });

  describe('a watcher', () => {
    test('hears of a document and an id that are far larger than a notification, which holds no data', async () => {
      const [store, other, listener] = [await open(url), await open(url), await connectTo(url)];
      onTestFinished(() => listener.end());
      const payloads = [];
      await listener.on('notification', ({ payload }) => payloads.push(payload)).query(`listen ${url.split('=')[1]}`);
      const changes = await watch(store);
      const doc = { id: '\0'.repeat(3072), text: 'secret'.repeat(50_000) };
      await put(other, doc);
      await expect.poll(() => changes.at(-1)).toEqual({ type: 'put', doc });
      await other.put(PLAYERS_TABLE, [{ doc: { id: 'not watched' } }]);
      await other.remove(TABLE, [doc]);
      await expect.poll(() => changes.at(-1)).toEqual({ type: 'remove', id: doc.id });
      await expect.poll(() => payloads.map((payload) => payload.split(' ')[0])).toEqual([TABLE, TABLE]);
      expect(payloads.join()).not.toContain('secret');
    });

    test('gets the whole table after a gap in which notifications were lost', async () => {
      const [line, other] = [await network(url), await open(url)];
      await put(other, { id: 'a' }, { id: 'b' });
      const changes = await watch(await open(line.url));
      line.goDown();
      await other.commit([
        { table: TABLE, id: 'a', remove: true },
        { table: TABLE, doc: { id: 'c' } },
      ]);
      line.comeBack();
      await expect.poll(() => changes.at(-1)).toEqual({ type: 'reset', docs: [{ id: 'b' }, { id: 'c' }] });
      await put(other, { id: 'd' });
      await expect.poll(() => changes.at(-1)).toEqual({ type: 'put', doc: { id: 'd' } });
    });

    test('never goes back while another process writes without a pause', async () => {
      const [store, other] = [await open(url), await open(url)];
      const writing = (async () => {
        for (let n = 1; n <= 100; n++) await put(other, { id: 'a', n });
      })();
      const changes = await watch(store);
      const heard = () => changes.flatMap(({ doc, docs }) => docs ?? doc).map(({ n }) => n);
      await writing;
      await expect.poll(() => heard().at(-1)).toBe(100);
      expect(heard()).toEqual([...new Set(heard())].sort((a, b) => a - b));
    });

    test('follows edits by hand, a truncation, and a table that is dropped and made again', async () => {
      const store = await open(url);
      const changes = await watch(store);
      async function expectAfter(statement, ...expected) {
        changes.length = 0;
        await sql(url, statement);
        await expect.poll(() => changes).toEqual(expected);
      }
      await expectAfter(`insert into ${TABLE} values ('a', '{"id":"a"}')`, { type: 'put', doc: { id: 'a' } });
      const renamed = [
        { type: 'remove', id: 'a' },
        { type: 'put', doc: { id: 'b' } },
      ];
      await expectAfter(`update ${TABLE} set id = 'b', doc = '{"id":"b"}'`, ...renamed);
      await expectAfter(`truncate ${TABLE}`, { type: 'reset', docs: [] });
      await expectAfter(`drop table ${TABLE}`);
      await migrate(await open(url));
      await expect.poll(() => changes).toEqual([{ type: 'reset', docs: [] }]);
      await expectAfter(`insert into ${TABLE} values ('c', '{"id":"c"}')`, { type: 'put', doc: { id: 'c' } });
    });
  });

  describe('rival writers', () => {
    test.each(['read committed', 'serializable'])('have one winner in each race, at the level %s', async (level) => {
      const user = newSchema();
      await sql(
        url,
        `create user ${user} superuser password 'pw'; alter user ${user} set default_transaction_isolation = '${level}'`,
      );
      const stores = await Promise.all(times(3, () => open(withParts(url, { username: user, password: 'pw' }))));
      await put(stores[0], { id: 'lease', epoch: 0 });
      for (let epoch = 0; epoch < 15; epoch++) {
        const taken = await Promise.all(
          stores.map((store) => store.patch(TABLE, 'lease', { epoch: epoch + 1 }, { epoch })),
        );
        // Each makes its own document only if the others' are absent, and no row is there to be locked.
        const made = await Promise.all(
          stores.map((store, own) =>
            store.commit(
              times(3, (n) => `${epoch}/${n}`).map((id, n) => ({
                table: TABLE,
                expect: 'absent',
                ...(n === own ? { doc: { id } } : { id, remove: true }),
              })),
            ),
          ),
        );
        expect([taken, made].map((results) => results.filter(Boolean).length)).toEqual([1, 1]);
      }
    });

    test('do not deadlock, in whatever order they name their documents', async () => {
      const stores = await Promise.all(times(2, () => open(url)));
      const refused = refusals();
      for (let round = 0; round < 20; round++) {
        // Even rounds insert, and odd ones update.
        const writes = (by) =>
          times(60, (n) => ({ table: n % 2 ? TABLE : PLAYERS_TABLE, doc: { id: `${round >> 1}/${n}`, by, round } }));
        await Promise.all([stores[0].commit(writes(0)), stores[1].commit(writes(1).reverse())]);
        const docs = await Promise.all(
          [TABLE, PLAYERS_TABLE].map((table) => stores[0].range(table, { prefix: `${round >> 1}/` })),
        );
        expect(new Set(docs.flat().map(({ by }) => by)).size).toBe(1);
      }
      expect(refused).not.toContain('40P01');
    });

    test("a commit that deadlocks with an operator's transaction is sent again", async () => {
      const store = await open(url);
      await put(store, { id: 'a' }, { id: 'b' });
      const lock = (id) => `select from ${TABLE} where id = '${id}' for update`;
      const operator = await begin(url, `set deadlock_timeout = '1min'; ${lock('b')}`);
      const refused = refusals();
      const commit = store.commit(['a', 'b'].map((id) => ({ table: TABLE, doc: { id, n: 1 } })));
      await expect.poll(() => waitsForLock(operator)).toBe(1);
      await operator.query(`${lock('a')}; commit`);
      expect([await commit, refused[0]]).toEqual([true, '40P01']);
    });

    test('a row that an operator keeps locked fails its own write and no other', async () => {
      const store = await open(url, { lock: 300 });
      await put(store, { id: 'a' });
      await begin(url, `select from ${TABLE} for update`);
      const [locked, free] = await Promise.allSettled([put(store, { id: 'a', n: 1 }), put(store, { id: 'b' })]);
      expect(locked.reason).toMatchObject({ ...unavailable, message: expect.stringContaining('lock timeout') });
      expect([free.value, store.problem]).toEqual([[true], undefined]);
    });

    test('a query that hangs ends at its deadline', async () => {
      const store = await open(url, { query: 1000 });
      const operator = await begin(url, `lock table ${TABLE}`);
      await expect(store.get(TABLE, 'a')).rejects.toMatchObject({
        ...unavailable,
        message: expect.stringContaining('within 1 s'),
      });
      await operator.query('commit');
      expect(await patiently(() => put(store, { id: 'a' }))).toEqual([true]);
    });

    test('a snapshot lacks the whole of a commit that is made between two of its tables', async () => {
      const store = await open(url);
      const write = (n) => store.commit([TABLE, PLAYERS_TABLE].map((table) => ({ table, doc: { id: 'a', n } })));
      await write(0);
      const seen = [];
      await store.withSnapshot(async (scan) => {
        for (const table of [TABLE, PLAYERS_TABLE]) for await (const { n } of scan(table)) await write(seen.push(n));
      });
      expect(seen).toEqual([0, 0]);
    });
  });

  describe('a write without an answer', () => {
    test.each([
      ['a put', (store) => put(store, { id: 'a', word: 'newer' }), [{ id: 'a', word: 'newer' }]],
      ['a removal that finds nothing', (store) => store.remove(TABLE, [{ id: 'a' }]), []],
    ])('never lands on top of %s that came later', async (_, later, expected) => {
      const line = await network(url);
      const store = await open(line.url);
      const held = line.intercept('older');
      const older = put(store, { id: 'a', word: 'older' }).catch((error) => error);
      (await held).cut();
      expect(await older).toMatchObject(unavailable);
      await patiently(() => later(store));
      expect(await (await held).deliver()).toContain('overtaken');
      expect(await store.list(TABLE)).toEqual(expected);
    });

    test.each([true, false])('makes a trade count once when it is repeated (landed: %s)', async (hasLanded) => {
      const line = await network(url);
      const gate = await startGame(undefined, { store: line.url, data: scratch() });
      for (const id of ['ann', 'bob']) await gate.join(id);
      const pay = (ann, bob) => void ((ann.get(Bag).gold -= 4242), (bob.get(Bag).gold += 4242));
      const trade = () => gate.players.transact(['ann', 'bob'], pay, { key: 'deal' });
      const held = line.intercept('-4242');
      const first = trade().catch((error) => error);
      if (hasLanded) await (await held).deliver();
      (await held).cut();
      expect(await first).toMatchObject(unavailable);
      await patiently(trade);
      if (!hasLanded) await (await held).deliver();
      const stored = await sql(
        url,
        `select doc #> '{features,bag,data,gold}' as gold from ${PLAYERS_TABLE} order by id`,
      );
      expect(stored).toEqual([{ gold: -4242 }, { gold: 4242 }]);
      expect(gate.players.find('bob').get(Bag).gold).toBe(4242);
    });
  });
});
