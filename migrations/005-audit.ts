import type { Migration } from '../src/store/schema.js';
import { AUDIT_TABLE } from '../src/store/tables.js';

export const audit: Migration = { tables: [AUDIT_TABLE] };
