import { setMaxListeners } from 'node:events';
import { Http, reject } from '../http/index.js';
import { throttledLog, withTimeout, type Context } from '../plugins/index.js';
import { PROCESSES_TABLE, Store, whenAvailable } from '../store/index.js';
import { RealmgateError } from '../wire/index.js';
import { Handshake, LINK_PATH } from './link/handshake.js';
import { RoleLinks } from './link/role-links.js';
import { Mesh } from './mesh.js';
import { ProcessTable, type ProcessRow } from './process-table.js';

/** How long a start waits for its first links, so that its first server list is whole. */
const FIRST_LINKS_MS = 1000;

/** One process's part in a service of many. */
export interface Membership {
  mesh: Mesh;
  /** Publishes this process's row, and links to the others. */
  enter(): Promise<void>;
  leave(): Promise<void>;
}

export function createMembership(
  own: ProcessRow,
  beatMs: number,
  { use, has, every, log, signal }: Context,
): Membership {
  const [store, http] = [use(Store), use(Http)];
  // Not the plugin's signal: links and leases are needed until every other plugin has stopped.
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const table = new ProcessTable(own, store, beatMs, closing.signal);
  const handshake = new Handshake(table);
  const roles = has(RoleLinks) ? use(RoleLinks) : undefined;
  const mesh = new Mesh(table, { handshake, roles }, log, closing.signal);
  const warn = throttledLog(log);
  const adopt = mesh.adopt.bind(mesh);
  const warnOfRefusal = ({ message }: Error) =>
    warn({ cause: message.trim() }, 'Refused a link that did not prove its key');

  const followTable = () =>
    new Promise<void>((resolve) => {
      signal.addEventListener('abort', () => resolve());
      store.watch(PROCESSES_TABLE, (change) => resolve(table.apply(change)));
    });

  return {
    mesh,
    async enter() {
      roles?.accept(own.id, adopt, closing.signal);
      http.mount(LINK_PATH, {
        // Or two processes that start together would each wait for the other.
        duringStart: true,
        upgrade(request, socket, head, caller) {
          if (!http.allow(caller))
            return reject(socket, new RealmgateError('limit', 'Too many requests from your address.'));
          // A process on another machine reaches all workers at one port.
          const called = request.url?.slice(LINK_PATH.length) ?? '';
          if (!http.giveUpgrade(called, request, head) && !http.forward(called, request, socket))
            void handshake.accept(request, socket, adopt, warnOfRefusal);
        },
      });
      await whenAvailable(() => table.renew(), signal);
      signal.throwIfAborted();
      await followTable();
      signal.throwIfAborted();
      await withTimeout(FIRST_LINKS_MS, mesh.connectAll());
      every(beatMs, () => closing.signal.aborted || mesh.beat());
    },
    async leave() {
      closing.abort(new RealmgateError('unavailable', 'Realmgate is stopping.'));
      // If the store is down, the others find that nothing listens at its address and clear the row themselves.
      await Promise.allSettled([table.leave(), mesh.close()]);
    },
  };
}
