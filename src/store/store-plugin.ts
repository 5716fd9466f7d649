import { definePlugin, type Plugin } from '../plugins/index.js';
import { MemoryStore } from './memory-store.js';
import type { StoreConfig } from './settings.js';
import { Store } from './store.js';

/** Provides `Store`, open and migrated once this plugin's `init` is over. */
export function storePlugin(config: StoreConfig): Plugin {
  return definePlugin({
    name: 'store',
    modules: [
      ({ provide }) => ({
        awake() {
          const store = typeof config.store === 'object' ? config.store : new MemoryStore();
          provide(Store, (scope) => ({
            shared: store.shared,
            get: (...args) => store.get(...args),
            list: (...args) => store.list(...args),
            patch: (...args) => store.patch(...args),
            put: (...args) => store.put(...args),
            remove: (...args) => store.remove(...args),
            watch: (table, listener) => scope.register(() => store.watch(table, scope.guard(listener))),
          }));
        },
      }),
    ],
  });
}
