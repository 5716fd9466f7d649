import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import type { Server, Socket } from 'node:net';
import { devNull } from 'node:os';
import type { Duplex } from 'node:stream';
import type { ThrottledLog } from '../plugins/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import { authority } from './addresses.js';
import type { Workers } from './workers.js';

/** Connections that the kernel may queue, so that a reconnect storm waits instead of being dropped. */
const BACKLOG = 4096;
/** How long open sockets get to finish at a stop. */
const GRACE_MS = 500;
/** How soon after a new connection to see whether there is room for more. */
const PROBE_MS = 500;

const CAUSES: Record<string, string> = {
  EADDRINUSE: 'the port is already in use',
  EACCES: 'this user may not use that port',
  EADDRNOTAVAIL: 'this machine has no such address',
  ENOTFOUND: 'that name is unknown',
};

const OUT_OF_DESCRIPTORS = 'Out of file descriptors, so new connections are being closed. Raise the limit (ulimit -n)';

/** Node then closes each new connection, and reports nothing. */
function isOutOfDescriptors(): boolean {
  try {
    closeSync(openSync(devNull, 'r'));
    return false;
  } catch (error) {
    return /^E[MN]FILE/.test(messageOf(error));
  }
}

const ignore = () => undefined;

/** A socket that fails also closes, which is what its holder watches. */
export const ignoreErrors = <S extends Duplex>(socket: S): S => socket.on('error', ignore);

/** A server that says plainly why it cannot listen, and that closes promptly whatever its peers do. */
export class Listener {
  readonly #server: Server;
  readonly #sockets = new Set<Socket>();
  /** One function serves every socket. */
  readonly #forget: (this: Socket) => void;
  #probe?: NodeJS.Timeout;
  #stopSharing?: () => void;
  #closed?: Promise<unknown>;

  constructor(server: Server, warn: ThrottledLog) {
    this.#server = server;
    const sockets = this.#sockets;
    this.#forget = function () {
      sockets.delete(this);
    };
    const probe = () => {
      this.#probe = undefined;
      if (isOutOfDescriptors()) warn({ sockets: sockets.size }, OUT_OF_DESCRIPTORS);
    };
    server.on('connection', (socket) => {
      this.adopt(socket);
      this.#probe ??= setTimeout(probe, PROBE_MS);
    });
    // Accepting works again by itself.
    server.once('listening', () => server.on('error', (err) => warn({ err }, 'Cannot accept a connection')));
  }

  get sockets(): ReadonlySet<Socket> {
    return this.#sockets;
  }

  /** Gives the real port. `what` names the listener in an error. */
  async listen(what: string, host: string, port: number): Promise<number> {
    try {
      await once(this.#server.listen({ host, port, backlog: BACKLOG }), 'listening');
    } catch (error) {
      const cause = (error instanceof Error && 'code' in error && CAUSES[String(error.code)]) || messageOf(error);
      throw new RealmgateError('port', `${what} cannot listen on ${authority(host, port)}: ${cause}.`, {
        cause: error,
      });
    }
    const address = this.#server.address();
    return typeof address === 'object' && address ? address.port : port;
  }

  /** Like `listen`, on a port that all workers share. */
  async share(workers: Workers, what: string, host: string, port: number): Promise<number> {
    const shared = await workers.listen(what, host, port, (socket) => this.#server.emit('connection', socket));
    this.#stopSharing = shared.stop;
    return shared.port;
  }

  /** Counts a socket that another worker gave away among this listener's own, so that it closes with them. */
  adopt(socket: Socket): void {
    this.#sockets.add(socket.on('close', this.#forget));
  }

  /** Frees the port, and leaves the open sockets alone. */
  stopListening(): void {
    this.#stopSharing?.();
    this.#closed ??= new Promise((resolve) => this.#server.close(resolve));
  }

  async close(): Promise<void> {
    const timer = setTimeout(() => {
      for (const socket of this.#sockets) socket.destroy();
    }, GRACE_MS);
    this.stopListening();
    // The server waits only for the sockets that it accepted itself.
    const closes = Array.from(this.#sockets, (socket) => new Promise((resolve) => socket.once('close', resolve)));
    await Promise.all([this.#closed, ...closes]);
    clearTimeout(timer);
    clearTimeout(this.#probe);
  }
}
