import { MIGRATIONS } from '../../migrations/index.js';
import { RealmgateError } from '../wire/index.js';
import type { Store } from './store.js';
import { META_TABLE } from './tables.js';

/** One step of the schema, written against `Store` so that it suits every implementation. */
export interface Migration {
  /** The tables that it adds. */
  tables?: string[];
  /** Changes documents. It may be cut short, repeated, or run by several processes at once: write conditionally. */
  up?: (store: Store) => Promise<void>;
}

/** The id of the document in the meta table that holds the schema's version. */
export const SCHEMA_ID = 'schema';

const tablesOf = (migrations: Migration[]) => migrations.flatMap(({ tables = [] }) => tables);

/** Every table of the current schema. */
export const TABLES = tablesOf(MIGRATIONS);

export const isMissingTable = (error: unknown): boolean => error instanceof RealmgateError && error.code === 'schema';

/** Processes that start together may each have made the database. `createTables` settles that, or reports it. */
const isAmbiguous = (error: unknown) => error instanceof RealmgateError && error.code === 'conflict';

/** Refuses a schema from a later Realmgate. `holder` names what has it. */
export function checkVersion(version: unknown, holder: string, known = MIGRATIONS.length): number {
  if (typeof version !== 'number' || !Number.isInteger(version) || version < 1)
    throw new RealmgateError('schema', `${holder} has an unreadable schema version: ${JSON.stringify(version)}.`);
  if (version <= known) return version;
  const message = `${holder} has schema version ${version}, which is newer than this Realmgate's (${known}). Upgrade Realmgate.`;
  throw new RealmgateError('schema', message);
}

/** The store's schema version, which is 0 before its first migration. */
export async function versionOf(store: Pick<Store, 'get'>, known?: number): Promise<number> {
  const doc = await store.get(META_TABLE, SCHEMA_ID).catch((error: unknown) => {
    if (!isMissingTable(error) && !isAmbiguous(error)) throw error;
  });
  return doc ? checkVersion(doc.version, 'The store', known) : 0;
}

/** Brings a store's schema up to date, and says between which versions. Many processes may do so at once. */
export async function migrate(store: Store, migrations = MIGRATIONS): Promise<{ from: number; to: number }> {
  const from = await versionOf(store, migrations.length);
  await store.createTables?.(tablesOf(migrations));
  for (let version = from; version < migrations.length; version = await versionOf(store, migrations.length)) {
    await migrations[version]?.up?.(store);
    const doc = { id: SCHEMA_ID, version: version + 1 };
    await store.put(META_TABLE, [{ doc, expect: version ? { version } : 'absent' }]);
  }
  return { from, to: migrations.length };
}
