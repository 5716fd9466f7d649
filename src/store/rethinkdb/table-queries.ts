import { r, type RDatum, type RTable } from 'rethinkdb-ts';
import { replay, type Edit } from '../edits.js';
import type { Batch } from '../write-queue.js';
import type { Query } from './link.js';
import { toFields, toRow, type Key } from './rows.js';

/** The rows that a write found, as JSON, and its first error if it had one. */
export interface Found {
  rows: string[];
  error: string | null;
}

const PAGE_ROWS = 1000;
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
    this.#insert = r.expr((input: RDatum) => {
      // eslint-disable-next-line @typescript-eslint/no-unused-vars -- The server insists on three parameters.
      const conflict = (_key: RDatum, row: RDatum, _fresh: RDatum) => edited(row, input('edits'));
      return found(table.insert(input('targets'), { ...WRITE, conflict }));
    });
    this.#replace = r.expr((input: RDatum) =>
      found(
        table
          .getAll(r.args(input('targets')))
          .replace((row: RDatum) => r.branch(row.eq(null), null, edited(row, input('edits'))), WRITE),
      ),
    );
  }

  /** The JSON of a row, or null. */
  row(key: Key): Query<string | null> {
    return r.do(key, this.#get);
  }

  /** Those of these keys that rows have. */
  keysAmong(keys: number[]): Query<number[]> {
    return this.#table.getAll(r.args(keys)).getField('id');
  }

  /** The rows after the one with this JSON, in the order of their keys. */
  page(after: string | undefined): Query<string[]> {
    const start: unknown = after === undefined ? r.minval : r.json(after)('id');
    return this.#table
      .between(start, r.maxval, { leftBound: 'open' })
      .orderBy({ index: 'id' })
      .limit(PAGE_ROWS)
      .map(asText);
  }

  changes() {
    return this.#table.changes({ includeInitial: true, includeStates: true }).map(describeChange);
  }

  /**
   * Applies each document's edits to its row in one atomic step. `insert` is the only batched write that can make a
   * row, and it always does, so it takes just the edits that would leave a document where there is none.
   */
  writes(batch: Batch, keyOf: (id: string) => Key): Query<Found>[] {
    const inserts = new Input();
    const replaces = new Input();
    for (const [id, edits] of batch) {
      const key = keyOf(id);
      const fresh = replay(undefined, edits);
      if (fresh === undefined) replaces.add(JSON.stringify(key), key, edits);
      else inserts.add(toRow(fresh, id, key), key, edits);
    }
    return [...inserts.queries(this.#insert), ...replaces.queries(this.#replace)];
  }
}

/** The JSON for a write: the rows or keys that it is aimed at, and each one's edits. */
class Input {
  readonly #targets: string[] = [];
  readonly #edits: string[] = [];

  add(target: string, key: Key, edits: Edit[]): void {
    this.#targets.push(target);
    // The prefix keeps an id such as `$reql_type$` from being taken for a pseudo-type.
    this.#edits.push(`${JSON.stringify(`#${key}`)}:[${edits.map((edit) => stepOf(edit, key)).join()}]`);
  }

  queries(write: RDatum): Query<Found>[] {
    if (!this.#targets.length) return [];
    return [r.do(r.json(`{"targets":[${this.#targets.join()}],"edits":{${this.#edits.join()}}}`), write)];
  }
}

function stepOf({ kind, id, text, expect }: Edit, key: Key): string {
  const fields = kind === 'put' ? toRow(text, id, key) : toFields(text);
  return `{"kind":"${kind}","fields":${fields},"expect":${toFields(JSON.stringify(expect ?? 'anything'))}}`;
}

/** `replay`, in ReQL. The two must agree, since outcomes are worked out here from the rows that a write found. */
function edited(before: RDatum, edits: RDatum): RDatum {
  return edits(r.add('#', before('id').coerceTo('string'))).fold(before, (row: RDatum, step: RDatum) => {
    const [kind, fields, expect] = [step('kind'), step('fields'), step('expect')];
    const names: RDatum = fields.keys();
    const differs = (name: RDatum) => row(name).default(null).ne(expect(name));
    const meets = r.branch(
      expect.eq('anything'),
      true,
      expect.eq('absent'),
      row.eq(null),
      row.ne(null).and(expect.keys().contains(differs).not()),
    );
    return r.branch(
      meets.not(),
      row,
      kind.eq('put'),
      fields,
      kind.eq('remove'),
      null,
      row.without(names).merge(fields),
    );
  });
}

const found = (write: RDatum) =>
  write.do((result: RDatum) => ({
    rows: result('changes')
      .default([])
      .filter((change: RDatum) => change.hasFields('old_val'))
      .map((change: RDatum) => change('old_val').toJsonString()),
    error: result('first_error').default(null),
  }));

const asText = (row: RDatum) => row.toJsonString();

/** A feed's entry as a kind and a row's JSON. */
export type Entry = [kind: 'put' | 'remove' | 'initializing' | 'ready' | 'gap', row: string];

const describeChange = (change: RDatum) =>
  r.branch(
    change.hasFields('new_val'),
    ['put', change('new_val').toJsonString()],
    change.hasFields('old_val'),
    ['remove', change('old_val').toJsonString()],
    [change('state').default('gap'), ''],
  );
