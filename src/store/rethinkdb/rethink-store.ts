import { r, type RDatum } from 'rethinkdb-ts';
import { RealmgateError } from '../../wire/index.js';
import { BuiltInStore, type Exportable, type Scan } from '../built-in-store.js';
import { openUnlessAborted } from '../connecting.js';
import { pathOf, replay, type Edit, type Outcomes } from '../edits.js';
import { refusal } from '../limits.js';
import { compareIds, isInBounds, type Bounds } from '../ranges.js';
import { pause } from '../retry.js';
import { isMissingTable, TABLES } from '../schema.js';
import type { Change, Doc } from '../store.js';
import { SERVERS_TABLE } from '../tables.js';
import { WriteQueue, type EditBatch } from '../write-queue.js';
import { parseAddress } from './address.js';
import { ClusterConnection, TIMING, type Timing } from './cluster-connection.js';
import { allDone, Commits, COMMITS_TABLE } from './commits.js';
import { createTables } from './create-tables.js';
import { Database } from './database.js';
import { Feed } from './feed.js';
import { keyOf, numberOf, parseRow, type ParsedRow } from './rows.js';
import { spansOf } from './spans.js';
import type { EditsById, Span } from './table-queries.js';

/** A busy table's writes are held back this long, to make fewer and larger batches. */
const BATCH_DELAY_MS = 10;
const INDEX_POLL_MS = 50;

/** The store that processes share. */
export class RethinkStore extends BuiltInStore implements Exportable {
  readonly shared = true;
  readonly #cluster: ClusterConnection;
  readonly #database: Database;
  readonly #commits: Commits;
  readonly #queues = new Map<string, WriteQueue>();
  /** For each document that a commit of this process is writing, the last call that writes it. */
  readonly #lastCalls = new Map<string, Promise<unknown>>();
  readonly #feeds = new Set<Feed>();
  #isSweeping = false;

  private constructor(url: string, timing: Timing) {
    super();
    const address = parseAddress(url);
    this.#cluster = new ClusterConnection(address, heartbeat(address.database), timing);
    this.#database = new Database(address.database, this.#cluster, timing);
    this.#commits = new Commits(this.#database);
  }

  /** Connects, or rejects with the reason. Aborting the signal gives up on that. */
  static async open(
    url: string,
    { signal, timing }: { signal?: AbortSignal; timing?: Partial<Timing> } = {},
  ): Promise<RethinkStore> {
    const store = new RethinkStore(url, { ...TIMING, ...timing });
    await openUnlessAborted(store.#cluster, signal);
    return store;
  }

  get problem(): string | undefined {
    return this.#cluster.problem ?? [...this.#feeds].find(({ problem }) => problem)?.problem;
  }

  async createTables(tables: string[]): Promise<void> {
    const { name, timing } = this.#database;
    await createTables(this.#cluster, name, [...tables, COMMITS_TABLE], timing.claim);
    await allDone(tables.filter((table) => table !== SERVERS_TABLE).map((table) => this.#indexLongIds(table)));
    if (!this.#isSweeping) void this.#commits.keepSweeping();
    this.#isSweeping = true;
  }

  async *scan(table: string): AsyncGenerator<Doc> {
    for await (const docs of this.#pages(table)) yield* docs;
  }

  async withSnapshot<T>(job: (scan: Scan) => Promise<T>): Promise<T> {
    const { snapshots } = this.#commits;
    const hasCommits = await this.#cluster.run(snapshots.running).then(
      () => true,
      (error: unknown) => {
        if (isMissingTable(error)) return false;
        throw error;
      },
    );
    if (!hasCommits) return job((table) => this.scan(table));
    return snapshots.during(async (snapshot) => {
      await this.#commits.settleAll();
      return job((table) => snapshots.scan(snapshot, table, this.#pages(table)));
    });
  }

  protected async readText(table: string, id: string): Promise<string | undefined> {
    for (const key of [numberOf(table, id), keyOf(id)]) {
      const doc =
        key === undefined ? undefined : await this.#commits.docOf(table, await this.#database.row(table, key));
      if (doc) return JSON.stringify(doc);
    }
  }

  protected async readRange(table: string, bounds: Bounds): Promise<Doc[]> {
    const firstOf = async (span: Span | undefined, limit: number) => {
      const found: Doc[] = [];
      // One more, since the span may begin with the id that the range comes after.
      for await (const docs of this.#pages(table, span, limit + 1))
        if (found.push(...docs.filter(({ id }) => isInBounds(id, bounds))) >= limit) break;
      return found;
    };
    // Other programs may key `servers` by numbers, which RethinkDB orders apart from text. That table is small.
    const parts =
      table === SERVERS_TABLE
        ? [firstOf(undefined, Infinity)]
        : spansOf(bounds).map((span) => firstOf(span, bounds.limit));
    const docs = (await Promise.all(parts)).flat();
    return docs.sort((a, b) => compareIds(a.id, b.id)).slice(0, bounds.limit);
  }

  /** Single edits go in batches, a table at a time. A commit goes alone, between the other calls for its documents. */
  protected applyEdits(group: Edit[]): Promise<Outcomes> {
    const single = group.length === 1 ? group[0] : undefined;
    if (single && !this.#lastCalls.has(pathOf(single))) return this.#queueOf(single.table).add(group);
    const paths = group.map(pathOf);
    const earlier = group.map((edit) => this.#lastCalls.get(pathOf(edit)) ?? this.#queueOf(edit.table).idle);
    const outcomes = Promise.all(earlier).then(async (): Promise<Outcomes> => {
      if (single) return this.#queueOf(single.table).add(group);
      return new Map((await this.#commits.run(group)) ? group.map((edit) => [edit, undefined]) : []);
    });
    const forget = () => paths.forEach((path) => this.#lastCalls.get(path) === call && this.#lastCalls.delete(path));
    const call: Promise<void> = outcomes.then(forget, forget);
    for (const path of paths) this.#lastCalls.set(path, call);
    return outcomes;
  }

  protected finishEdits(): Promise<unknown> {
    return Promise.all([...this.#lastCalls.values(), ...[...this.#queues.values()].map(({ idle }) => idle)]);
  }

  protected follow(table: string, listener: (change: Change) => void): () => void {
    const feed = new Feed(this.#database, this.#commits, table, listener);
    this.#feeds.add(feed);
    return () => {
      feed.stop();
      this.#feeds.delete(feed);
    };
  }

  protected release(): void {
    for (const feed of this.#feeds) feed.stop();
    this.#cluster.close();
  }

  async *#pages(table: string, span?: Span, most?: number): AsyncGenerator<Doc[]> {
    for await (const rows of this.#database.pages(table, span, most)) {
      const docs = await Promise.all(rows.map((row) => this.#commits.docOf(table, row)));
      yield docs.filter((doc) => doc !== undefined);
    }
  }

  async #indexLongIds(table: string): Promise<void> {
    const isReady = () =>
      this.#cluster.run(this.#database.table(table).indexLongIds()).catch((error: unknown) => {
        // Another process has just begun to build it.
        if (error instanceof RealmgateError && error.code === 'conflict') return false;
        throw error;
      });
    while (!(await isReady())) await pause(this.#cluster.closed, INDEX_POLL_MS);
  }

  #queueOf(table: string): WriteQueue {
    const queue = this.#queues.get(table) ?? new WriteQueue((batch) => this.#writeBatch(table, batch), BATCH_DELAY_MS);
    this.#queues.set(table, queue);
    return queue;
  }

  async #writeBatch(table: string, batch: EditBatch): Promise<Outcomes> {
    const byId: EditsById = new Map();
    for (const edit of batch.flat()) byId.set(edit.id, [...(byId.get(edit.id) ?? []), edit]);
    const outcomes: Outcomes = new Map();
    // A row's edits in one query are one change in the feed, and a watcher may be waiting to see each of its own.
    const isWatched = [...this.#feeds].some((feed) => feed.table === table);
    for (const round of isWatched ? oneEditEach(byId) : [byId]) await this.#write(table, round, outcomes);
    return outcomes;
  }

  async #write(table: string, batch: EditsById, outcomes: Outcomes): Promise<void> {
    const writes = this.#database.table(table).writes(batch, await this.#database.keysFor(table, [...batch.keys()]));
    const before = new Map<string, ParsedRow & { reason: string | null }>();
    for (const { rows, error } of await allDone(writes.map((write) => this.#cluster.write(write).catch(unfinished)))) {
      if (error) throw new RealmgateError('unavailable', `RethinkDB did not finish a write to "${table}": ${error}`);
      for (const [text, reason] of rows) {
        const row = parseRow(text);
        before.set(row.id, { ...row, reason });
      }
    }
    const held: EditsById = new Map();
    for (const [id, edits] of batch) {
      const { doc, staged, reason } = before.get(id) ?? {};
      if (staged) held.set(id, edits);
      else if (!reason) replay(doc && JSON.stringify(doc), edits, outcomes);
      else if (edits.length === 1) for (const edit of edits) outcomes.set(edit, refusal(id, reason));
      // The row is as it was, and only some of its edits may be at fault.
      else for (const edit of edits) await this.#write(table, new Map([[id, [edit]]]), outcomes);
    }
    if (held.size === 0) return;
    const grace = this.#database.timing.commit;
    await allDone(
      [...before.values()].flatMap(({ staged, key }) =>
        staged ? this.#commits.settle(staged.commit, grace, [table, key]) : [],
      ),
    );
    await this.#write(table, held, outcomes);
  }
}

/** A query can fail after it has written some rows, and `invalid` would promise that it wrote none. */
function unfinished(error: unknown): never {
  throw error instanceof RealmgateError && error.code === 'invalid'
    ? new RealmgateError('unavailable', error.message)
    : error;
}

/** The first edit of every document, then the second, and so on. */
function oneEditEach(batch: EditsById): EditsById[] {
  const rounds: EditsById[] = [];
  for (const [id, edits] of batch)
    for (const [round, edit] of edits.entries()) (rounds[round] ??= new Map()).set(id, [edit]);
  return rounds;
}

/** Reads from each of our tables that exists, since a server answers before its tables do, and without them. */
function heartbeat(database: string) {
  const db = r.db(database);
  const reads = db
    .tableList()
    .setIntersection([...TABLES, COMMITS_TABLE])
    .map((table: RDatum) => db.table(table).get('').eq(null));
  return r.branch(r.dbList().contains(database), reads, null);
}
