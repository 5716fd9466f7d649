import { r, type RDatum } from 'rethinkdb-ts';
import { RealmgateError } from '../../wire/index.js';
import { BuiltInStore } from '../built-in-store.js';
import { replay, type Outcomes } from '../edits.js';
import { refusal } from '../limits.js';
import { TABLES } from '../schema.js';
import type { Change, Doc } from '../store.js';
import type { Batch } from '../write-queue.js';
import { parseAddress } from './address.js';
import { createTables } from './create-tables.js';
import { Feed } from './feed.js';
import { ClusterConnection, TIMING, type Timing } from './cluster-connection.js';
import { keyOf, numberOf, toDoc, type RowKey } from './rows.js';
import { TableQueries } from './table-queries.js';

/** The store that processes share. */
export class RethinkStore extends BuiltInStore {
  readonly shared = true;
  protected override readonly linger = 10;
  readonly #database: string;
  readonly #timing: Timing;
  readonly #cluster: ClusterConnection;
  readonly #tables = new Map<string, TableQueries>();
  /** Each with the name of its table. */
  readonly #feeds = new Map<Feed, string>();

  private constructor(url: string, timing: Timing) {
    super();
    const address = parseAddress(url);
    this.#database = address.database;
    this.#timing = timing;
    this.#cluster = new ClusterConnection(address, heartbeat(address.database), timing);
  }

  /** Connects, or rejects with the reason. Aborting the signal gives up on that. */
  static async open(
    url: string,
    { signal, timing }: { signal?: AbortSignal; timing?: Partial<Timing> } = {},
  ): Promise<RethinkStore> {
    const store = new RethinkStore(url, { ...TIMING, ...timing });
    const giveUp = () => store.#cluster.close();
    signal?.throwIfAborted();
    signal?.addEventListener('abort', giveUp);
    await store.#cluster.open().finally(() => signal?.removeEventListener('abort', giveUp));
    return store;
  }

  get problem(): string | undefined {
    return this.#cluster.problem ?? [...this.#feeds.keys()].find(({ problem }) => problem)?.problem;
  }

  async createTables(tables: string[]): Promise<void> {
    await createTables(this.#cluster, this.#database, tables, this.#timing.claim);
  }

  async *scan(table: string): AsyncGenerator<Doc> {
    let rows: string[] = [];
    do {
      rows = await this.#cluster.run(this.#table(table).page(rows));
      yield* rows.map(toDoc);
    } while (rows.length);
  }

  protected async read(table: string, id: string): Promise<string | undefined> {
    for (const key of [numberOf(table, id), keyOf(id)]) {
      const row = key === undefined ? null : await this.#cluster.run(this.#table(table).row(key));
      if (row) return JSON.stringify(toDoc(row));
    }
  }

  protected async commit(table: string, batch: Batch): Promise<Outcomes> {
    const outcomes: Outcomes = new Map();
    // A row's edits in one query are one change in the feed, and a watcher may be waiting to see each of its own.
    const isWatched = [...this.#feeds.values()].includes(table);
    for (const round of isWatched ? oneEditEach(batch) : [batch]) await this.#write(table, round, outcomes);
    return outcomes;
  }

  async #write(table: string, batch: Batch, outcomes: Outcomes): Promise<void> {
    const writes = this.#table(table).writes(batch, await this.#keysFor(table, [...batch.keys()]));
    // Both halves end before the next batch starts, even if one fails.
    const answers = writes.map((write) => this.#cluster.write(write).catch(unfinished));
    await Promise.allSettled(answers);
    const before = new Map<string, { text: string; reason: string | null }>();
    for (const { rows, error } of await Promise.all(answers)) {
      if (error) throw new RealmgateError('unavailable', `RethinkDB did not finish a write to "${table}": ${error}`);
      for (const [row, reason] of rows) {
        const doc = toDoc(row);
        before.set(doc.id, { text: JSON.stringify(doc), reason });
      }
    }
    for (const [id, edits] of batch) {
      const { text, reason } = before.get(id) ?? {};
      if (!reason) replay(text, edits, outcomes);
      else if (edits.length === 1) for (const edit of edits) outcomes.set(edit, refusal(id, reason));
      // The row is as it was, and only some of its edits may be at fault.
      else for (const edit of edits) await this.#write(table, new Map([[id, [edit]]]), outcomes);
    }
  }

  protected follow(table: string, listener: (change: Change) => void): () => void {
    const feed = new Feed(this.#cluster, this.#table(table), listener);
    this.#feeds.set(feed, table);
    return () => {
      feed.stop();
      this.#feeds.delete(feed);
    };
  }

  protected release(): void {
    for (const feed of this.#feeds.keys()) feed.stop();
    this.#cluster.close();
  }

  /** The id "7" means the row whose key is the number 7, if someone has written one. */
  async #keysFor(table: string, ids: string[]): Promise<(id: string) => RowKey> {
    const numbers = ids.flatMap((id) => numberOf(table, id) ?? []);
    const taken = numbers.length ? await this.#cluster.run(this.#table(table).keysAmong(numbers)) : [];
    const keys = new Map(taken.map((key) => [String(key), key]));
    return (id) => keys.get(id) ?? keyOf(id);
  }

  #table(name: string): TableQueries {
    const table = this.#tables.get(name) ?? new TableQueries(this.#database, name);
    this.#tables.set(name, table);
    return table;
  }
}

/** A query can fail after it has written some rows, and `invalid` would promise that it wrote none. */
function unfinished(error: unknown): never {
  throw error instanceof RealmgateError && error.code === 'invalid'
    ? new RealmgateError('unavailable', error.message)
    : error;
}

/** The first edit of every document, then the second, and so on. */
function oneEditEach(batch: Batch): Batch[] {
  const rounds: Batch[] = [];
  for (const [id, edits] of batch)
    for (const [round, edit] of edits.entries()) (rounds[round] ??= new Map()).set(id, [edit]);
  return rounds;
}

/** Reads from each of our tables that exists, since a server answers before its tables do, and without them. */
function heartbeat(database: string) {
  const db = r.db(database);
  const reads = db
    .tableList()
    .setIntersection(TABLES)
    .map((table: RDatum) => db.table(table).get('').eq(null));
  return r.branch(r.dbList().contains(database), reads, null);
}
