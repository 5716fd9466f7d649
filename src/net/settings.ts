import { z } from 'zod';
import type { Settings } from '../plugins/index.js';
import { addressMatcher } from './addresses.js';

export const portNumber = z.int().min(0).max(65535);

const addressRange = z.string().refine((range) => {
  try {
    return Boolean(addressMatcher([range]));
  } catch {
    return false;
  }
}, 'Expected an IP address, a range such as 10.0.0.0/8, "loopback", "linklocal" or "uniquelocal"');

/** The keys that every listener obeys. */
export const netSettings = {
  trust_proxy: z.array(addressRange).default([]),
  tls: z.strictObject({ cert: z.string().min(1), key: z.string().min(1) }).optional(),
};

export const netLimits = {
  exempt: z.array(addressRange).default(['loopback']),
  requests_per_second: z.number().positive().default(300),
  connections_per_address: z.int().positive().default(1024),
  handshake_seconds: z.number().positive().max(3600).default(10),
};

export type NetConfig = Settings<typeof netSettings> & { limits: Settings<typeof netLimits> };
