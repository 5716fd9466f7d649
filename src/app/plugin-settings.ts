import { z } from 'zod';
import { DEFAULT_STOP_SECONDS, isPlugin, type AnyPlugin, type PluginEntry } from '../plugins/index.js';

const EXPECTED = 'Expected a path, a package, or { plugin, options }';

const plugin = z.custom<string | AnyPlugin>(
  (value) => (typeof value === 'string' && value.trim() !== '') || isPlugin(value),
  // Without `abort`, the union would report this fault in place of the one in the long form.
  { error: EXPECTED, abort: true },
);
const locate = z.custom<PluginEntry['locate']>((value) => typeof value === 'function').optional();
const entry = z.union([plugin, z.strictObject({ plugin, options: z.unknown().optional(), locate })], EXPECTED);

export const pluginSettings = {
  plugins: z.array(entry).default([]),
  /** Where plugins and packages are looked for. */
  root: z.string().min(1).default('.'),
  config_path: z.string().min(1).default('.'),
  tick_rate: z.number().positive().max(1000).default(20),
};

export const pluginLimits = { stop_seconds: z.number().min(0.1).max(3600).default(DEFAULT_STOP_SECONDS) };

/** The long form of an entry of `plugins`. */
export const entryOf = (given: z.output<typeof entry>): PluginEntry =>
  typeof given === 'string' || 'modules' in given ? { plugin: given } : given;
