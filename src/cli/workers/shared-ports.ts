import { createServer, type Socket } from 'node:net';
import { addressMatcher, ignoreErrors, Listener, plainAddress, subscriberOf } from '../../net/index.js';
import type { ThrottledLog } from '../../plugins/index.js';
import { detach } from './socket-handles.js';
import type { WorkerProcess } from './worker-process.js';

/** Connections that may wait for a worker. Any more are closed. */
const MOST_WAITING = 4096;

interface Wanted {
  what: string;
  host: string;
  port: number;
}

interface SharedPort {
  key: string;
  listener: Listener;
  bound: Promise<number>;
  takers: Set<WorkerProcess>;
  /** These came while no worker took any. */
  waiting: Socket[];
  turn: number;
}

export const portKey = ({ what, host, port }: Wanted): string => `${what} ${host} ${port}`;

/** FNV-1a. */
const hashOf = (text: string) =>
  Buffer.from(text).reduce((hash, byte) => Math.imul(hash ^ byte, 16777619), 2166136261) >>> 8;

/** The ports that all workers serve. The parent accepts each connection and gives it to one, without reading from it. */
export class SharedPorts {
  readonly #ports = new Map<string, SharedPort>();
  readonly #warn: ThrottledLog;
  /** Such an address may stand for any number of clients. */
  #isCrowd = addressMatcher([]);

  constructor(warn: ThrottledLog) {
    this.#warn = warn;
  }

  /** Listens, unless it does already, and gives the real port. */
  async add(wanted: Wanted, worker: WorkerProcess): Promise<number> {
    // A restart may have changed these.
    const { trust_proxy, limits } = worker.assignment.launch.config;
    this.#isCrowd = addressMatcher([...trust_proxy, ...limits.exempt]);
    const port = this.#ports.get(portKey(wanted)) ?? this.#open(wanted);
    port.takers.add(worker);
    for (const socket of port.waiting.splice(0)) void this.#deliver(port, socket);
    return port.bound;
  }

  /** The port stays open, so that connections wait for the next worker and are not refused. */
  remove(worker: WorkerProcess, wanted?: Wanted): void {
    for (const { key, takers } of this.#ports.values()) if (!wanted || key === portKey(wanted)) takers.delete(worker);
  }

  async closeUnused(): Promise<void> {
    const unused = [...this.#ports.values()].filter(({ takers }) => takers.size === 0);
    for (const { key, waiting } of unused) {
      this.#ports.delete(key);
      for (const socket of waiting) socket.destroy();
    }
    await Promise.all(unused.map(({ listener }) => listener.close()));
  }

  #open(wanted: Wanted): SharedPort {
    const key = portKey(wanted);
    const accept = (socket: Socket) => void this.#deliver(port, ignoreErrors(socket));
    const listener = new Listener(createServer({ pauseOnConnect: true, noDelay: true }, accept), this.#warn);
    const bound = listener.listen(wanted.what, wanted.host, wanted.port);
    const port: SharedPort = { key, listener, bound, takers: new Set(), waiting: [], turn: 0 };
    this.#ports.set(key, port);
    bound.catch(() => this.#ports.delete(key));
    return port;
  }

  async #deliver(port: SharedPort, socket: Socket): Promise<void> {
    for (let worker; !socket.destroyed && (worker = this.#choose(port, socket));) {
      if (await worker.giveConnection(port.key, detach(socket).handle)) socket.destroy();
      else port.takers.delete(worker);
    }
    if (!socket.destroyed && port.waiting.length < MOST_WAITING) port.waiting.push(socket);
    else socket.destroy();
  }

  /** A client's connections go to one worker, which so sees all that its address does. A crowd's go to each in turn. */
  #choose(port: SharedPort, socket: Socket): WorkerProcess | undefined {
    const all = [...port.takers];
    const fit = all.filter(({ state, isStuck }) => state === 'ready' && !isStuck);
    const workers = fit.length > 0 ? fit : all;
    const address = plainAddress(socket.remoteAddress);
    if (!address || this.#isCrowd(address)) return workers[port.turn++ % workers.length];
    const hash = hashOf(subscriberOf(address));
    return (
      workers.find(({ number, assignment }) => number === (hash % assignment.count) + 1) ??
      workers[hash % workers.length]
    );
  }
}
