import { defineService } from '../plugins/index.js';

/** Any value that JSON can hold. */
export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
export type Fields = Record<string, Json>;
/** A stored document: a JSON object with an `id`. */
export type Doc = Fields & { id: string };

/**
 * What a write needs to find: no document (`'absent'`), or one whose named fields hold these values. `null` also
 * matches a field that is missing. A version or a lease's epoch is checked this way.
 */
export type Expectation = 'absent' | Record<string, null | boolean | number | string>;

export type Expected = Exclude<Expectation, 'absent'>;

export interface Write {
  doc: Doc;
  expect?: Expectation;
}

export interface Removal {
  id: string;
  expect?: Expected;
}

/** One write of a commit. Without `expect`, removing a document that is not there is no failure. */
export type CommitWrite = { table: string; expect?: Expectation } & ({ doc: Doc } | { id: string; remove: true });

/** Which documents to read, by their ids. */
export interface Range {
  prefix?: string;
  /** Only later ids. To get the next page, give the last id of the one before. */
  after?: string;
  limit?: number;
}

export type Change =
  /** The whole table: first of all, and again after any gap in the feed. Never a part of it. */
  { type: 'reset'; docs: Doc[] } | { type: 'put'; doc: Doc } | { type: 'remove'; id: string };

/**
 * Tables of JSON documents. A write is atomic for one document and a commit for several, and both are durable once they
 * resolve. Writes to one document take effect in the order of the calls.
 *
 * When the store cannot answer, a call rejects promptly with the code
 * `unavailable`; a write that was rejected so may still land, though not on top of a later call's. A call that holds
 * something which cannot be stored rejects with the code `invalid`, and writes nothing.
 */
export interface Store {
  /**
   * Whether processes that are started apart, each with its own configuration, may use it too. They then agree through
   * it on the admin token and on whether a login is required. Roles and workers share a store whatever this says.
   */
  readonly shared: boolean;
  /** Why it cannot answer at present, for `/readyz`. */
  readonly problem?: string | undefined;
  /** Makes those of the tables that are missing. A store whose tables need no making leaves this out. */
  createTables?(tables: string[]): Promise<void>;
  get(table: string, id: string): Promise<Doc | undefined>;
  list(table: string): Promise<Doc[]>;
  /** Documents in the order of their ids' code points, at a cost that follows how many it gives. */
  range(table: string, range?: Range): Promise<Doc[]>;
  /**
   * Replaces the given top-level fields and leaves the others, so that other writers' edits survive. Never creates a
   * document. Gives the result, or nothing if the document is missing or not as expected.
   */
  patch(table: string, id: string, fields: Fields, expect?: Expected): Promise<Doc | undefined>;
  /** Creates or replaces whole documents in one batch. Says for each whether it was as expected, and so written. */
  put(table: string, writes: Write[]): Promise<boolean[]>;
  /** Says for each document whether it was there and as expected, and so removed. */
  remove(table: string, removals: Removal[]): Promise<boolean[]>;
  /**
   * Makes all of the writes, in any tables, and gives true. If a document is not as expected, it makes none and gives
   * false. After `unavailable` the outcome is unknown, but it is still all or none. A document may be named only once.
   */
  commit(writes: CommitWrite[]): Promise<boolean>;
  /**
   * Reports a `reset` and then the changes, each document's in order, across outages, until the returned function is
   * called. A write that changes nothing may go unreported, and another process's overlapping writes to a document may
   * be reported as one.
   */
  watch(table: string, listener: (change: Change) => void): () => void;
}

export const Store = defineService<Store>('store');
