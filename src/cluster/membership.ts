import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { Http, reject } from '../http/index.js';
import { throttledLog, withTimeout, type Context } from '../plugins/index.js';
import { CLUSTER_KEY_ID, META_TABLE, PROCESSES_TABLE, Store, whenAvailable } from '../store/index.js';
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

async function agreeOnKey(store: Store): Promise<string> {
  await store.put(META_TABLE, [
    { doc: { id: CLUSTER_KEY_ID, key: randomBytes(32).toString('hex') }, expect: 'absent' },
  ]);
  const key = (await store.get(META_TABLE, CLUSTER_KEY_ID))?.key;
  if (typeof key === 'string' && key.length >= 32) return key;
  throw new RealmgateError(
    'data',
    `The row ${CLUSTER_KEY_ID} of ${META_TABLE} holds no key. Delete it, and one is made.`,
  );
}

export async function createMembership(
  own: ProcessRow,
  beatMs: number,
  { use, has, every, log, signal }: Context,
): Promise<Membership> {
  const [store, http] = [use(Store), use(Http)];
  // Not the plugin's signal: links and leases are needed until every other plugin has stopped.
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const handshake = new Handshake(own.id, await whenAvailable(() => agreeOnKey(store), signal));
  const table = new ProcessTable(own, store, beatMs, closing.signal);
  const roles = has(RoleLinks) ? use(RoleLinks) : undefined;
  const mesh = new Mesh(table, { handshake, roles }, log, closing.signal);
  const warn = throttledLog(log);
  const accept = handshake.acceptor(
    (process, socket) => mesh.adopt(process, socket),
    ({ message }) => warn({ cause: message.trim() }, 'Refused a link that did not prove the cluster key'),
  );

  const followTable = () =>
    new Promise<void>((resolve) => {
      signal.addEventListener('abort', () => resolve());
      store.watch(PROCESSES_TABLE, (change) => resolve(table.apply(change)));
    });

  return {
    mesh,
    async enter() {
      roles?.accept(own.id, (process, stream) => mesh.adopt(process, stream), closing.signal);
      http.mount(LINK_PATH, {
        upgrade(request, socket, head, caller) {
          if (!http.allow(caller))
            return reject(socket, new RealmgateError('limit', 'Too many requests from your address.'));
          // A process on another machine reaches all workers at one port.
          const called = request.url?.slice(LINK_PATH.length) ?? '';
          if (!http.giveUpgrade(called, request, head) && !http.forward(called, request, socket))
            accept(request, socket);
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
