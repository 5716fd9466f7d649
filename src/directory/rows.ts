// The rows of the `servers` table. Other programs and people write them too, so only ConnectServer's fields are needed.
import { z } from 'zod';
import { storedVersionList } from './versions.js';

const optional = <T extends z.ZodType>(schema: T) => schema.nullable().default(null);
const flag = (fallback: boolean) =>
  z
    .boolean()
    .nullish()
    .transform((value) => value ?? fallback);
const count = z.union([z.number(), z.string().regex(/^\d+$/).transform(Number)]).pipe(z.int());

const drain = z.object({
  /** Tells one drain from the next. */
  id: z.string(),
  seconds: z.number(),
  message: z.string(),
  /** The channel that its players are moved to. */
  to: z.string().optional(),
  /** Or the host, to any of whose channels they are. */
  to_host: z.string().optional(),
  /** What a cancellation goes back to. */
  was_offline: z.boolean(),
});

const switches = {
  is_offline: flag(false),
  rule: optional(z.string()),
  update_url: optional(z.string()),
  drain: optional(drain),
};

export const hostRow = z.object({
  id: z.string(),
  name: z.string(),
  parent: optional(z.null()),
  ...switches,
  /** Told to those whom the host's rule or switch keeps out. */
  message: optional(z.string()),
});

export const channelRow = z.object({
  id: z.string(),
  name: z.string(),
  parent: z.string(),
  /** Null: the name by which the client reached the gateway. */
  ip: optional(z.string()),
  port: count.pipe(z.int().min(1).max(65535)),
  connections: count.nullish().transform((value) => Math.max(0, value ?? 0)),
  max_connections: count,
  ...switches,
  versions: optional(storedVersionList),
  listed: flag(true),
  tls: flag(false),
  /** How an external channel is checked. */
  check: optional(z.enum(['version', 'tcp'])),
  /** The process that runs it, or ran it last. Null: an external channel. */
  owner: optional(z.string()),
  /** Rises each time that a process takes the channel. */
  epoch: z.int().default(0),
  /** Opened at run time, and so removed when it closes. */
  temporary: flag(false),
});

export type HostRow = z.output<typeof hostRow>;
export type ChannelRow = z.output<typeof channelRow> & {
  /** Of a room, whose row is never stored. */
  kind?: string;
  /** What the row has of `list_columns`. */
  columns?: Record<string, unknown>;
};
export type Drain = z.output<typeof drain>;
export type Row = HostRow | ChannelRow;
