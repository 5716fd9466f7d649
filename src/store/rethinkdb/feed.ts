import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { RealmgateError } from '../../wire/index.js';
import { pause } from '../retry.js';
import type { Change, Doc } from '../store.js';
import type { Commits } from './commits.js';
import type { Database } from './database.js';
import { docAfter, parseRow, type ParsedRow } from './rows.js';
import type { FeedEntry } from './table-queries.js';

/** A table's changefeed, which starts over after any break. It shows a commit's write once that is applied. */
export class Feed {
  /** Why it is broken, until it has caught up again. */
  problem: string | undefined;
  readonly table: string;
  readonly #database: Database;
  readonly #commits: Commits;
  readonly #listener: (change: Change) => void;
  readonly #stopped = new AbortController();
  /** The rows with a staged write, by id, each with the document that the listener knows. */
  readonly #staged = new Map<string, ParsedRow>();

  constructor(database: Database, commits: Commits, table: string, listener: (change: Change) => void) {
    this.#database = database;
    this.#commits = commits;
    this.table = table;
    this.#listener = listener;
    void this.#keepFollowing();
  }

  stop(): void {
    this.#stopped.abort();
  }

  async #keepFollowing(): Promise<void> {
    const { signal } = this.#stopped;
    while (!signal.aborted) {
      await this.#follow(signal).catch(
        (error: unknown) => (this.problem = this.#database.cluster.explain(error).message),
      );
      await pause(signal);
    }
  }

  async #follow(signal: AbortSignal): Promise<never> {
    const cursor = await this.#database.cluster.run(this.#database.table(this.table).changes());
    const close = () => void cursor.close();
    signal.addEventListener('abort', close);
    try {
      signal.throwIfAborted();
      const docs = await this.#firstDocs(cursor);
      this.problem = undefined;
      this.#listener({ type: 'reset', docs: docs.splice(0) });
      for (;;) this.#report(await next(cursor));
    } finally {
      signal.removeEventListener('abort', close);
      close();
      this.#staged.clear();
    }
  }

  /** Changes can come among the first rows. Applied in order they are exact, and nobody sees the table till then. */
  async #firstDocs(cursor: Cursor): Promise<Doc[]> {
    const rows = new Map<string, ParsedRow>();
    for (let [kind, text] = await next(cursor); kind !== 'ready'; [kind, text] = await next(cursor)) {
      if (kind === 'initializing') continue;
      const row = parseRow(text);
      if (kind === 'put') rows.set(row.id, row);
      else rows.delete(row.id);
    }
    for (const row of rows.values()) {
      if (!row.staged) continue;
      if ((await this.#commits.stateOf(row.staged.commit)) === 'committed') row.doc = docAfter(row.staged);
      void this.#awaitDecision({ ...row, doc: structuredClone(row.doc) });
    }
    return [...rows.values()].flatMap(({ doc }) => doc ?? []);
  }

  #report([kind, text]: FeedEntry): void {
    const row = parseRow(text);
    if (kind === 'put' && row.staged) return void this.#awaitDecision(row);
    const doc = kind === 'put' ? row.doc : undefined;
    const known = this.#staged.get(row.id);
    this.#staged.delete(row.id);
    if (known && isDeepStrictEqual(known.doc, doc)) return;
    this.#listener(doc ? { type: 'put', doc } : { type: 'remove', id: row.id });
  }

  /** A staged write that stays may be that of a process which died after it committed. Then this one applies it. */
  async #awaitDecision(row: ParsedRow): Promise<void> {
    const { cluster, timing } = this.#database;
    this.#staged.set(row.id, row);
    for (;;) {
      await sleep(timing.commit, undefined, { ref: false });
      if (this.#staged.get(row.id) !== row || !row.staged || cluster.closed.aborted) return;
      await this.#commits.settle(row.staged.commit, timing.abandoned, [this.table, row.key]).catch(() => undefined);
    }
  }
}

interface Cursor {
  next(): Promise<FeedEntry>;
}

async function next(cursor: Cursor): Promise<FeedEntry> {
  const entry = await cursor.next();
  if (entry[0] === 'gap') throw new RealmgateError('unavailable', "This process fell behind RethinkDB's changes.");
  return entry;
}
