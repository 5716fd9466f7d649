import { r, type RDatum, type RTable } from 'rethinkdb-ts';
import { replay } from '../edits.js';
import type { Batch } from '../write-queue.js';
import type { Query } from './cluster-connection.js';
import { toRow, type RowKey } from './rows.js';
import { edited, found, WriteInput, type Found } from './writes.js';

const PAGE_ROWS = { first: 64, most: 1000 };
const PAGE_CHARACTERS = 8_000_000;
const WRITE = { returnChanges: 'always', durability: 'hard' } as const;

/**
 * The queries on one table. Data travels both ways as JSON text, which the driver neither walks nor reinterprets, and
 * the long queries are built once, since each term costs the driver some 200 closures.
 */
export class TableQueries {
  readonly #table: RTable;
  readonly #get: RDatum;
  readonly #insert: RDatum;
  readonly #replace: RDatum;

  constructor(database: string, name: string) {
    const table = (this.#table = r.db(database).table(name));
    this.#get = r.expr((key: RDatum) => table.get(key).do((row: RDatum) => r.branch(row, row.toJsonString(), null)));
    this.#insert = r.expr((rows: RDatum, edits: RDatum, needed: RDatum) => {
      // eslint-disable-next-line @typescript-eslint/no-unused-vars -- The server insists on three parameters.
      const conflict = (_key: RDatum, row: RDatum, _fresh: RDatum) => edited(row, edits);
      return found(table.insert(r.json(rows), { ...WRITE, conflict }), needed);
    });
    this.#replace = r.expr((keys: RDatum, edits: RDatum, needed: RDatum) => {
      const replacement = (row: RDatum) => r.branch(row, edited(row, edits), null);
      return found(table.getAll(r.args(r.json(keys))).replace(replacement, WRITE), needed);
    });
  }

  /** The JSON of a row, or null. */
  row(key: RowKey): Query<string | null> {
    return r.do(key, this.#get);
  }

  /** Those of these keys that rows have. */
  keysAmong(keys: number[]): Query<number[]> {
    return this.#table.getAll(r.args(keys)).getField('id');
  }

  /** The rows after a page, in the order of their keys. Large rows make short pages, since each has a deadline. */
  page(previous: string[]): Query<string[]> {
    const last = previous.at(-1);
    const start: unknown = last === undefined ? r.minval : r.json(last)('id');
    const characters = previous.reduce((sum, row) => sum + row.length, 0);
    const fitting = last === undefined ? PAGE_ROWS.first : Math.ceil((PAGE_CHARACTERS * previous.length) / characters);
    return this.#table
      .between(start, r.maxval, { leftBound: 'open' })
      .orderBy({ index: 'id' })
      .limit(Math.min(fitting, PAGE_ROWS.most))
      .map(asText);
  }

  changes() {
    return this.#table.changes({ includeInitial: true, includeStates: true }).map(describeChange);
  }

  /**
   * Applies each document's edits to its row in one atomic step. `insert` is the only batched write that can make a
   * row, and it always does, so it takes just the edits that would leave a document where there is none.
   */
  writes(batch: Batch, keyOf: (id: string) => RowKey): Query<Found>[] {
    const inserts = new WriteInput();
    const replaces = new WriteInput();
    for (const [id, edits] of batch) {
      const key = keyOf(id);
      const fresh = replay(undefined, edits);
      if (fresh === undefined) replaces.add(JSON.stringify(key), key, edits);
      else inserts.add(toRow(fresh, id, key), key, edits);
    }
    return [...inserts.queries(this.#insert), ...replaces.queries(this.#replace)];
  }
}

const asText = (row: RDatum) => row.toJsonString();

/** A feed's entry as a kind and a row's JSON. */
export type FeedEntry = [kind: 'put' | 'remove' | 'initializing' | 'ready' | 'gap', row: string];

const describeChange = (change: RDatum) =>
  r.branch(
    change.hasFields('new_val'),
    ['put', change('new_val').toJsonString()],
    change.hasFields('old_val'),
    ['remove', change('old_val').toJsonString()],
    [change('state').default('gap'), ''],
  );
