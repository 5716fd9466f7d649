import { defineService, type Module, type Plugin } from '../plugins/index.js';
import { Store, type Json, type Range } from './store.js';
import { ValueTable } from './value-table.js';

/**
 * A plugin's own keys and JSON values, kept in the store and shared by every process. Calls for one key take effect in
 * their order. They reject with the code `unavailable` while the store is down.
 */
export interface Values {
  get<T = Json>(key: string): Promise<T | undefined>;
  set(key: string, value: Json): Promise<void>;
  delete(key: string): Promise<void>;
  /**
   * Replaces a value with what `change` makes of it, atomically, and gives that. `undefined` stands for no value.
   * If another process gets in between, `change` is called again, so it must do nothing else.
   */
  update<T = Json>(key: string, change: (value: T | undefined) => T): Promise<T>;
  /**
   * The keys that begin with `prefix`, sorted, with their values. `page` takes at most `limit` of them, after the key
   * `after`. Pages have a fixed order, which differs from the sorted one for keys with spaces or quotes.
   */
  entries<T = Json>(prefix?: string, page?: Omit<Range, 'prefix'>): Promise<[string, T][]>;
}

export const Values = defineService<Values>('values');

/** Nothing checks that a stored value has the type that its reader names. */
function spaceOf(table: ValueTable, plugin: string): Values;
function spaceOf(table: ValueTable, plugin: string): Record<keyof Values, unknown> {
  return {
    get: (key: string) => table.get(plugin, key),
    set: (key: string, value: Json) => table.set(plugin, key, value),
    delete: (key: string) => table.set(plugin, key, undefined),
    update: (key: string, change: (value?: Json) => Json) => table.update(plugin, key, change),
    entries: (prefix = '', page?: Range) => table.entries(plugin, prefix, page),
  };
}

const module: Module = ({ provide, use }) => {
  let table: ValueTable | undefined;
  return {
    awake: () => provide(Values, ({ plugin }) => spaceOf((table ??= new ValueTable(use(Store))), plugin)),
    // A write that a plugin did not wait for is still made before the store closes.
    shut: () => table?.idle(),
  };
};

export const valuesPlugin: Plugin = { name: 'values', modules: [module] };
