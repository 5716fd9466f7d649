import { r, type RDatum, type RTable } from 'rethinkdb-ts';
import { parseDoc, replay, type Edit } from '../edits.js';
import type { Query } from './cluster-connection.js';
import { ID, STAGED, toRow, type RowKey } from './rows.js';
import { edited, expectationOf, found, meets, WriteInput, type Found } from './writes.js';

/** Edits by the id of their document, in the order of the calls. */
export type EditsById = Map<string, Edit[]>;

export type KeyedEdit = Edit & { key: RowKey };

/** A row after a try at staging a write: the commit that holds it, if any, and whether the row was missing. */
export type Staging = [key: RowKey, holder: string | null, wasMissing: boolean];

/** A stretch of a table's rows: by their keys, or of those whose keys are hashes, by their ids. */
export interface Span {
  index: 'id' | typeof LONG_IDS;
  from?: string;
  /** The first that is left out. */
  to?: string;
}

/** The index that orders the rows whose keys are hashes. */
export const LONG_IDS = 'realmgate_long_ids';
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
  readonly #stage: RDatum;
  readonly #unstage: RDatum;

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
    this.#stage = r.expr((placeholders: RDatum) => {
      const conflict = (_key: RDatum, row: RDatum, placeholder: RDatum) => {
        const write = placeholder(STAGED).merge({ isPlaceholder: false });
        const isFree = commitIn(row).eq(null);
        return r.branch(isFree.and(meets(row, r.json(write('expect')))), row.merge({ [STAGED]: write }), row);
      };
      const stagingOf = (change: RDatum) => [
        change('new_val')('id'),
        commitIn(change('new_val')),
        change('old_val').eq(null),
      ];
      return table
        .insert(r.json(placeholders), { ...WRITE, conflict })
        .do((result: RDatum) => orFail(result, result('changes').map(stagingOf)));
    });
    this.#unstage = r.expr((keys: RDatum, commit: RDatum, isCommitted: RDatum) => {
      const applied = (write: RDatum) => r.branch(write('after'), r.json(write('after')), null);
      const undone = (row: RDatum) => r.branch(row(STAGED)('isPlaceholder'), null, row.without(STAGED));
      const replacement = (row: RDatum) =>
        r.branch(commitIn(row).ne(commit), row, isCommitted, applied(row(STAGED)), undone(row));
      return table
        .getAll(r.args(r.json(keys)))
        .replace(replacement, { durability: 'hard' })
        .do((result: RDatum) => orFail(result, null));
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

  /** The first rows of a span in order, or those that follow the row `after`. */
  page({ index, from, to }: Span, after: string | undefined, limit: number): Query<string[]> {
    const inIndex = (id: string) => (index === 'id' ? id : Buffer.from(id));
    const afterRow = (row: RDatum) => (index === 'id' ? row('id') : row(ID).coerceTo('binary'));
    const start: unknown = after !== undefined ? afterRow(r.json(after)) : from ? inIndex(from) : r.minval;
    const leftBound = after === undefined ? 'closed' : 'open';
    return this.#table
      .between(start, to === undefined ? r.maxval : inIndex(to), { index, leftBound })
      .orderBy({ index })
      .limit(limit)
      .map(asText);
  }

  /** Starts building the index of long ids if it is missing, and says whether it is ready. */
  indexLongIds(): Query<boolean> {
    const longIds = (row: RDatum) => r.branch(row.hasFields(ID), [row(ID).coerceTo('binary')], []);
    return r.branch(
      this.#table.indexList().contains(LONG_IDS),
      this.#table.indexStatus(LONG_IDS).nth(0)('ready'),
      this.#table.indexCreate(LONG_IDS, longIds, { multi: true }).do(() => false),
    );
  }

  /** Stages each edit in its row, if that is free and as expected. A row that is missing gets a placeholder. */
  stage(commit: string, edits: KeyedEdit[]): Query<Staging[]> {
    const placeholders = edits.map(({ kind, id, key, text, expect }) => {
      const after = kind === 'put' ? toRow(text, id, key) : null;
      const write = { commit, after, isPlaceholder: true, expect: expectationOf(expect) };
      return { ...parseDoc(toRow(JSON.stringify({ id }), id, key)), [STAGED]: write };
    });
    return r.do(JSON.stringify(placeholders), this.#stage);
  }

  /** Applies or drops the writes that a commit has staged in these rows, if they are still there. */
  unstage(commit: string, keys: RowKey[], isCommitted: boolean): Query<null> {
    return r.do(JSON.stringify(keys), commit, isCommitted, this.#unstage);
  }

  changes() {
    return this.#table.changes({ includeInitial: true, includeStates: true }).map(describeChange);
  }

  /**
   * Applies each document's edits to its row in one atomic step. `insert` is the only batched write that can make a
   * row, and it always does, so it takes just the edits that would leave a document where there is none.
   */
  writes(batch: EditsById, keyOf: (id: string) => RowKey): Query<Found>[] {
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

/** RethinkDB reports a failed write in its result. This makes it fail the query. */
export const orFail = (result: RDatum, answer: unknown): RDatum =>
  r.branch(result('errors').gt(0), r.error(result('first_error')), answer);

const commitIn = (row: RDatum): RDatum =>
  r.branch(row.ne(null).and(row.hasFields(STAGED)), row(STAGED)('commit'), null);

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
