// Roles in one process, and the workers of one parent, have one store, one admin token and one lock on `data` between
// them. A runtime of its own holds these.
import type { Logger } from 'pino';
import { findToken } from '../admin/index.js';
import { replayUnsaved } from '../players/index.js';
import { Plugins, Runtime, type PluginSource, type StopDeadlines } from '../plugins/index.js';
import { Data, dataPlugin, PROCESSES_TABLE, Store, storePlugin } from '../store/index.js';
import type { Config } from './config.js';
import type { Libraries } from './libraries.js';
import { setUpRoles, type RoleChoice } from './roles/role-setup.js';
import { configuredSources, roleSources } from './roles/role-sources.js';

export const isStorePlugin = (plugin: string): boolean => plugin === 'data' || plugin === 'store';

/** What the holder gives to those who use its store. */
export interface HeldStore {
  store: Store;
  /** It is a database, which each worker can reach by itself. */
  isDatabase: boolean;
  hasFolder: boolean;
  adminToken: string;
}

export class StoreHolder {
  readonly #runtime: Runtime;
  /** The configuration of each role, the front's first. */
  readonly #configs: Config[];
  readonly #log: Logger;

  constructor(config: Config, choice: RoleChoice, log: Logger, libraries: Libraries) {
    const setups = setUpRoles(config, choice);
    const [front = config] = (this.#configs = setups?.map((setup) => setup.config) ?? [config]);
    this.#log = log;

    // Any role may bring the plugin that replaces the store.
    async function sources(): Promise<PluginSource[]> {
      if (!setups) return configuredSources(config, libraries);
      const all = await Promise.all(setups.map((setup) => roleSources(setup, choice.roles ?? [], libraries)));
      // Every role has the same plugin objects, and may have the same files.
      const objects = (all[0] ?? []).filter(({ files }) => files.length === 0);
      const byFile = new Map(all.flat().flatMap((source) => source.files.map((file) => [file, source] as const)));
      return [...objects, ...byFile.values()];
    }
    const options = { sources, accept: isStorePlugin, stopSeconds: config.limits.stop_seconds };
    this.#runtime = new Runtime([dataPlugin(front), storePlugin(front)], log, options);
  }

  async start(givenToken: string | undefined): Promise<HeldStore> {
    const runtime = this.#runtime;
    await runtime.start();
    const [store, { folder }] = [runtime.use(Store), runtime.use(Data)];
    // Nobody else uses this store, so any process that it names was killed, and need not be waited for.
    const killed = store.shared ? [] : await store.list(PROCESSES_TABLE);
    await store.remove(
      PROCESSES_TABLE,
      killed.map(({ id }) => ({ id })),
    );
    // Before any role or worker can load one of those players.
    if (folder) for (const { data } of this.#configs) await replayUnsaved(data, store, this.#log);
    const plugins = runtime.use(Plugins).list();
    return {
      store,
      isDatabase: store.shared && plugins.every(({ source }) => source === 'built-in'),
      hasFolder: folder !== undefined,
      adminToken: await findToken(givenToken, store, folder),
    };
  }

  stop(deadlines?: StopDeadlines): Promise<void> {
    return this.#runtime.stop(deadlines);
  }
}
