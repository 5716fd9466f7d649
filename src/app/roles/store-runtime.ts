// Roles in one process share one store and one lock on `data`. A separate runtime holds both for them.
import { mkdirSync } from 'node:fs';
import type { Logger } from 'pino';
import { Runtime, type Module, type Plugin, type PluginSource } from '../../plugins/index.js';
import { Data, dataPlugin, Store, storePlugin } from '../../store/index.js';
import type { Config } from '../config.js';

export const isStorePlugin = (plugin: string): boolean => plugin === 'data' || plugin === 'store';

/** Any role may bring the plugin that replaces the store, so it looks through the sources of them all. */
export function createStoreRuntime(config: Config, log: Logger, ofEachRole: () => Promise<PluginSource[][]>): Runtime {
  async function sources() {
    const all = await ofEachRole();
    // Every role has the same plugin objects, and may have the same files.
    const objects = (all[0] ?? []).filter(({ files }) => files.length === 0);
    const byFile = new Map(all.flat().flatMap((source) => source.files.map((file) => [file, source] as const)));
    return [...objects, ...byFile.values()];
  }
  return new Runtime([dataPlugin(config), storePlugin(config)], log, { sources, accept: isStorePlugin });
}

/** What takes the place of `data` and `store` in one role. */
export function sharedStorePlugins(storeRuntime: Runtime, config: Config): Plugin[] {
  const folder = storeRuntime.use(Data).folder === undefined ? undefined : config.data;
  const data: Module = ({ provide }) => ({
    awake() {
      if (folder) mkdirSync(folder, { recursive: true, mode: 0o700 });
      provide(Data, { folder });
    },
  });
  return [{ name: 'data', modules: [data] }, storePlugin({ ...config, store: shared(storeRuntime.use(Store)) })];
}

/** To each other, the roles are processes on a shared store. */
const shared = (store: Store): Store => ({
  shared: true,
  sharedByRolesOnly: !store.shared,
  get problem() {
    return store.problem;
  },
  get: store.get.bind(store),
  list: store.list.bind(store),
  range: store.range.bind(store),
  commit: store.commit.bind(store),
  patch: store.patch.bind(store),
  put: store.put.bind(store),
  remove: store.remove.bind(store),
  watch: store.watch.bind(store),
});
