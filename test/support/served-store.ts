import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MemoryStore, migrate, serveStore } from '../../src/store/index.js';
import { FailingStore } from '../../src/testing/failing-store.js';

/** Stands in for a database server: this process serves stores to others, as a parent does to its workers. */
export function startServedStores() {
  const folder = mkdtempSync(join(tmpdir(), 'realmgate-served-'));
  const served = new Map();
  const sockets = new Set();
  let names = 0;
  const each = (act) => served.forEach(({ store }) => act(store));

  function serve(path) {
    const inner = new MemoryStore({ shared: true });
    const migrated = migrate(inner);
    const store = new FailingStore(inner);
    const server = createServer((socket) => {
      sockets.add(socket);
      void migrated.then(() => serveStore(store, socket));
    });
    return { store, server: server.listen(path) };
  }

  return {
    /** The `store` setting for a store, by default one that no other test has used. */
    url(name = `test_${++names}`) {
      const path = join(process.platform === 'win32' ? '\\\\?\\pipe' : '', folder, name);
      if (!served.has(name)) served.set(name, serve(path));
      return `served:${path}`;
    },
    kill: async () => each((store) => store.fail()),
    start: async () => each((store) => store.recover()),
    restart: async () => each((store) => (store.fail(), store.recover())),
    freeze: async () => each((store) => store.freeze()),
    thaw: () => each((store) => store.recover()),
    async stop() {
      for (const socket of sockets) socket.destroy();
      await Promise.all([...served.values()].map(({ server }) => once(server.close(), 'close')));
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
