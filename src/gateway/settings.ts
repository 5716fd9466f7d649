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
  Record<'frame_bytes' | 'frames_per_second' | 'bytes_per_second' | 'send_buffer_bytes', number>;
