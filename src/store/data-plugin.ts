import { definePlugin, defineService, type Module, type Plugin } from '../plugins/index.js';
import { holdFolder } from './drivers.js';
import type { StoreConfig } from './settings.js';

/** The folder that this process alone writes to. There is none with `memory` or a store given as an object. */
export interface Data {
  readonly folder: string | undefined;
}

export const Data = defineService<Data>('data');

/** Provides `Data`, and holds the folder's lock from `awake` to `shut`. */
export function dataPlugin({ store, data }: StoreConfig): Plugin {
  const folder = store === 'memory' || typeof store === 'object' ? undefined : data;
  const module: Module = ({ provide }) => {
    let unlock: (() => Promise<void>) | undefined;
    return {
      async awake() {
        provide(Data, { folder });
        if (folder) unlock = await holdFolder(folder);
      },
      shut: () => unlock?.(),
    };
  };
  return definePlugin({ name: 'data', modules: [module] });
}
