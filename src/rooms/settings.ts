import { z } from 'zod';
import { channelConfig } from '../game/index.js';
import { portNumber } from '../net/index.js';
import type { Settings } from '../plugins/index.js';

const MOST_FIELDS = 16;

const fieldName = z.string().regex(/^[a-z]\w{0,31}$/i, 'Expected a letter, and then up to 31 letters, digits or _');
const fieldValue = z.union(
  [z.string().max(100), z.number(), z.boolean()],
  'Expected short text, a number or a boolean',
);
const fieldsOf = <Value extends z.ZodType>(value: Value) =>
  z
    .record(fieldName, value)
    .refine((fields) => Object.keys(fields).length <= MOST_FIELDS, `A room has at most ${MOST_FIELDS} fields`);

export const roomFields = fieldsOf(fieldValue);
export const roomSeats = channelConfig.shape.max_connections.unwrap().min(1);

export const roomKind = z.strictObject({
  ...channelConfig.pick({
    host: true,
    versions: true,
    update_url: true,
    rule: true,
    protocol: true,
    notice_header: true,
    relay: true,
    role: true,
    role_id: true,
  }).shape,
  // It is part of a room's id, and so of a ticket line, which is short and has no spaces.
  kind: z.string().regex(/^[\w-]{1,32}$/, 'Expected up to 32 letters from a to z, digits, _ or -'),
  max_connections: roomSeats.default(1000),
  empty_seconds: z.number().min(0).max(86_400).default(10),
  joinable: z.boolean().default(false),
  choices: fieldsOf(z.array(fieldValue).min(1)).default({}),
});

/** The settings of a kind of room, as the configuration or a plugin gives them. */
export type RoomKindConfig = z.input<typeof roomKind>;
export type RoomKind = z.output<typeof roomKind>;

export const roomSettings = {
  rooms: z
    .array(roomKind)
    .superRefine((kinds, context) =>
      kinds.forEach(({ kind }, index) => {
        if (kinds.findIndex((other) => other.kind === kind) < index)
          context.addIssue({ code: 'custom', path: [index, 'kind'], message: `Another kind is named "${kind}"` });
      }),
    )
    .default([]),
  room_port: z
    .union(
      [portNumber, channelConfig.pick({ ip: true, port: true, bind: true, tls: true, proxy_protocol: true })],
      'Expected a port, or { ip, port, bind, tls, proxy_protocol }',
    )
    .transform((given) => (typeof given === 'number' ? { port: given, tls: false, proxy_protocol: false } : given))
    .prefault(0),
};

export const roomLimits = {
  rooms_per_process: z.int().positive().default(10_000),
  rooms_per_address: z.int().positive().default(64),
  wrong_codes_per_minute: z.int().positive().default(20),
};

export type RoomLimits = Settings<typeof roomLimits> & Record<'ticket_seconds' | 'resume_seconds', number>;
export type RoomsConfig = Settings<typeof roomSettings> & { limits: RoomLimits };
