import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { RoleLinks, type RoleLinker } from '../cluster/index.js';
import { httpPlugin } from '../http/index.js';
import { Workers } from '../net/index.js';
import { WORKER_FOLDER } from '../players/index.js';
import type { Module, Plugin } from '../plugins/index.js';
import { Data, storePlugin, type Store } from '../store/index.js';
import type { Config } from './config.js';

/** What a worker's program gives to its Realmgate. */
export interface WorkerSetup {
  workers: Workers;
  /** Left out: the configuration's database. */
  store: Store | undefined;
  hasFolder: boolean;
  /** It comes first in each phase of each role. */
  module: Module;
  /** Awaited in a stop, when the sessions have ended and the gateway still serves. */
  woundDown(): Promise<void>;
}

/** What a role or a worker shares with the others. */
export interface Sharing extends Pick<WorkerSetup, 'store' | 'hasFolder'> {
  worker?: WorkerSetup | undefined;
  links?: RoleLinker;
}

/** The plugins that take the place of the built-ins of their names, where another holds the store and `data`. */
export function standIns(config: Config, { store, hasFolder, worker, links }: Sharing, isFront: boolean): Plugin[] {
  const own = worker ? join(config.data, WORKER_FOLDER + String(worker.workers.number)) : config.data;
  const folder = hasFolder ? own : undefined;
  const data: Module = ({ provide }) => ({
    awake() {
      if (folder) mkdirSync(folder, { recursive: true, mode: 0o700 });
      provide(Data, { folder });
      if (worker) provide(Workers, worker.workers);
      if (links) provide(RoleLinks, links);
    },
  });
  return [
    { name: 'data', modules: worker ? [data, worker.module] : [data] },
    storePlugin({ ...config, store: store ?? config.store }),
    ...(worker ? [httpPlugin(config, [], { workers: worker.workers, sharesPorts: isFront })] : []),
  ];
}
