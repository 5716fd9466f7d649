import type { Migration } from '../src/store/schema.js';
import { PLAYER_META_TABLE, RECORDS_TABLE } from '../src/store/tables.js';

export const records: Migration = { tables: [RECORDS_TABLE, PLAYER_META_TABLE] };
