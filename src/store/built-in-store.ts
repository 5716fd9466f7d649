import { RealmgateError } from '../wire/index.js';
import { parseDoc, patchEdit, putEdit, removeEdit, type Edit, type Outcomes } from './edits.js';
import { checkId, checkTable } from './limits.js';
import type { Change, Doc, Expected, Fields, Removal, Store, Write } from './store.js';
import { WriteQueue, type Batch } from './write-queue.js';

/** What Realmgate's own stores share: the checks on what is written, and batching. */
export abstract class BuiltInStore implements Store {
  abstract readonly shared: boolean;
  /** Milliseconds by which a busy table's writes are held back, to make fewer and larger batches. */
  protected readonly linger: number = 0;
  readonly #queues = new Map<string, WriteQueue>();
  #closing?: Promise<void>;

  /** A table's documents, without holding them all in memory. */
  abstract scan(table: string): Iterable<Doc> | AsyncIterable<Doc>;
  protected abstract read(table: string, id: string): string | undefined | Promise<string | undefined>;
  protected abstract commit(table: string, batch: Batch): Promise<Outcomes>;
  protected abstract follow(table: string, listener: (change: Change) => void): () => void;
  protected abstract release(): void | Promise<void>;

  async get(table: string, id: string): Promise<Doc | undefined> {
    this.#admit(table);
    checkId(id);
    const text = await this.read(table, id);
    return text === undefined ? undefined : parseDoc(text);
  }

  async list(table: string): Promise<Doc[]> {
    this.#admit(table);
    const docs: Doc[] = [];
    for await (const doc of this.scan(table)) docs.push(doc);
    return docs;
  }

  async patch(table: string, id: string, fields: Fields, expect?: Expected): Promise<Doc | undefined> {
    const edit = patchEdit(id, fields, expect);
    const text = outcomeOf(edit, await this.#queue(table).add(edit)).text;
    return text === undefined ? undefined : parseDoc(text);
  }

  async put(table: string, writes: Write[]): Promise<boolean[]> {
    return this.#apply(table, writes.map(putEdit));
  }

  async remove(table: string, removals: Removal[]): Promise<boolean[]> {
    return this.#apply(table, removals.map(removeEdit));
  }

  watch(table: string, listener: (change: Change) => void): () => void {
    this.#admit(table);
    let watching = true;
    // In a task of its own, so that a listener's throw is neither a failed write nor a broken feed.
    const stop = this.follow(table, (change) => queueMicrotask(() => watching && listener(change)));
    return () => {
      watching = false;
      stop();
    };
  }

  /** Finishes the writes that were asked for, and refuses any more calls. */
  close(): Promise<void> {
    return (this.#closing ??= Promise.all([...this.#queues.values()].map(({ idle }) => idle)).then(() =>
      this.release(),
    ));
  }

  #apply(table: string, edits: Edit[]): Promise<boolean[]> {
    const queue = this.#queue(table);
    return Promise.all(edits.map((edit) => queue.add(edit).then((outcomes) => outcomeOf(edit, outcomes).isDone)));
  }

  #queue(table: string): WriteQueue {
    this.#admit(table);
    const queue = this.#queues.get(table) ?? new WriteQueue((batch) => this.commit(table, batch), this.linger);
    this.#queues.set(table, queue);
    return queue;
  }

  #admit(table: string): void {
    if (this.#closing) throw new RealmgateError('unavailable', 'The store is closed.');
    checkTable(table);
  }
}

function outcomeOf(edit: Edit, outcomes: Outcomes): { isDone: boolean; text: string | undefined } {
  const outcome = outcomes.get(edit);
  if (outcome instanceof RealmgateError) throw outcome;
  return { isDone: outcomes.has(edit), text: outcome };
}
