import { randomUUID } from 'node:crypto';
import { RealmgateError } from '../../wire/index.js';
import { DEADLINES, failureOfAll } from '../connecting.js';
import { pause } from '../retry.js';
import { nameOf, type Server } from '../urls.js';
import type { Address } from './address.js';
import { explain, Refusal } from './failures.js';
import { Session, type Run } from './session.js';

/** In milliseconds. */
export const TIMING = {
  ...DEADLINES,
  /** For a row or a table that another transaction has locked. */
  lock: 2000,
};
export type Timing = typeof TIMING;

/** A race is lost only to a transaction that goes through, so losing this often means that something else is wrong. */
const MOST_ATTEMPTS = 20;

const STATE = `select pg_backend_pid(), current_setting('transaction_read_only') = 'on', getdatabaseencoding()`;
type State = [pid: number, isReadOnly: boolean, encoding: string];

export interface DatabaseOptions {
  timing: Timing;
  /** It neither writes nor listens, so a standby or a pooler will do. */
  readOnly: boolean;
  /** Called with the payload of each notification, and with none when some may have been missed. */
  onChange: (payload?: string) => void;
}

/** Reads do not wait behind a write's sync to disk, and heartbeats wait behind nothing. */
interface Sessions {
  server: Server;
  reader: Session;
  writer: Session;
  listener: Session;
  listenerPid: number;
}

/** The connections to a database, kept alive. While they are down, statements fail at once. */
export class Database {
  readonly timing: Timing;
  readonly #address: Address;
  readonly #options: DatabaseOptions;
  readonly #closed = new AbortController();
  /** Ends the present sessions. */
  #life = new AbortController();
  #sessions?: Sessions;
  #failure = new RealmgateError('unavailable', 'PostgreSQL is not connected.');

  constructor(address: Address, options: DatabaseOptions) {
    this.timing = options.timing;
    this.#address = address;
    this.#options = options;
  }

  get problem(): string | undefined {
    return this.#sessions ? undefined : this.#failure.message;
  }

  /** Connects, or rejects with the reason. From then on it reconnects by itself. */
  async open(): Promise<void> {
    await this.#connect();
    void this.#keepAlive();
  }

  close(): void {
    this.#closed.abort(new RealmgateError('unavailable', 'The store is closed.'));
    this.#life.abort(this.#closed.signal.reason);
  }

  readonly read: Run = async (sql, values) => this.#connected().reader.run(this.timing.query, sql, values);

  /** Runs a statement as a transaction of its own, and again if it loses a race. */
  readonly write: Run = async <Row extends unknown[]>(sql: string, values?: unknown[]) => {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#connected().writer.run<Row>(this.timing.query, sql, values);
      } catch (error) {
        if (!(error instanceof Refusal && error.isRace) || attempt === MOST_ATTEMPTS) throw error;
      }
    }
  };

  /** Runs a job whose reads all see one moment, on a connection of its own. */
  async withSnapshot<T>(job: (read: Run) => Promise<T>): Promise<T> {
    const life = new AbortController();
    try {
      const session = await Session.open(this.#address, this.#connected().server, life, this.timing.silence);
      const read: Run = (sql, values) => session.run(this.timing.query, sql, values);
      await read('begin isolation level repeatable read read only');
      const result = await job(read);
      await read('commit');
      return result;
    } finally {
      life.abort();
    }
  }

  #connected(): Sessions {
    if (this.#sessions) return this.#sessions;
    throw new RealmgateError('unavailable', this.#failure.message);
  }

  async #keepAlive(): Promise<void> {
    for (;;) {
      await (this.#sessions ? pause(this.#life.signal, this.timing.heartbeat) : pause(this.#closed.signal));
      if (this.#closed.signal.aborted) return;
      await (this.#sessions ? this.#beat(this.#sessions) : this.#connect()).catch((error: unknown) => {
        this.#life.abort(error);
        if (error instanceof RealmgateError) this.#failure = error;
      });
    }
  }

  async #beat({ server, listener, listenerPid }: Sessions): Promise<void> {
    const pid = await this.#checkState(listener, server);
    if (pid !== listenerPid && !this.#options.readOnly) throw this.#pooled(server);
  }

  async #connect(): Promise<void> {
    const failures: RealmgateError[] = [];
    for (const server of this.#address.servers) {
      this.#closed.signal.throwIfAborted();
      const life = (this.#life = new AbortController());
      try {
        const sessions = await this.#openSessions(server, life);
        life.signal.throwIfAborted();
        life.signal.addEventListener('abort', () => {
          this.#sessions = undefined;
          this.#failure = explain(life.signal.reason, nameOf(server));
        });
        this.#sessions = sessions;
        return this.#options.onChange();
      } catch (error) {
        life.abort(error);
        failures.push(explain(error, nameOf(server)));
      }
    }
    throw failureOfAll(failures);
  }

  async #openSessions(server: Server, life: AbortController): Promise<Sessions> {
    const { silence } = this.timing;
    const { schema, direct = server } = this.#address;
    const open = (where: Server) => Session.open(this.#address, where, life, silence);
    if (this.#options.readOnly) {
      const only = await open(server);
      return { server, reader: only, writer: only, listener: only, listenerPid: await this.#checkState(only, server) };
    }
    const [reader, writer, listener] = await Promise.all([open(server), open(server), open(direct)]);
    const listenerPid = await this.#checkState(listener, direct);

    // A pooler that lends a connection for one transaction accepts LISTEN, and then delivers nothing. So try it out.
    const probe = randomUUID();
    const heard = new Set<string>();
    listener.onNotification((channel, payload) =>
      channel === schema ? this.#options.onChange(payload) : heard.add(channel),
    );
    await listener.run(silence, `listen "${probe}"`);
    await writer.run(silence, `notify "${probe}"`);
    // The server sends what has been notified before it answers.
    await listener.run(silence, 'select');
    await listener.run(silence, `unlisten "${probe}"`);
    if (!heard.has(probe)) throw this.#pooled(direct);
    await listener.run(silence, `listen "${schema}"`);
    return { server, reader, writer, listener, listenerPid };
  }

  /** Gives the id of the session's process on the server. */
  async #checkState(session: Session, server: Server): Promise<number> {
    const [[pid, isReadOnly, encoding] = [0, false, '']] = await session.run<State>(this.timing.silence, STATE);
    if (isReadOnly && !this.#options.readOnly)
      throw explain(new Error('it is a standby, or read-only'), nameOf(server));
    if (encoding === 'UTF8' || encoding === 'SQL_ASCII') return pid;
    const message = `The database's encoding is ${encoding}, which cannot hold every name. Make one with "createdb --encoding UTF8 --template template0".`;
    throw new RealmgateError('config', message);
  }

  #pooled(server: Server): RealmgateError {
    const advice = `If it is a pooler in transaction mode, name the database's own address in the URL, as direct=host:port.`;
    return new RealmgateError('config', `PostgreSQL at ${nameOf(server)} delivers no notifications. ${advice}`);
  }
}
