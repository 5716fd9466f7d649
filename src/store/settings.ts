import { z } from 'zod';
import { messageOf } from '../wire/index.js';
import { parseAddress as parsePostgres } from './postgres/address.js';
import { parseAddress as parseRethinkDb } from './rethinkdb/address.js';
import { SERVED_SCHEME } from './served/served-store.js';
import type { Store } from './store.js';
import { databaseOf } from './urls.js';

const METHODS = ['get', 'list', 'patch', 'put', 'remove', 'watch'];

function faultIn(store: unknown): string | undefined {
  if (typeof store === 'object' && store && METHODS.every((method) => method in store)) return;
  if (store === 'memory' || (typeof store === 'string' && store.startsWith(SERVED_SCHEME))) return;
  try {
    const url = typeof store === 'string' ? store : '';
    (databaseOf(url) === 'postgres' ? parsePostgres : parseRethinkDb)(url);
  } catch (error) {
    return messageOf(error);
  }
}

/** The configuration's keys `store` and `data`. */
export const storeSettings = {
  store: z.custom<string | Store>((store) => !faultIn(store), { error: ({ input }) => faultIn(input) }).optional(),
  data: z.string().min(1).default('./data'),
};

/** `data` is an absolute path by now. */
export type StoreConfig = z.output<z.ZodObject<typeof storeSettings>>;
