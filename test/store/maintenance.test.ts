import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { r } from 'rethinkdb-ts';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { exportStore, importStore, migrateStore, PLAYERS_TABLE, SERVERS_TABLE } from '../../src/store/index.js';
import { rethinkdb, startRethinkDb } from '../support/rethinkdb.js';
import { scratch } from '../support/scratch.js';
import { holder, started } from './support.js';

const HEADER = '{"realmgate_export":1,"schema":1}';
const row = (doc, table = PLAYERS_TABLE) => JSON.stringify({ table, doc });
const newPath = (name) => join(scratch(), name);

function fileOf(contents) {
  const path = newPath('backup.jsonl');
  writeFileSync(path, contents);
  return path;
}
const exportOf = (...rows) => fileOf([HEADER, ...rows, `{"end":${rows.length}}`, ''].join('\n'));

async function exported(config) {
  const path = newPath('out.jsonl');
  await exportStore(config, path);
  return readFileSync(path, 'utf8')
    .trimEnd()
    .split('\n')
    .slice(1, -1)
    .map((line) => JSON.parse(line).doc);
}

const awkward = [
  { id: '龙'.repeat(500), bag: { $reql_type$: 'x' } },
  { id: 'a', ['__proto__']: { admin: true }, text: '\u2028\n\0\ud83d' },
  ...Array.from({ length: 1200 }, (_, n) => ({ id: `p${n}`, filler: '龙'.repeat(50) })),
];
const byId = (docs) => docs.toSorted((a, b) => (a.id < b.id ? -1 : 1));

test('exports a store that another process is writing to, into a private file', async () => {
  const data = scratch();
  const writer = await holder(data, { size: 5000 });
  await expect.poll(() => writer.lines.length).toBeGreaterThan(20);
  const acknowledged = writer.lines.length;
  const folder = scratch();
  expect(await exportStore({ data }, join(folder, 'backup'))).toBeGreaterThanOrEqual(acknowledged);
  expect(readdirSync(folder)).toEqual(['backup']);
  expect(statSync(join(folder, 'backup')).mode & 0o777).toBe(0o600);
  const soFar = writer.lines.length;
  await expect.poll(() => writer.lines.length).toBeGreaterThan(soFar + 20);
});

test('gives back in an export what was imported', async () => {
  const data = newPath('data');
  expect(await importStore({ data }, exportOf(...awkward.map((doc) => row(doc))))).toEqual({
    written: 1202,
    unchanged: 0,
  });
  expect(byId(await exported({ data }))).toEqual(byId(awkward));
});

test('exports nothing over a file, from a store that is not there, or to a folder that is not', async () => {
  const data = scratch();
  const path = fileOf('precious');
  await expect(exportStore({ data }, path)).rejects.toThrow('--overwrite');
  await expect(exportStore({ data }, path, { overwrite: true })).rejects.toThrow('store.mdb cannot be opened');
  await expect(exportStore({ data, store: 'memory' }, path, { overwrite: true })).rejects.toThrow('keeps nothing');
  expect([readFileSync(path, 'utf8'), readdirSync(data)]).toEqual(['precious', []]);
  await migrateStore({ data });
  await expect(exportStore({ data }, join(data, 'no', 'file'))).rejects.toThrow('cannot be written');
  expect(await exportStore({ data }, path, { overwrite: true })).toBe(0);
});

test('replaces a document that differs only when told to, and can be run twice', async () => {
  const data = scratch();
  await importStore({ data }, exportOf(row({ id: 'a', gold: 9 }), row({ id: 'b' })));
  const older = exportOf(row({ id: 'new' }), row({ id: 'a', gold: 1 }));
  await expect(importStore({ data }, older)).rejects.toThrow('other contents for "a" in realmgate_players');
  expect(await exported({ data })).toEqual([{ id: 'a', gold: 9 }, { id: 'b' }]);
  await importStore({ data }, older, { overwrite: true });
  expect(await exported({ data })).toEqual([{ id: 'a', gold: 1 }, { id: 'b' }, { id: 'new' }]);
  expect(await importStore({ data }, older)).toEqual({ written: 0, unchanged: 2 });
});

test('does not write to the embedded store of a running server', async () => {
  const data = scratch();
  await started({ data });
  await expect(importStore({ data }, exportOf())).rejects.toThrow('in use');
  await expect(migrateStore({ data })).rejects.toThrow('in use');
  expect(await exported({ data })).toEqual([]);
});

test('reads a file with a byte order mark, CRLF and blank lines', async () => {
  const path = fileOf(`\ufeff${HEADER}\r\n\r\n  ${row({ id: 'a' })}\r\n{ "end": 1 }`);
  expect(await importStore({ data: scratch() }, path)).toEqual({ written: 1, unchanged: 0 });
});

const good = `${HEADER}\n${row({ id: 'a' })}\n`;
test.each(
  [
    ['', 'cut short'],
    [good, 'cut short'],
    [`${good}{"table":"serv`, 'line 3: This is not JSON'],
    [`${good}{"end":2}`, 'has 1 documents'],
    [`${good}{"end":1}\n${good}`, 'line 4: There is more'],
    [`${good}${row({ id: 'a' })}\n{"end":2}`, 'twice'],
    [`${good}${row({ id: 7 })}\n{"end":2}`, 'line 3: A document'],
    [`${good}${row(null)}\n{"end":2}`, 'line 3: Expected'],
    [`${good}${row({ id: 'b' }, 'users')}\n{"end":2}`, 'no table "users"'],
    [`${good.replace('"schema":1', '"schema":99')}{"end":1}`, 'newer'],
    ['channels: []', 'realmgate export'],
    [Buffer.from(`${good}\xb6`, 'latin1'), 'utf-8'],
    [Buffer.from(`\ufeff${good}{"end":3}`, 'utf16le'), 'counts 3'],
    [Buffer.alloc(40 * 2 ** 20, 'x'), 'longer than any document'],
  ].map(([contents, reason]) => [reason, () => contents]),
)('touches nothing for a bad file: %s', async (reason, contents) => {
  const data = newPath('data');
  await expect(importStore({ data }, fileOf(contents()))).rejects.toThrow(reason);
  expect(existsSync(data)).toBe(false);
});

describe.skipIf(!rethinkdb)('with RethinkDB', () => {
  let server;
  beforeAll(async () => {
    server = await startRethinkDb();
  });
  afterAll(() => server?.stop());

  test('exports a ConnectServer database without changing it, but not one that is missing', async () => {
    const config = { data: scratch(), store: server.url('legacy') };
    await expect(exported(config)).rejects.toThrow('does not exist');
    await server.run(r.dbCreate('legacy'));
    await server.run(r.db('legacy').tableCreate(SERVERS_TABLE));
    await server.run(r.db('legacy').table(SERVERS_TABLE).insert({ id: 'a', parent: null }));
    expect(await exported(config)).toEqual([{ id: 'a', parent: null }]);
    expect(await server.run(r.db('legacy').tableList())).toEqual([SERVERS_TABLE]);
  });
});
