import { resolve } from 'node:path';
import { z } from 'zod';
import { admissionLimits } from '../admission/index.js';
import { clusterSettings } from '../cluster/index.js';
import { directorySettings } from '../directory/index.js';
import { entityLimits } from '../entities/index.js';
import { gameLimits, gameSettings } from '../game/index.js';
import { gatewayLimits } from '../gateway/index.js';
import { httpSettings } from '../http/index.js';
import { matchLimits } from '../matchmaker/index.js';
import { netLimits, netSettings } from '../net/index.js';
import { partyLimits } from '../parties/index.js';
import { playersLimits, playersSettings } from '../players/index.js';
import { roomLimits, roomSettings } from '../rooms/index.js';
import { storeSettings } from '../store/index.js';
import { RealmgateError } from '../wire/index.js';
import { describeFaults, type Locate } from './config-faults.js';
import { entryOf, pluginLimits, pluginSettings } from './plugin-settings.js';

/** It may come as text, from a variable or the command line. */
export const workerCount = z.preprocess(
  (given: number | string) => (typeof given === 'string' ? Number(given) || given.trim().toLowerCase() : given),
  z.union([z.int().min(1).max(256), z.literal('auto')], 'Expected a number from 1 to 256, or auto'),
);

/** Each built-in declares its own keys. */
export const configSchema = z.strictObject({
  ...httpSettings,
  ...netSettings,
  ...storeSettings,
  ...directorySettings,
  ...gameSettings,
  ...roomSettings,
  ...playersSettings,
  ...clusterSettings,
  ...pluginSettings,
  workers: workerCount.optional(),
  log_level: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  limits: z
    .strictObject({
      ...netLimits,
      ...gatewayLimits,
      ...admissionLimits,
      ...gameLimits,
      ...roomLimits,
      ...matchLimits,
      ...entityLimits,
      ...playersLimits,
      ...partyLimits,
      ...pluginLimits,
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
  const plugins = data.plugins.map((entry, index) => ({
    ...(locate && { locate: (path: PropertyKey[]) => locate(['plugins', index, ...path]) }),
    ...entryOf(entry),
  }));
  const paths = { data: resolve(folder, data.data), root: resolve(folder, data.root) };
  return { ...data, ...paths, config_path: resolve(folder, data.config_path), plugins, tls };
}
