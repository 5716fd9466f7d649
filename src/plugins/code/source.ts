import { z } from 'zod';
import { RealmgateError } from '../../wire/index.js';
import type { AnyPlugin, Plugin } from '../plugin.js';
import type { SourceMaps } from './source-maps.js';

/** A plugin as the configuration lists it. */
export interface PluginEntry {
  /** A file, a folder, a package or the plugin itself. */
  plugin: string | AnyPlugin;
  options?: unknown;
  /** Says where a key of this entry is written, such as `realmgate.yaml:12`. */
  locate?: (path: PropertyKey[]) => string;
}

/** Where one plugin's code comes from. */
export interface PluginSource {
  /** As the operator knows it, such as `./plugins/chat.ts`. */
  readonly label: string;
  readonly entry: Omit<PluginEntry, 'plugin'>;
  /** The files that its code was last read from. */
  readonly files: readonly string[];
  /** Reads the code afresh. */
  load(maps: SourceMaps): Promise<Plugin>;
  /** Whether `load` would now give other code than it gave for this plugin. */
  hasChanged(plugin: Plugin): Promise<boolean>;
}

export const sourceOf = (plugin: Plugin, label: string, entry = {}): PluginSource => ({
  label,
  entry,
  files: [],
  load: () => Promise.resolve(plugin),
  hasChanged: () => Promise.resolve(false),
});

/** The options that an entry gives, as the plugin's own schema reads them. */
export async function optionsFor({ name, options: schema }: Plugin, entry: PluginSource['entry']): Promise<unknown> {
  const given = entry.options ?? {};
  const result = (await schema?.['~standard'].validate(given)) ?? { value: given };
  if (!result.issues) return result.value;
  const faults = result.issues.slice(0, 10).map(({ path = [], message }) => {
    const keys = ['options', ...path.map((step) => (typeof step === 'object' ? step.key : step))];
    return [entry.locate?.(keys), `Plugin "${name}"`, z.core.toDotPath(keys), message].filter(Boolean).join(': ');
  });
  throw new RealmgateError('config', faults.join('\n'));
}
