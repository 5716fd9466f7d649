import type { Socket } from 'node:net';
import { defineService } from '../plugins/index.js';

/** Takes a socket that another worker gave away. What that worker left unread comes first. */
export type SocketTaker = (socket: Socket, details: unknown) => void;

/** The workers that one `realmgate start` runs, as one of them sees them. Only a worker has this service. */
export interface Workers {
  /** This worker's place, from 1. Its replacement has the same. */
  readonly number: number;
  readonly count: number;
  /**
   * Has the parent listen, and spread the connections over the workers that ask with the same `what`. Gives the real
   * port, and a function that ends this worker's share. A `Listener` calls this.
   */
  listen(
    what: string,
    host: string,
    port: number,
    accept: (socket: Socket) => void,
  ): Promise<{ port: number; stop: () => void }>;
  /** The private HTTP address of the worker in which a process runs, if that is another worker of the same parent. */
  urlOf(process: string): string | undefined;
  /**
   * Gives a socket to the worker in which a process runs, with the bytes that are unread or were put back, and with JSON
   * for the taker. The socket closes here. It returns false, and changes nothing, for a TLS socket and for a process
   * that is not in another worker: bridge that client, with `Admission.attach`.
   */
  give(process: string, kind: string, socket: Socket, details?: unknown): boolean;
  /** Takes the sockets of a kind that are given to this worker, until the plugin unloads. */
  take(kind: string, taker: SocketTaker): void;
}

/** Its name is one that no game's own service has. */
export const Workers = defineService<Workers>('realmgate/workers');
