import { z } from 'zod';
import { portNumber, type NetConfig } from '../net/index.js';
import type { Settings } from '../plugins/index.js';

const host = z.string().min(1).default('127.0.0.1');

const origin = z
  .string()
  .transform((text) => text.toLowerCase().replace(/\/$/, ''))
  .refine((text) => /^(\*|null|[a-z][\w+.-]*:\/\/[^/*\s]+)$/.test(text), {
    error: 'Expected an origin such as https://play.example.org, or "*"',
  });

export const httpSettings = {
  listen: z
    .strictObject({
      // The Docker image sets this variable, so that a configuration works in and out of it unchanged.
      host: host.unwrap().default(() => process.env.REALMGATE_HOST ?? '127.0.0.1'),
      port: portNumber.default(44500),
      names: z.array(z.string().toLowerCase()).default([]),
      admin: z.strictObject({ host, port: portNumber }).optional(),
    })
    .prefault({}),
  origins: z.array(origin).default([]),
};

export type HttpConfig = NetConfig & Settings<typeof httpSettings>;
