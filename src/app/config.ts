import { resolve } from 'node:path';
import { z } from 'zod';
import { admissionLimits } from '../admission/index.js';
import { clusterSettings } from '../cluster/index.js';
import { gameLimits, gameSettings } from '../game/index.js';
import { gatewayLimits } from '../gateway/index.js';
import { httpLimits, httpSettings } from '../http/index.js';
import { netLimits, netSettings } from '../net/index.js';
import { playersLimits, playersSettings } from '../players/index.js';
import type { Plugin } from '../plugins/index.js';
import { storeSettings } from '../store/index.js';
import { RealmgateError } from '../wire/index.js';
import { describeFaults, type Locate } from './config-faults.js';

const isPlugin = (value: unknown) =>
  typeof value === 'object' && value !== null && 'name' in value && 'modules' in value;

/** Each built-in declares its own keys. */
export const configSchema = z.strictObject({
  ...httpSettings,
  ...netSettings,
  ...storeSettings,
  ...gameSettings,
  ...playersSettings,
  ...clusterSettings,
  plugins: z.array(z.custom<Plugin>(isPlugin, 'Expected a plugin')).default([]),
  log_level: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  limits: z
    .strictObject({
      ...netLimits,
      ...httpLimits,
      ...gatewayLimits,
      ...admissionLimits,
      ...gameLimits,
      ...playersLimits,
    })
    .prefault({}),
});

/** What the configuration file holds, and what `createRealmgate` takes. */
export type RealmgateConfig = z.input<typeof configSchema>;
export type Config = z.output<typeof configSchema>;

/** Validates a configuration, fills in its defaults and makes its paths absolute from `folder`. */
export function parseConfig(input: unknown, folder: string, locate?: Locate): Config {
  const { data, error } = configSchema.safeParse(input, { reportInput: true });
  if (error) throw new RealmgateError('config', describeFaults(configSchema, error, locate));
  const tls = data.tls && { cert: resolve(folder, data.tls.cert), key: resolve(folder, data.tls.key) };
  return { ...data, data: resolve(folder, data.data), tls };
}
