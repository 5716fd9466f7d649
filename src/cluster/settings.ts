import { z } from 'zod';
import type { NetConfig } from '../net/index.js';
import type { Settings } from '../plugins/index.js';

const ADDRESS = /^(\[[\da-f:.]+\]|[\w.-]+)(:\d+)?$/i;

export const clusterSettings = {
  cluster: z
    .strictObject({
      advertise: z
        .string()
        .refine((text) => ADDRESS.test(text) && URL.canParse(`http://${text}`), {
          error: 'Expected a name or an address with an optional port, such as game-1, 10.0.0.7:44500 or "[fd00::7]"',
        })
        .optional(),
      heartbeat_seconds: z.number().min(0.01).max(60).default(1),
    })
    .prefault({}),
};

/** A bridge obeys the limits of the sessions that it carries. */
export type BridgeLimits = Record<'frame_bytes' | 'bytes_per_second' | 'send_buffer_bytes', number>;
export type ClusterConfig = NetConfig &
  Settings<typeof clusterSettings> & { listen: { host: string }; limits: BridgeLimits };

/**
 * Every wait, in heartbeats. Beats are counted and no clock is read, so time for which this process was itself paused
 * is never held against another.
 */
export const BEATS = {
  /** Of silence, after which a process's channels leave the list. */
  unreachable: 5,
  /** Of silence, after which a link and its bridged sessions end. */
  linkLost: 45,
  /** For a process to renew its lease when it is asked to. */
  lease: 8,
  /** The same, when nothing listens at its addresses, or another process or service does. */
  absentLease: 1.5,
  /** Between looks at a process that has no link. */
  review: 15,
  /** Of being out of reach, after which the row of a process whose lease has lapsed is cleared. */
  forgotten: 120,
};
