import { meets, parseDoc } from './documents.js';
import type { Change, Doc, Expected, Fields, Removal, Store, Write } from './store.js';

/** A store that writes nothing. Instances of Realmgate in one process can share one. */
export class MemoryStore implements Store {
  readonly shared: boolean;
  readonly #tables = new Map<string, { rows: Map<string, string>; listeners: Set<(change: Change) => void> }>();

  constructor({ shared = false } = {}) {
    this.shared = shared;
  }

  get(table: string, id: string): Promise<Doc | undefined> {
    return Promise.resolve(this.#read(table, id));
  }

  list(table: string): Promise<Doc[]> {
    return Promise.resolve([...this.#table(table).rows.values()].map(parseDoc));
  }

  patch(table: string, id: string, fields: Fields, expect?: Expected): Promise<Doc | undefined> {
    const doc = this.#read(table, id);
    if (!doc || !meets(doc, expect)) return Promise.resolve(undefined);
    this.#write(table, id, { ...doc, ...fields, id });
    return this.get(table, id);
  }

  put(table: string, writes: Write[]): Promise<boolean[]> {
    return Promise.resolve(
      writes.map(({ doc, expect }) => meets(this.#read(table, doc.id), expect) && this.#write(table, doc.id, doc)),
    );
  }

  remove(table: string, removals: Removal[]): Promise<boolean[]> {
    return Promise.resolve(
      removals.map(({ id, expect = {} }) => meets(this.#read(table, id), expect) && this.#write(table, id)),
    );
  }

  watch(table: string, listener: (change: Change) => void): () => void {
    const { rows, listeners } = this.#table(table);
    const tell = (change: Change) => queueMicrotask(() => listeners.has(tell) && listener(change));
    listeners.add(tell);
    tell({ type: 'reset', docs: [...rows.values()].map(parseDoc) });
    return () => listeners.delete(tell);
  }

  #table(name: string) {
    const table = this.#tables.get(name) ?? {
      rows: new Map<string, string>(),
      listeners: new Set<(change: Change) => void>(),
    };
    this.#tables.set(name, table);
    return table;
  }

  #read(table: string, id: string): Doc | undefined {
    const text = this.#table(table).rows.get(id);
    return text === undefined ? undefined : parseDoc(text);
  }

  #write(table: string, id: string, doc?: Doc): true {
    const { rows, listeners } = this.#table(table);
    const text = doc && JSON.stringify(doc);
    if (text) rows.set(id, text);
    else rows.delete(id);
    for (const tell of listeners) tell(text ? { type: 'put', doc: parseDoc(text) } : { type: 'remove', id });
    return true;
  }
}
