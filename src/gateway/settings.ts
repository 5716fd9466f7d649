import { z } from 'zod';
import type { NetConfig } from '../net/index.js';
import type { Settings } from '../plugins/index.js';

export const gatewayLimits = {
  lobby_sockets: z.int().positive().default(50_000),
  push_bytes_per_second: z
    .int()
    .positive()
    .default(16 * 1024 * 1024),
};

/** A socket also obeys the limits of the sessions that it carries. */
export type GatewayLimits = NetConfig['limits'] &
  Settings<typeof gatewayLimits> &
  Record<'frame_bytes' | 'frames_per_second' | 'bytes_per_second' | 'send_buffer_bytes' | 'dead_peer_seconds', number>;

/** A socket may send this many times what a session may, whatever it sends. */
const FLOOD_FACTOR = 8;

/** In bytes a second, with the overhead of each message. */
export const floodLimitOf = (limits: GatewayLimits): number =>
  FLOOD_FACTOR * Math.max(limits.bytes_per_second, limits.frame_bytes);

/** The largest message. It may hold many frames, and polling carries them as base64. */
export const messageLimitOf = (limits: GatewayLimits): number => Math.max(1e6, 2 * limits.frame_bytes);
