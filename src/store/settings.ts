import { z } from 'zod';
import type { Store } from './store.js';

const isStore = (value: unknown): value is Store => typeof value === 'object' && value !== null && 'watch' in value;

/** The configuration's keys `store` and `data`. */
export const storeSettings = {
  store: z
    .custom<string | Store>(
      (value) => typeof value === 'string' || isStore(value),
      'Expected "memory" or a rethinkdb:// URL',
    )
    .optional(),
  data: z.string().min(1).default('./data'),
};

/** `data` is an absolute path by now. */
export type StoreConfig = z.output<z.ZodObject<typeof storeSettings>>;
