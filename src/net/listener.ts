import { once } from 'node:events';
import type { Server, Socket } from 'node:net';
import type { SparingLog } from '../plugins/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import { authority } from './addresses.js';

/** Connections that the kernel may queue, so that a reconnect storm waits instead of being dropped. */
const BACKLOG = 4096;
/** How long open sockets get to finish at a stop. */
const GRACE_MS = 500;

const CAUSES: Record<string, string> = {
  EADDRINUSE: 'the port is already in use',
  EACCES: 'this user may not use that port',
  EADDRNOTAVAIL: 'this machine has no such address',
  ENOTFOUND: 'that name is unknown',
};

/** A server that says plainly why it cannot listen, and that closes promptly whatever its peers do. */
export class Listener {
  readonly #server: Server;
  readonly #sockets = new Set<Socket>();

  constructor(server: Server, warn: SparingLog) {
    this.#server = server;
    const sockets = this.#sockets;
    function forget(this: Socket) {
      sockets.delete(this);
    }
    server.on('connection', (socket) => sockets.add(socket.on('close', forget)));
    // Accepting fails when file descriptors run out, and works again by itself.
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

  async close(): Promise<void> {
    const timer = setTimeout(() => {
      for (const socket of this.#sockets) socket.destroy();
    }, GRACE_MS);
    await new Promise((resolve) => this.#server.close(resolve));
    clearTimeout(timer);
  }
}
