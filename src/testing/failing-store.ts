import type { Change, CommitWrite, Doc, Expected, Fields, Range, Removal, Store, Write } from '../store/index.js';
import { RealmgateError } from '../wire/index.js';

interface Watch {
  start: () => () => void;
  stop?: () => void;
}

/** Wraps a store so that a test can take it away. The wrapped store carries on, so others can write meanwhile. */
export class FailingStore implements Store {
  /** How many reads and writes have been asked of it. */
  calls = 0;
  readonly #store: Store;
  readonly #deadline: number;
  readonly #watches = new Set<Watch>();
  readonly #held: (() => void)[] = [];
  #state: 'up' | 'down' | 'frozen' = 'up';

  /** `deadline` is how many milliseconds a call waits on the frozen store. */
  constructor(store: Store, { deadline = 1000 } = {}) {
    this.#store = store;
    this.#deadline = deadline;
  }

  get shared(): boolean {
    return this.#store.shared;
  }

  get problem(): string | undefined {
    return this.#state === 'up' ? this.#store.problem : `The store is ${this.#state}.`;
  }

  /** Calls reject at once, and feeds go quiet. */
  fail(): void {
    this.#interrupt('down');
  }

  /** Calls hang until their deadline, and feeds go quiet. As with a real database, those writes land on recovery. */
  freeze(): void {
    this.#interrupt('frozen');
  }

  /** Ends the outage. Every feed starts again with a `reset`. */
  recover(): void {
    this.#state = 'up';
    for (const resume of this.#held.splice(0)) resume();
    for (const watch of this.#watches) watch.stop ??= watch.start();
  }

  createTables(tables: string[]): Promise<void> {
    return this.#call(async () => this.#store.createTables?.(tables));
  }

  get(table: string, id: string): Promise<Doc | undefined> {
    return this.#call(() => this.#store.get(table, id));
  }

  list(table: string): Promise<Doc[]> {
    return this.#call(() => this.#store.list(table));
  }

  range(table: string, range?: Range): Promise<Doc[]> {
    return this.#call(() => this.#store.range(table, range));
  }

  patch(table: string, id: string, fields: Fields, expect?: Expected): Promise<Doc | undefined> {
    const sent = this.#asSent({ fields, expect });
    return this.#call(() => this.#store.patch(table, id, sent.fields, sent.expect));
  }

  put(table: string, writes: Write[]): Promise<boolean[]> {
    const sent = this.#asSent(writes);
    return this.#call(() => this.#store.put(table, sent));
  }

  remove(table: string, removals: Removal[]): Promise<boolean[]> {
    const sent = this.#asSent(removals);
    return this.#call(() => this.#store.remove(table, sent));
  }

  commit(writes: CommitWrite[]): Promise<boolean> {
    const sent = this.#asSent(writes);
    return this.#call(() => this.#store.commit(sent));
  }

  watch(table: string, listener: (change: Change) => void): () => void {
    const watch: Watch = { start: () => this.#store.watch(table, listener) };
    if (this.#state === 'up') watch.stop = watch.start();
    this.#watches.add(watch);
    return () => {
      if (this.#watches.delete(watch)) watch.stop?.();
    };
  }

  #interrupt(state: 'down' | 'frozen'): void {
    this.#state = state;
    for (const watch of this.#watches) {
      watch.stop?.();
      watch.stop = undefined;
    }
  }

  /** A write that lands late carries what it held when it was made. */
  #asSent<T>(value: T): T {
    return this.#state === 'frozen' ? structuredClone(value) : value;
  }

  #call<Result>(call: () => Promise<Result>): Promise<Result> {
    this.calls++;
    if (this.#state === 'up') return call();
    const outage = new RealmgateError('unavailable', `The store is ${this.#state}.`);
    if (this.#state === 'down') return Promise.reject(outage);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(reject, this.#deadline, outage);
      this.#held.push(() => {
        clearTimeout(timer);
        call().then(resolve, reject);
      });
    });
  }
}
