import type { Migration } from '../src/store/schema.js';
import { ACCOUNTS_TABLE } from '../src/store/tables.js';

export const accounts: Migration = { tables: [ACCOUNTS_TABLE] };
