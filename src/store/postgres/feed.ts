import { messageOf } from '../../wire/index.js';
import type { Change, Doc } from '../store.js';
import { docOf } from './rows.js';
import type { Tables } from './tables.js';

const RETRY_MS = 250;
const KEYS_AT_ONCE = 200;

/** Follows a table for one listener. It is told which rows may have changed and reads them, so it never goes back. */
export class Feed {
  /** Why it is broken, until it has caught up again. */
  problem: string | undefined;
  readonly table: string;
  readonly #tables: Tables;
  readonly #subscribe: () => Promise<void>;
  readonly #listener: (change: Change) => void;
  /** What the listener has heard of each row, by its key. */
  #known = new Map<string, { id: string; version: string }>();
  #stale: Set<string> | 'all' = 'all';
  #reading: Promise<void> = Promise.resolve();
  /** The read that has yet to start, which calls share. */
  #nextRead?: Promise<void>;
  #retry?: NodeJS.Timeout;
  #isStopped = false;

  constructor(tables: Tables, table: string, subscribe: () => Promise<void>, listener: (change: Change) => void) {
    this.table = table;
    this.#tables = tables;
    this.#subscribe = subscribe;
    this.#listener = listener;
    void this.refresh('all');
  }

  /** Resolves when the listener has heard how these rows are now, or the feed has broken. */
  refresh(keys: string[] | 'all'): Promise<void> {
    if (keys === 'all') this.#stale = 'all';
    else if (this.#stale !== 'all') for (const key of keys) this.#stale.add(key);
    return (this.#nextRead ??= this.#reading = this.#reading.then(() => this.#read()));
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#retry);
  }

  async #read(): Promise<void> {
    if (this.#isStopped) return;
    const stale = this.#stale;
    this.#stale = new Set();
    this.#nextRead = undefined;
    clearTimeout(this.#retry);
    try {
      await (stale === 'all' ? this.#readTable() : this.#readRows([...stale]));
    } catch (error) {
      this.#startOverSoon(error);
    }
  }

  #startOverSoon(error: unknown): void {
    this.problem = messageOf(error);
    this.#stale = 'all';
    if (!this.#isStopped) this.#retry = setTimeout(() => void this.refresh('all'), RETRY_MS);
  }

  async #readTable(): Promise<void> {
    await this.#subscribe();
    const docs: Doc[] = [];
    this.#known = new Map();
    for await (const row of this.#tables.scan(this.table)) {
      const doc = docOf(row);
      this.#known.set(row[0], { id: doc.id, version: row[1] });
      docs.push(doc);
    }
    this.problem = undefined;
    this.#listener({ type: 'reset', docs });
  }

  async #readRows(stale: string[]): Promise<void> {
    while (stale.length) {
      const keys = stale.splice(0, KEYS_AT_ONCE);
      const rows = new Map((await this.#tables.rows(this.table, keys)).map((row) => [row[0], row]));
      for (const key of keys) {
        const [row, known] = [rows.get(key), this.#known.get(key)];
        if (row && row[1] !== known?.version) {
          const doc = docOf(row);
          this.#known.set(key, { id: doc.id, version: row[1] });
          this.#listener({ type: 'put', doc });
        } else if (!row && known) {
          this.#known.delete(key);
          this.#listener({ type: 'remove', id: known.id });
        }
      }
    }
  }
}
