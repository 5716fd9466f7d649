// What an operator does to a store from outside a running process.
import { existsSync, statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { MIGRATIONS } from '../../migrations/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import type { BuiltInStore, Scan } from './built-in-store.js';
import { holdFolder, openForExport, openStore } from './drivers.js';
import { readExport, writeExport, type ExportRow } from './export-file.js';
import { restorable } from './restorable.js';
import { whenAvailable } from './retry.js';
import { isMissingTable, migrate, SCHEMA_ID, TABLES, versionOf } from './schema.js';
import type { StoreConfig } from './settings.js';
import type { Store } from './store.js';
import { ADMIN_TOKEN_ID, META_TABLE } from './tables.js';

/** How long to wait for tables that another process is making. */
const STORE_WAIT_MS = 30_000;
const ROWS_AT_ONCE = 500;

const migrateWhenAvailable = (store: Store) => whenAvailable(() => migrate(store), AbortSignal.timeout(STORE_WAIT_MS));

/** What a backup has of a row. An import applies it too, since a file from version 0.1.0 has every row as it was. */
function backedUp({ table, doc }: ExportRow): ExportRow | undefined {
  const kept = table === META_TABLE && doc.id === SCHEMA_ID ? undefined : restorable(table, doc);
  return kept && { table, doc: kept };
}

/** Brings the configured store's schema up to date, and says between which versions. */
export const migrateStore = (config: StoreConfig): Promise<{ from: number; to: number }> =>
  withStore(config, migrateWhenAvailable);

/** Writes the service's data to a file, and counts the documents. It changes nothing, and the store may be in use. */
export async function exportStore(config: StoreConfig, path: string, { overwrite = false } = {}): Promise<number> {
  const existing = statSync(path, { throwIfNoEntry: false });
  if (existing && !existing.isFile()) throw new RealmgateError('invalid', `${path} is not a plain file.`);
  if (existing && !overwrite) throw new RealmgateError('conflict', `${path} exists. Add --overwrite to replace it.`);
  const store = await openForExport(urlOf(config), config.data);
  try {
    const version = await versionOf(store);
    // A ConnectServer database that was never migrated has the rows of version 1, in fewer tables.
    return await store.withSnapshot((scan) =>
      writeExport(path, version || 1, withoutAdminToken(rowsOf(scan, version === MIGRATIONS.length))),
    );
  } finally {
    await store.close();
  }
}

interface ImportOptions {
  overwrite?: boolean;
  /** Throws if the store's documents must not be replaced just now. */
  beforeOverwriting?: (store: Store) => Promise<void>;
}

/**
 * Adds a file's documents to the store. Nothing is written until the whole file is known to be sound and, without
 * `overwrite`, to differ from no stored document. So an import that was cut off can simply be run again.
 */
export async function importStore(
  config: StoreConfig,
  path: string,
  { overwrite = false, beforeOverwriting }: ImportOptions = {},
): Promise<{ written: number; unchanged: number }> {
  if (existsSync(path) && !statSync(path).isFile()) throw new RealmgateError('invalid', `${path} is not a plain file.`);
  let total = 0;
  const version = await readExport(path, (row) => {
    if (backedUp(row)) total++;
  });
  return withStore(config, async (store) => {
    await migrateWhenAvailable(store);
    await (overwrite ? beforeOverwriting?.(store) : refuseClashes(store, path));
    let written = 0;
    try {
      await inGroups(path, async ({ table, doc }) => {
        const [done] = await store.put(table, [{ doc, expect: overwrite ? undefined : 'absent' }]);
        if (done) written++;
        else if (await clashes(store, { table, doc }))
          throw new Error(`another process wrote "${doc.id}" in ${table}.`);
      });
      for (const { up } of MIGRATIONS.slice(version)) await up?.(store);
    } catch (error) {
      const message = `The import stopped part of the way, and running it again will finish it: ${messageOf(error)}`;
      throw new RealmgateError('unavailable', message, { cause: error });
    }
    return { written, unchanged: total - written };
  });
}

async function* rowsOf(scan: Scan, hasEveryTable: boolean): AsyncGenerator<ExportRow> {
  let missing = 0;
  for (const table of TABLES) {
    let started = false;
    try {
      for await (const doc of scan(table)) {
        started = true;
        const row = backedUp({ table, doc });
        if (row) yield row;
      }
    } catch (error) {
      if (hasEveryTable || started || !isMissingTable(error) || ++missing === TABLES.length) throw error;
    }
  }
}

/** Whoever is given a backup, or the token of a service restored from one, must not be able to operate the live one. */
async function* withoutAdminToken(rows: AsyncIterable<ExportRow>): AsyncGenerator<ExportRow> {
  for await (const row of rows) if (row.table !== META_TABLE || row.doc.id !== ADMIN_TOKEN_ID) yield row;
}

async function clashes(store: Store, { table, doc }: ExportRow): Promise<boolean> {
  const stored = await store.get(table, doc.id);
  return stored !== undefined && !isDeepStrictEqual(restorable(table, stored), doc);
}

async function refuseClashes(store: BuiltInStore, path: string): Promise<void> {
  // Only these need looking up, and a new store has none.
  const stored = new Set<string>();
  for await (const { table, doc } of rowsOf(store.scan.bind(store), true)) stored.add(`${table}/${doc.id}`);
  if (!stored.size) return;
  const names: string[] = [];
  await inGroups(path, async (row) => {
    if (stored.has(`${row.table}/${row.doc.id}`) && (await clashes(store, row)))
      names.push(`"${row.doc.id}" in ${row.table}`);
  });
  if (!names.length) return;
  const which = names.slice(0, 3).join(', ') + (names.length > 3 ? ` and ${names.length - 3} more` : '');
  const message = `Nothing was imported: the store has other contents for ${which}. Add --overwrite to replace them.`;
  throw new RealmgateError('conflict', message);
}

/** Acts on a file's rows some hundreds at a time, which the store turns into batches. */
async function inGroups(path: string, act: (row: ExportRow) => Promise<void>): Promise<void> {
  const group: ExportRow[] = [];
  const flush = () => Promise.all(group.splice(0).map(act));
  await readExport(path, (found) => {
    const row = backedUp(found);
    return row && group.push(row) >= ROWS_AT_ONCE ? flush() : undefined;
  });
  await flush();
}

/** Nothing stands for the embedded store. */
function urlOf({ store }: StoreConfig): string | undefined {
  if (store !== 'memory' && typeof store !== 'object') return store;
  throw new RealmgateError('config', 'This needs the embedded store or a database, since "memory" keeps nothing.');
}

async function withStore<T>(config: StoreConfig, job: (store: BuiltInStore) => Promise<T>): Promise<T> {
  const url = urlOf(config);
  const unlock = url ? undefined : await holdFolder(config.data);
  try {
    const store = await openStore(url, config.data, {});
    return await job(store).finally(() => store.close());
  } finally {
    await unlock?.();
  }
}
