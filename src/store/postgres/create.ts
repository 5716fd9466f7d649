// Makes what a schema lacks. It looks first, so that an ordinary start takes no lock and needs no right to create.
import type { Database } from './database.js';
import * as define from './definitions.js';
import { Tables } from './tables.js';

const HAS_TRIGGERS = `select from pg_trigger where tgrelid = to_regclass($1) and tgname = 'realmgate_rows'`;

export async function createTables(database: Database, schema: string, tables: string[]): Promise<void> {
  const present = await new Tables(schema, database.read).names();
  const statements = new Map([
    ['', `create schema if not exists "${schema}"`],
    [define.WRITERS_TABLE, define.writersTable(schema)],
    [define.WRITE_FUNCTION, define.writeFunction(schema)],
    [define.NOTIFY_FUNCTION, define.notifyFunction(schema)],
    ...tables.map((table) => [table, define.documentsTable(schema, table)] as const),
  ]);
  for (const name of present) statements.delete(name);
  if (statements.size) await alter(database, schema, [...statements.values()]);
}

/** Once this resolves, every later write to the table is notified. */
export async function createTriggers(database: Database, schema: string, table: string): Promise<void> {
  const found = await database.read(HAS_TRIGGERS, [`"${schema}"."${table}"`]);
  if (!found.length) await alter(database, schema, [define.notifyTriggers(schema, table)]);
}

/** In one transaction, and one process at a time: "if not exists" alone fails when two run it at once. */
async function alter(database: Database, schema: string, statements: string[]): Promise<void> {
  const lock = `select pg_advisory_xact_lock(hashtext('realmgate'), hashtext('${schema}'))`;
  await database.write([lock, `set local lock_timeout = ${database.timing.lock}`, ...statements].join(';'));
}
