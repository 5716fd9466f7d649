import { mkdir } from 'node:fs/promises';
import { definePlugin, defineService, type Plugin } from '../plugins/index.js';
import type { StoreConfig } from './settings.js';

/** The folder that this process alone writes to. There is none with a store that writes nothing. */
export interface Data {
  readonly folder: string | undefined;
}

export const Data = defineService<Data>('data');

/** Provides `Data`, and holds the folder from `awake` to `shut`. */
export function dataPlugin({ store, data }: StoreConfig): Plugin {
  const folder = store === 'memory' || typeof store === 'object' ? undefined : data;
  return definePlugin({
    name: 'data',
    modules: [
      ({ provide }) => ({
        async awake() {
          if (folder) await mkdir(folder, { recursive: true, mode: 0o700 });
          provide(Data, { folder });
        },
      }),
    ],
  });
}
