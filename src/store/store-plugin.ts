import { definePlugin, Health, type Context, type Module, type Plugin, type Scope } from '../plugins/index.js';
import { RealmgateError, suggest } from '../wire/index.js';
import { openStore } from './drivers.js';
import { MemoryStore } from './memory-store.js';
import { whenAvailable } from './retry.js';
import { migrate, TABLES } from './schema.js';
import { SERVED_SCHEME, ServedStore } from './served/served-store.js';
import type { StoreConfig } from './settings.js';
import { Store } from './store.js';

const HEALTH_CHECK_MS = 1000;
const METHODS = ['get', 'list', 'range', 'patch', 'put', 'remove', 'commit', 'watch'];

/** Provides `Store`, open and migrated once this plugin's `init` is over. A store given as an object is left open. */
export function storePlugin({ store, data }: StoreConfig): Plugin {
  async function open({ signal }: Context): Promise<Store> {
    if (typeof store === 'object') return store;
    if (store?.startsWith(SERVED_SCHEME)) return ServedStore.open(store.slice(SERVED_SCHEME.length));
    return store === 'memory' ? new MemoryStore() : openStore(store, data, { signal });
  }
  return definePlugin({ name: 'store', modules: [storeModule(open, { close: typeof store !== 'object' })] });
}

type Closable = Store & { close?(): Promise<void> };

/** The module of a plugin named `store`. It waits for the store, migrates it, reports its health and closes it. */
export function storeModule<Options>(
  open: (context: Context<Options>) => Closable | Promise<Closable>,
  { close = true } = {},
): Module<Options> {
  return (context) => {
    const { provide, use, every, log, signal } = context;
    let own: Closable | undefined;
    const closeOwn = () => (close ? own?.close?.() : undefined);
    let store: Store | undefined;
    let waiting: string | undefined;
    let logged: string | undefined;

    const problem = () => (store ? store.problem : waiting);

    function logHealth() {
      const now = problem();
      if (now === logged) return;
      if (now) log.warn(store ? now : `${now} Waiting for it.`);
      else log.info('The store is available');
      logged = now;
    }

    function opened(): Store {
      if (store) return store;
      throw new RealmgateError('unavailable', 'The store is not open until the plugin "store" has had its init.');
    }

    return {
      awake: () => provide(Store, (scope) => viewOf(opened, scope)),
      async init() {
        use(Health).check(problem);
        // A migration may be in the middle of a long wait, which closing ends.
        const giveUp = () => void (store ?? closeOwn());
        signal.addEventListener('abort', giveUp);
        store = await whenAvailable(
          async () => {
            const candidate = (own ??= await open(context));
            checkMethods(candidate);
            await migrate(candidate);
            return candidate;
          },
          signal,
          (reason) => {
            waiting = reason;
            if (!signal.aborted) logHealth();
          },
        ).catch((error: unknown) => {
          signal.throwIfAborted();
          throw error;
        });
        logHealth();
        every(HEALTH_CHECK_MS, logHealth);
      },
      shut: closeOwn,
    };
  };
}

/** A custom store that lacks one would otherwise fail at the first trade, long after the start. */
function checkMethods(store: Store): void {
  const missing = METHODS.filter((name) => !(name in store));
  if (missing.length)
    throw new RealmgateError(
      'config',
      `The store lacks ${missing.join(' and ')}. See "Your own store" in docs/reference/store.md.`,
    );
}

/** The store as one plugin sees it: its watches end with it. */
function viewOf(opened: () => Store, scope: Scope): Store {
  // Another table would work on some stores only, and be missing from every backup.
  function holding(table: string): Store {
    if (TABLES.includes(table)) return opened();
    throw new RealmgateError('invalid', `The store has no table "${table}".${suggest(table, TABLES)}`);
  }
  return {
    get shared() {
      return opened().shared;
    },
    get problem() {
      return opened().problem;
    },
    get: async (table, id) => holding(table).get(table, id),
    list: async (table) => holding(table).list(table),
    range: async (table, range) => holding(table).range(table, range),
    patch: async (table, id, fields, expect) => holding(table).patch(table, id, fields, expect),
    put: async (table, writes) => holding(table).put(table, writes),
    remove: async (table, removals) => holding(table).remove(table, removals),
    async commit(writes) {
      for (const { table } of writes) holding(table);
      return opened().commit(writes);
    },
    watch: (table, listener) => scope.register(() => holding(table).watch(table, scope.guard(listener))),
  };
}
