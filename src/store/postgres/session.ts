import { Socket } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { Client } from 'pg';
import type { RealmgateError } from '../../wire/index.js';
import { readPem, withDeadline } from '../connecting.js';
import { nameOf, type Server } from '../urls.js';
import type { Address, Tls } from './address.js';
import { explain, Refusal } from './failures.js';

/** Runs a statement, and gives its rows as arrays. */
export type Run = <Row extends unknown[]>(sql: string, values?: unknown[]) => Promise<Row[]>;

/**
 * One connection, with a deadline on everything. Statements are pipelined, and none is prepared by name, which a pooler
 * would lose. Sessions that share a `life` end together: any of them aborts it with the reason, and all then fail.
 */
export class Session {
  readonly #client: Client;
  readonly #server: string;
  readonly #life: AbortController;

  private constructor(client: Client, server: Server, life: AbortController) {
    this.#client = client.on('error', this.#fail);
    this.#server = nameOf(server);
    this.#life = life;
  }

  static async open(address: Address, server: Server, life: AbortController, deadline: number): Promise<Session> {
    const { user, password, database, tls } = address;
    const ssl = tls ? await tlsOptionsOf(tls) : false;
    life.signal.throwIfAborted();
    const socket = new Socket();
    const client = new Client({
      ...server,
      user,
      database,
      // As a function, so that the driver looks for none in the environment or the home folder.
      password: () => password,
      ssl,
      sslnegotiation: 'postgres',
      enableChannelBinding: tls?.bindsChannel,
      application_name: 'realmgate',
      keepAlive: true,
      keepAliveInitialDelayMillis: 30_000,
      pipeline: true,
      stream: () => socket,
    });
    const session = new Session(client, server, life);
    const connected = client.connect();
    life.signal.addEventListener('abort', () => {
      // Says goodbye if it can, but never waits for a frozen server.
      void client.end();
      socket.destroy();
    });
    // A client that is ended while it connects never settles.
    const ended = new Promise((_, reject) => socket.once('close', () => setImmediate(reject, new Error('it hung up'))));
    await session.#answer(Promise.race([connected, ended]), deadline);
    return session;
  }

  async run<Row extends unknown[]>(deadline: number, text: string, values?: unknown[]): Promise<Row[]> {
    return (await this.#answer(this.#client.query<Row>({ text, values, rowMode: 'array' }), deadline)).rows;
  }

  onNotification(listener: (channel: string, payload: string) => void): void {
    this.#client.on('notification', ({ channel, payload = '' }) => listener(channel, payload));
  }

  async #answer<Result>(answer: Promise<Result>, deadline: number): Promise<Result> {
    try {
      return await withDeadline(deadline, answer, this.#fail);
    } catch (error) {
      const failure = explain(error, this.#server);
      throw failure instanceof Refusal ? failure : this.#fail(failure);
    }
  }

  /** Gives the first reason, since the failures that follow from it say less. */
  readonly #fail = (error: unknown): RealmgateError => {
    this.#life.abort(explain(error, this.#server));
    return explain(this.#life.signal.reason, this.#server);
  };
}

async function tlsOptionsOf({ verifies, sslrootcert, sslcert, sslkey }: Tls): Promise<ConnectionOptions> {
  return {
    ca: await readPem('sslrootcert', sslrootcert),
    cert: await readPem('sslcert', sslcert),
    key: await readPem('sslkey', sslkey),
    rejectUnauthorized: verifies !== 'nothing',
    ...(verifies === 'issuer' && { checkServerIdentity: () => undefined }),
  };
}
