import type { Migration } from '../src/store/schema.js';
import { tables } from './001-tables.js';
import { rankings } from './002-rankings.js';
import { records } from './003-records.js';
import { accounts } from './004-accounts.js';
import { audit } from './005-audit.js';
import { parties } from './006-parties.js';

/** A store's schema version is how many of these it has had. Add to the end, and never change one that was released. */
export const MIGRATIONS: Migration[] = [tables, rankings, records, accounts, audit, parties];
