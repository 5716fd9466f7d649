import { RealmgateError } from '../../wire/index.js';
import { pause } from '../retry.js';
import type { Change, Doc } from '../store.js';
import type { ClusterConnection } from './cluster-connection.js';
import { toDoc } from './rows.js';
import type { FeedEntry, TableQueries } from './table-queries.js';

/** A table's changefeed, which starts over after any break. */
export class Feed {
  /** Why it is broken, until it has caught up again. */
  problem: string | undefined;
  readonly #cluster: ClusterConnection;
  readonly #table: TableQueries;
  readonly #listener: (change: Change) => void;
  readonly #stopped = new AbortController();

  constructor(cluster: ClusterConnection, table: TableQueries, listener: (change: Change) => void) {
    this.#cluster = cluster;
    this.#table = table;
    this.#listener = listener;
    void this.#keepFollowing();
  }

  stop(): void {
    this.#stopped.abort();
  }

  async #keepFollowing(): Promise<void> {
    const { signal } = this.#stopped;
    while (!signal.aborted) {
      await this.#follow(signal).catch((error: unknown) => (this.problem = this.#cluster.explain(error).message));
      await pause(signal);
    }
  }

  async #follow(signal: AbortSignal): Promise<never> {
    const cursor = await this.#cluster.run(this.#table.changes());
    const close = () => void cursor.close();
    signal.addEventListener('abort', close);
    try {
      signal.throwIfAborted();
      // Changes can come among the first rows. Applied in order they are exact, and nobody sees the table till then.
      const docs = new Map<string, Doc>();
      for (let [kind, row] = await next(cursor); kind !== 'ready'; [kind, row] = await next(cursor)) {
        if (kind === 'initializing') continue;
        const doc = toDoc(row);
        if (kind === 'put') docs.set(doc.id, doc);
        else docs.delete(doc.id);
      }
      this.problem = undefined;
      this.#listener({ type: 'reset', docs: [...docs.values()] });
      docs.clear();
      for (;;) {
        const [kind, row] = await next(cursor);
        const doc = toDoc(row);
        this.#listener(kind === 'put' ? { type: 'put', doc } : { type: 'remove', id: doc.id });
      }
    } finally {
      signal.removeEventListener('abort', close);
      close();
    }
  }
}

async function next(cursor: { next(): Promise<FeedEntry> }): Promise<FeedEntry> {
  const entry = await cursor.next();
  if (entry[0] === 'gap') throw new RealmgateError('unavailable', "This process fell behind RethinkDB's changes.");
  return entry;
}
