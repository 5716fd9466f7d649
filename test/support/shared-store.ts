// The one way for a test to get a store that several instances share. A run uses one kind of store: the one that
// REALMGATE_TEST_STORE names, or else the first of `KINDS` that this machine has.
import { inject, onTestFinished } from 'vitest';
import { openStore } from '../../src/store/drivers.js';
import { migrate, ServedStore } from '../../src/store/index.js';
import { postgres } from './postgres.js';
import { findProgram } from './programs.js';
import { STARTERS } from './shared-servers.js';

/** The `store` setting of an empty store on the run's one server of this database. Do not stop or freeze that. */
export async function emptyStoreOn(database) {
  const response = await fetch(`${inject('sharedServers')}/${database}`);
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

const onServer =
  (database, open = (setting) => openStore(setting, '', {})) =>
  async () => {
    const setting = await emptyStoreOn(database);
    return { setting, open: () => open(setting) };
  };

/**
 * `create()` makes an empty store. It gives `open()`, which makes one more connection to it, and `setting`, the value of
 * `store` with which another process joins it.
 */
const KINDS = {
  postgres: { isHere: postgres, create: onServer('postgres') },
  // What workers use. This run's first process serves it to the others.
  served: { isHere: true, create: onServer('served', (setting) => ServedStore.open(setting.replace('served:', ''))) },
  rethinkdb: { isHere: findProgram('rethinkdb'), create: onServer('rethinkdb') },
};

export const storeKind = process.env.REALMGATE_TEST_STORE || Object.keys(KINDS).find((name) => KINDS[name].isHere);
if (!KINDS[storeKind]?.isHere) throw new Error(`This machine has no store "${storeKind}" for REALMGATE_TEST_STORE.`);

/** Whether the run's store is in a database server. Only `export` and `import` need that. */
export const hasDatabase = storeKind !== 'served';

/** A server of the run's store for this test alone, which it may `kill`, `start`, `restart`, `freeze` and `thaw`. */
export async function ownDatabase() {
  const server = await STARTERS[storeKind]();
  onTestFinished(server.stop);
  return server;
}

/**
 * An empty `Store` that lasts until the test ends. `store.connect()` gives another way to the same data, such as another
 * process would have, and `await store.setting()` the value of `store` for a real one. Call both before you start what
 * uses them, so that it stops first.
 */
export function sharedStore() {
  const created = KINDS[storeKind].create();
  const connections = [];
  onTestFinished(() => Promise.allSettled(connections.map(async (opening) => (await opening).close())));

  function connect() {
    let opening, opened;
    async function open() {
      const store = await (await created).open();
      await migrate(store);
      return (opened = store);
    }
    const ready = () => (opening ??= connections[connections.push(open()) - 1]);
    const call =
      (name) =>
      (...args) =>
        opened ? opened[name](...args) : ready().then((store) => store[name](...args));
    // As a prototype, so that a test can replace a method and then delete its replacement.
    return Object.create({
      ...Object.fromEntries(
        ['get', 'list', 'range', 'patch', 'put', 'remove', 'commit'].map((name) => [name, call(name)]),
      ),
      shared: true,
      get problem() {
        return opened?.problem;
      },
      watch(table, listener) {
        let isWatching = true;
        const stopping = ready().then((store) => store.watch(table, (change) => isWatching && listener(change)));
        return () => void ((isWatching = false), stopping.then((stop) => stop()));
      },
      connect,
      setting: async () => (await created).setting,
    });
  }
  return connect();
}
