import { z } from 'zod';
import type { AdmissionLimits } from '../admission/index.js';
import { declarationKeys } from '../directory/index.js';
import { portNumber, type NetConfig } from '../net/index.js';
import type { Settings } from '../plugins/index.js';

const protocolName = z.string().toLowerCase();

export const channelConfig = z.strictObject({
  ...declarationKeys,
  bind: z.strictObject({ host: z.string().min(1).optional(), port: portNumber.optional() }).optional(),
  protocol: z
    .union([protocolName, z.strictObject({ in: protocolName, out: protocolName })], 'Expected a name, or { in, out }')
    .default('darkrift'),
  notice_header: z
    .string()
    .regex(/^([\da-f]{2}){1,2}$/i, 'Expected one or two bytes in hex, such as "fe01"')
    .optional(),
  relay: z.boolean().default(false),
  admission: z.enum(['ticket', 'open']).default('ticket'),
  proxy_protocol: z.boolean().default(false),
  worker: z.int().min(1).optional(),
  role: z.string().trim().min(1).optional(),
  role_id: z.union([z.int(), z.string().trim().min(1)], 'Expected a number or a name').optional(),
});

export type ChannelConfig = z.output<typeof channelConfig>;

const channels = z.array(channelConfig).superRefine((list, context) => {
  const taken = new Set<string>();
  list.forEach(({ id, port, bind, role = '', role_id = '' }, index) => {
    const clash = (key: string, path: string[], message: string) => {
      if (taken.has(key)) context.addIssue({ code: 'custom', path: [index, ...path], message });
      taken.add(key);
    };
    const bound = bind?.port ?? port;
    clash(`id ${id}`, ['id'], `Another channel has the id "${id}"`);
    if (bound)
      clash(
        // Another role's process may be on another machine.
        `${role} ${role_id} ${bind?.host ?? ''} ${bound}`,
        bind?.port ? ['bind', 'port'] : ['port'],
        `Another channel has the port ${bound}`,
      );
  });
});

export const gameSettings = { channels: channels.default([]) };

const KIB = 1024;
const amount = z.int().positive();

export const gameLimits = {
  frame_bytes: amount.default(128 * KIB),
  frames_per_second: amount.default(2000),
  bytes_per_second: amount.default(512 * KIB),
  relay_bytes_per_second: amount.default(3072 * KIB),
  address_bytes_per_second: amount.default(2048 * KIB),
  send_buffer_bytes: amount.default(2048 * KIB),
  calls_in_flight: amount.default(256),
  resume_bytes: amount.default(512 * KIB),
  dead_peer_seconds: z.int().min(1).max(3600).default(30),
};

export type GameLimits = AdmissionLimits & Settings<typeof gameLimits>;
export type GameConfig = NetConfig & Settings<typeof gameSettings> & { listen: { host: string }; limits: GameLimits };
