import { RealmgateError } from '../../wire/index.js';
import { BuiltInStore, type Exportable, type Scan } from '../built-in-store.js';
import { openUnlessAborted } from '../connecting.js';
import { pathOf, type Edit, type Outcomes } from '../edits.js';
import type { Bounds } from '../ranges.js';
import type { Change, Doc } from '../store.js';
import { WriteQueue, type EditBatch } from '../write-queue.js';
import { parseAddress } from './address.js';
import { createTables, createTriggers } from './create.js';
import { Database, TIMING, type Timing } from './database.js';
import { Feed } from './feed.js';
import { docOf, fromJsonb, keyOf } from './rows.js';
import { Tables } from './tables.js';
import { Writer } from './writer.js';

interface Options {
  /** Aborting it gives up on connecting. */
  signal?: AbortSignal;
  readOnly?: boolean;
  timing?: Partial<Timing>;
}

/** A store that processes share, in one schema of a PostgreSQL database. */
export class PostgresStore extends BuiltInStore implements Exportable {
  readonly shared = true;
  readonly #schema: string;
  readonly #database: Database;
  readonly #tables: Tables;
  readonly #writer: Writer;
  readonly #queue = new WriteQueue((batch) => this.#writeBatch(batch));
  readonly #feeds = new Set<Feed>();

  private constructor(url: string, { readOnly = false, timing }: Options) {
    super();
    const address = parseAddress(url);
    const onChange = (payload?: string) => this.#onChange(payload);
    this.#schema = address.schema;
    this.#database = new Database(address, { timing: { ...TIMING, ...timing }, readOnly, onChange });
    this.#tables = new Tables(address.schema, this.#database.read);
    this.#writer = new Writer(this.#database, address.schema);
  }

  /** Connects, or rejects with the reason. */
  static async open(url: string, options: Options = {}): Promise<PostgresStore> {
    const store = new PostgresStore(url, options);
    await openUnlessAborted(store.#database, options.signal);
    return store;
  }

  get problem(): string | undefined {
    return this.#database.problem ?? [...this.#feeds].find(({ problem }) => problem)?.problem;
  }

  createTables(tables: string[]): Promise<void> {
    return createTables(this.#database, this.#schema, tables);
  }

  scan(table: string): AsyncGenerator<Doc> {
    return docsOf(this.#tables, table);
  }

  withSnapshot<T>(job: (scan: Scan) => Promise<T>): Promise<T> {
    return this.#database.withSnapshot(async (read) => {
      const tables = new Tables(this.#schema, read);
      const names = await tables.names();
      return job((table) => {
        // Asking the server for a missing table would end the transaction.
        if (names.has(table)) return docsOf(tables, table);
        throw new RealmgateError('schema', `PostgreSQL has no table "${this.#schema}.${table}".`);
      });
    });
  }

  protected async readText(table: string, id: string): Promise<string | undefined> {
    const row = await this.#tables.row(table, keyOf(id));
    return row && fromJsonb(row[2]);
  }

  protected readRange(table: string, bounds: Bounds): Promise<Doc[]> {
    return this.#tables.range(table, bounds);
  }

  protected applyEdits(group: Edit[]): Promise<Outcomes> {
    return this.#queue.add(group);
  }

  protected finishEdits(): Promise<unknown> {
    return this.#queue.idle;
  }

  protected follow(table: string, listener: (change: Change) => void): () => void {
    const feed = new Feed(this.#tables, table, () => createTriggers(this.#database, this.#schema, table), listener);
    this.#feeds.add(feed);
    return () => {
      feed.stop();
      this.#feeds.delete(feed);
    };
  }

  protected release(): void {
    for (const feed of this.#feeds) feed.stop();
    this.#database.close();
  }

  #onChange(payload: string | undefined): void {
    const [, table, key] = /^(\w+)(?: (.*))?$/s.exec(payload ?? '') ?? [];
    for (const feed of this.#feeds)
      if (payload === undefined || feed.table === table) void feed.refresh(key === undefined ? 'all' : [key]);
  }

  /** A watcher may be waiting to see each write of its own process, so feeds read a row before it is written again. */
  async #writeBatch(batch: EditBatch): Promise<Outcomes> {
    const outcomes: Outcomes = new Map();
    for (const round of roundsOf(batch, new Set([...this.#feeds].map(({ table }) => table)))) {
      await this.#writer.write(round, outcomes);
      const written = round.flat().filter((edit) => outcomes.has(edit));
      await Promise.all(
        [...this.#feeds].flatMap((feed) => {
          const keys = written.filter(({ table }) => table === feed.table).map(({ id }) => keyOf(id));
          return keys.length && !feed.problem ? [feed.refresh(keys)] : [];
        }),
      );
    }
    return outcomes;
  }
}

async function* docsOf(tables: Tables, table: string): AsyncGenerator<Doc> {
  for await (const row of tables.scan(table)) yield docOf(row);
}

/** Splits a batch so that no round writes a watched document twice, and each document's edits keep their order. */
function roundsOf(batch: EditBatch, watched: Set<string>): EditBatch[] {
  const rounds: EditBatch[] = [];
  const earliest = new Map<string, number>();
  for (const group of batch) {
    const round = Math.max(...group.map((edit) => earliest.get(pathOf(edit)) ?? 0));
    (rounds[round] ??= []).push(group);
    for (const edit of group) earliest.set(pathOf(edit), watched.has(edit.table) ? round + 1 : round);
  }
  return rounds;
}
