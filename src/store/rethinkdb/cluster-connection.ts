import { setMaxListeners } from 'node:events';
import { isIP } from 'node:net';
import { r, type Connection } from 'rethinkdb-ts';
import { RealmgateError } from '../../wire/index.js';
import { DEADLINES, failureOfAll, readPem, withDeadline } from '../connecting.js';
import { pause } from '../retry.js';
import { nameOf, type Server } from '../urls.js';
import type { Address } from './address.js';
import { explain } from './failures.js';
import { ServerClock, TOO_LATE } from './server-clock.js';

export interface Query<Result> {
  run(connection: Connection): Promise<Result>;
}

/** In milliseconds. A write, too, must arrive within `silence`. */
export const TIMING = {
  ...DEADLINES,
  /** For a connected server to reach its tables again. Past it, the next server is tried. */
  stranded: 15_000,
  /** For another process to make the tables that it has claimed. Past it, that process counts as dead. */
  claim: 10_000,
  /** For another process to decide a commit that holds a row which this one wants. Past it, the commit is aborted. */
  commit: 1000,
  /** The same, for a commit that is in nobody's way. */
  abandoned: 10_000,
};
export type Timing = typeof TIMING;

/** One connection to a cluster, kept alive, with a deadline on everything. While it is down, queries fail at once. */
export class ClusterConnection {
  readonly #address: Address;
  /** In the order in which they are tried. */
  readonly #servers: Server[];
  readonly #heartbeat: Query<unknown>;
  readonly #timing: Timing;
  readonly #closed = new AbortController();
  /** Destroys the socket. The driver's own `close` cannot reach one that is still connecting. */
  #socket = new AbortController();
  #connection?: Connection;
  #clock = new ServerClock();
  /** Until then, a write that was sent on a lost connection may still take effect. */
  #lateWritesUntil = 0;
  #server = '';
  #failure?: RealmgateError;

  constructor(address: Address, heartbeat: Query<unknown>, timing: Timing) {
    this.#address = address;
    this.#servers = [...address.servers];
    this.#heartbeat = heartbeat;
    this.#timing = timing;
    // Every call that waits listens to it.
    setMaxListeners(0, this.#closed.signal);
  }

  get problem(): string | undefined {
    return this.#failure?.message;
  }

  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  /** Connects, or rejects with the reason. From then on it reconnects by itself. */
  async open(): Promise<void> {
    await this.#connect();
    void this.#keepAlive();
  }

  close(): void {
    this.#closed.abort();
    this.#drop(new Error('the store is closed'));
  }

  async run<Result>(query: Query<Result>, deadline = this.#timing.query): Promise<Result> {
    const connection = this.#connection;
    if (!connection) throw new RealmgateError('unavailable', this.problem ?? 'RethinkDB is not connected.');
    try {
      return await this.#withDeadline(deadline, query.run(connection));
    } catch (error) {
      throw this.explain((this.#connection !== connection && this.#failure) || error);
    }
  }

  /** A write that was refused as late has done nothing. This process may have stalled, or the server's clock jumped. */
  async write<Result>(write: Query<Result>): Promise<Result> {
    const first = await this.#writeInTime(write);
    if (first !== TOO_LATE) return first;
    await this.run(this.#clock.reading);
    const second = await this.#writeInTime(write);
    if (second !== TOO_LATE) return second;
    throw this.explain(new Error('a write took too long to reach it'));
  }

  explain(error: unknown): RealmgateError {
    return explain(error, this.#server);
  }

  /**
   * A write that got no answer may be lying in a buffer or a frozen server, from where it would land on top of a newer
   * one. So a server refuses a write that arrives late, and no write is sent while an unanswered one could be on time.
   */
  async #writeInTime<Result>(write: Query<Result>): Promise<Result | typeof TOO_LATE> {
    while (this.#connection && performance.now() < this.#lateWritesUntil)
      await pause(this.closed, this.#lateWritesUntil - performance.now());
    const connection = this.#connection;
    const expiry = performance.now() + Math.min(this.#timing.silence, this.#timing.query);
    try {
      return await this.run(this.#clock.before(expiry, write));
    } catch (error) {
      if (connection && connection !== this.#connection)
        this.#lateWritesUntil = Math.max(this.#lateWritesUntil, expiry);
      throw error;
    }
  }

  async #keepAlive(): Promise<void> {
    let lastHealthy = performance.now();
    while (!this.closed.aborted) {
      try {
        if (!this.#connection) {
          await this.#connect();
          lastHealthy = performance.now();
        }
        await this.run(this.#clock.reading, this.#timing.silence);
        await this.run(this.#heartbeat, this.#timing.silence);
        if (this.#connection) this.#failure = undefined;
        lastHealthy = performance.now();
      } catch (error) {
        this.#failure = this.explain(error);
        if (performance.now() - lastHealthy > this.#timing.stranded) this.#tryNextServer(error);
      }
      await pause(this.closed, this.#failure ? undefined : this.#timing.heartbeat);
    }
  }

  /** A server that is cut off from its cluster keeps its connections, and fails every query. */
  #tryNextServer(reason: unknown): void {
    if (!this.#connection || this.#servers.length < 2) return;
    const next = this.#servers.findIndex((server) => nameOf(server) === this.#server) + 1;
    this.#servers.push(...this.#servers.splice(0, next));
    this.#drop(reason);
  }

  async #connect(): Promise<void> {
    const ca = await readPem('ca', this.#address.ca);
    const failures: RealmgateError[] = [];
    for (const server of this.#servers) {
      try {
        return await this.#connectTo(server, ca);
      } catch (error) {
        this.#drop(error);
        failures.push(this.#failure ?? this.explain(error));
      }
    }
    throw failureOfAll(failures);
  }

  async #connectTo({ host, port }: Server, ca: string | undefined): Promise<void> {
    const { user, password, tls } = this.#address;
    this.closed.throwIfAborted();
    const socket = (this.#socket = new AbortController());
    this.#server = nameOf({ host, port });
    const servername = isIP(host) ? undefined : host;
    const server = { host, port, tls, ca, servername, noDelay: true, signal: socket.signal };
    const connection = await this.#withDeadline(
      this.#timing.silence,
      r.connect({ server, user, password, silent: true }),
    );
    this.#clock = new ServerClock();
    await this.#withDeadline(this.#timing.silence, this.#clock.reading.run(connection));
    socket.signal.throwIfAborted();
    this.#connection = connection.once('close', () => {
      if (this.#socket === socket) this.#drop(new Error('the connection was lost'));
    });
  }

  /** An answer that is overdue ends the connection, which fails all else that waits on it. */
  #withDeadline<Result>(deadline: number, answer: Promise<Result>): Promise<Result> {
    const socket = this.#socket;
    return withDeadline(deadline, answer, (error) => this.#socket === socket && this.#drop(error));
  }

  #drop(reason: unknown): void {
    if (this.#socket.signal.aborted) return;
    this.#failure = this.explain(reason);
    this.#connection = undefined;
    this.#socket.abort();
  }
}
