import type { Socket } from 'node:net';
import { defineService } from '../plugins/index.js';

/** Takes a socket that another worker gave away. What that worker left unread comes first. */
export type SocketTaker = (socket: Socket, details: unknown) => void;

/** Tells the other workers that an address has used more of a limit, or with a negative amount, less. */
export type UsageTeller = (address: string, amount: number) => void;

/** The workers that one `realmgate start` runs, as one of them sees them. Only a worker has this service. */
export interface Workers {
  /** This worker's place, from 1. Its replacement has the same. */
  readonly number: number;
  readonly count: number;
  /** It has been replaced, and only finishes what it has. Give it nothing new. */
  readonly isRetiring: boolean;
  /** Tells the others that a process runs in this worker, and the worker's private HTTP address if that serves it. */
  announce(process: string, url: string | undefined): Promise<void>;
  /** Whether a process runs in one of these workers, this one included. */
  has(process: string): boolean;
  /** The private HTTP address of the worker in which a process runs, if that is another of these workers. */
  urlOf(process: string): string | undefined;
  /**
   * Has the parent listen, and spread the connections over the workers that ask for the same. Gives the real port, and
   * a function that ends this worker's share. `Listener.share` calls this.
   */
  listen(
    what: string,
    host: string,
    port: number,
    accept: (socket: Socket) => void,
  ): Promise<{ port: number; stop: () => void }>;
  /**
   * Gives a socket to the worker in which a process runs, with the bytes that are unread or were put back, and with JSON
   * for the taker. The socket closes here. It returns false, and changes nothing, for a TLS socket and for a process
   * that is not in another worker: bridge that client, with `Admission.attach`.
   */
  give(process: string, kind: string, socket: Socket, details?: unknown): boolean;
  /** Takes the sockets of a kind that are given to this worker. A kind has one taker: the last. */
  take(kind: string, taker: SocketTaker): void;
  /** Joins a limit on addresses to those of its name in the others. What is `held` is given back if its worker ends. */
  shareLimit(name: string, use: 'held' | 'spent', hear: UsageTeller): UsageTeller;
  /** Asks the parent to replace every worker, and to give rooms this long to finish. */
  restart(seconds: number): Promise<RestartStatus>;
  restartStatus(): Promise<RestartStatus>;
}

/** How the last restart of the workers stands. */
export interface RestartStatus {
  state: 'none' | 'running' | 'done' | 'failed';
  replaced: number;
  workers: number;
  error: string | null;
}

/** Its name is one that no game's own service has. */
export const Workers = defineService<Workers>('realmgate.workers');
