import type { Migration } from '../src/store/schema.js';
import { META_TABLE, PLAYERS_TABLE, PROCESSES_TABLE, SERVERS_TABLE, VALUES_TABLE } from '../src/store/tables.js';

/** A ConnectServer database has `servers` already, and keeps it as it is. */
export const tables: Migration = { tables: [SERVERS_TABLE, META_TABLE, PROCESSES_TABLE, PLAYERS_TABLE, VALUES_TABLE] };
