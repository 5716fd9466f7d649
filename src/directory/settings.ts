import { z } from 'zod';
import type { Settings } from '../plugins/index.js';

const ALWAYS_LISTED = ['id', 'ip', 'port', 'connections', 'max_connections', 'name'];

const column = z
  .string()
  .min(1)
  .refine((name) => !ALWAYS_LISTED.includes(name), 'The list has this column already');

export const directorySettings = {
  /** More columns of the `servers` table, which the list passes on to clients. */
  list_columns: z.array(column).default([]),
};

export type DirectoryConfig = Settings<typeof directorySettings>;
