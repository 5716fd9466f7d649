import { RealmgateError } from '../wire/index.js';
import { commitEdits, parseDoc, patchEdit, putEdit, removeEdit, type Edit, type Outcomes } from './edits.js';
import { checkId, checkTable } from './limits.js';
import { boundsOf, type Bounds } from './ranges.js';
import type { Change, CommitWrite, Doc, Expected, Fields, Range, Removal, Store, Write } from './store.js';

/** Gives a table's documents, without holding them all in memory. */
export type Scan = (table: string) => Iterable<Doc> | AsyncIterable<Doc>;

/** A store that can be backed up while it is in use. */
export interface Exportable {
  /** Runs a job whose scans, taken together, show each commit whole or not at all. */
  withSnapshot<T>(job: (scan: Scan) => Promise<T>): Promise<T>;
}

/** What an export needs of a store. */
export type Snapshots = Exportable & Pick<BuiltInStore, 'get' | 'close'>;

/** What Realmgate's own stores share: they check each call here, and turn writes into edits. */
export abstract class BuiltInStore implements Store {
  abstract readonly shared: boolean;
  #closing?: Promise<void>;

  /** A table's documents, without holding them all in memory. */
  abstract scan(table: string): ReturnType<Scan>;
  protected abstract readText(table: string, id: string): string | undefined | Promise<string | undefined>;
  protected abstract readRange(table: string, bounds: Bounds): Doc[] | Promise<Doc[]>;
  /** Applies all of the edits or none, after those of earlier calls for the same documents. */
  protected abstract applyEdits(group: Edit[]): Promise<Outcomes>;
  /** Resolves when the edits given so far have been written or have failed. */
  protected abstract finishEdits(): Promise<unknown>;
  protected abstract follow(table: string, listener: (change: Change) => void): () => void;
  protected abstract release(): void | Promise<void>;

  async get(table: string, id: string): Promise<Doc | undefined> {
    this.#admit(table);
    checkId(id);
    const text = await this.readText(table, id);
    return text === undefined ? undefined : parseDoc(text);
  }

  async list(table: string): Promise<Doc[]> {
    this.#admit(table);
    return this.readTable(table);
  }

  async range(table: string, range: Range = {}): Promise<Doc[]> {
    this.#admit(table);
    const bounds = boundsOf(range);
    return bounds.limit === 0 ? [] : this.readRange(table, bounds);
  }

  async patch(table: string, id: string, fields: Fields, expect?: Expected): Promise<Doc | undefined> {
    this.#admit(table);
    const edit = patchEdit(table, id, fields, expect);
    const { text } = outcomeOf(edit, await this.applyEdits([edit]));
    return text === undefined ? undefined : parseDoc(text);
  }

  async put(table: string, writes: Write[]): Promise<boolean[]> {
    this.#admit(table);
    return this.#applyEach(writes.map((write) => putEdit(table, write)));
  }

  async remove(table: string, removals: Removal[]): Promise<boolean[]> {
    this.#admit(table);
    return this.#applyEach(removals.map(({ id, expect = {} }) => removeEdit(table, id, expect)));
  }

  async commit(writes: CommitWrite[]): Promise<boolean> {
    for (const { table } of writes) this.#admit(table);
    const edits = commitEdits(writes);
    const [first] = edits;
    return !first || outcomeOf(first, await this.applyEdits(edits)).isDone;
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
    return (this.#closing ??= this.finishEdits().then(() => this.release()));
  }

  protected async readTable(table: string): Promise<Doc[]> {
    const docs: Doc[] = [];
    for await (const doc of this.scan(table)) docs.push(doc);
    return docs;
  }

  #applyEach(edits: Edit[]): Promise<boolean[]> {
    return Promise.all(
      edits.map((edit) => this.applyEdits([edit]).then((outcomes) => outcomeOf(edit, outcomes).isDone)),
    );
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
