import type { Migration } from '../src/store/schema.js';
import { LEASES_TABLE, SCORES_TABLE } from '../src/store/tables.js';

export const rankings: Migration = { tables: [LEASES_TABLE, SCORES_TABLE] };
