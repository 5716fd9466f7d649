import type { Migration } from '../src/store/schema.js';
import { PARTIES_TABLE } from '../src/store/tables.js';

export const parties: Migration = { tables: [PARTIES_TABLE] };
