// The parts of a batched write: what is sent, what the server does to each row, and what it answers.
import { r, type RDatum } from 'rethinkdb-ts';
import type { Edit } from '../edits.js';
import { MAX_DOCUMENT_BYTES, TOO_LARGE } from '../limits.js';
import type { Query } from './cluster-connection.js';
import { ID, STAGED, toFields, toRow, type RowKey } from './rows.js';

/** What a write answers. */
export interface Found {
  /** Each row as it was before, in JSON, and the reason if the server refused to change it. */
  rows: [row: string, refusal: string | null][];
  /** An error that belongs to none of those rows. */
  error: string | null;
}

/** Keeps an id such as `$reql_type$` or `__proto__` from meaning anything as a member's name. */
const PREFIX = '#';

/** The arguments of one write. */
export class WriteInput {
  readonly #targets: string[] = [];
  /** Each row's edits stay text until its turn. As values, the server's work on a row grows with the whole batch. */
  readonly #edits: Record<string, string> = {};
  /** The fields of the old rows that decide the outcomes. A patch's result needs them all. */
  #needed: Set<string> | undefined = new Set(['id', ID, STAGED]);

  /** `target` is the JSON of the row to insert, or of the key to replace. */
  add(target: string, key: RowKey, edits: Edit[]): void {
    this.#targets.push(target);
    this.#edits[PREFIX + String(key)] = `[${edits.map((edit) => stepOf(edit, key)).join()}]`;
    for (const { kind, expect } of edits) {
      if (kind === 'patch') this.#needed = undefined;
      if (typeof expect === 'object') for (const name of Object.keys(expect)) this.#needed?.add(name);
    }
  }

  /** The call of `write` with these arguments, or none if there is nothing to write. */
  queries(write: RDatum): Query<Found>[] {
    if (!this.#targets.length) return [];
    return [r.do(`[${this.#targets.join()}]`, this.#edits, r.expr([...(this.#needed ?? [])]), write)];
  }
}

function stepOf({ kind, id, text, expect }: Edit, key: RowKey): string {
  const fields = kind === 'put' ? toRow(text, id, key) : toFields(text);
  return `{"kind":"${kind}","fields":${fields},"expect":${expectationOf(expect)}}`;
}

/** The JSON of an expectation, as `meets` takes it. */
export const expectationOf = (expect: Edit['expect']): string => toFields(JSON.stringify(expect ?? 'anything'));

export function meets(row: RDatum, expect: RDatum): RDatum {
  const differs = (name: RDatum) => row(name).default(null).ne(expect(name));
  const matches = row.ne(null).and(expect.keys().contains(differs).not());
  return expect.eq('anything').or(r.branch(expect.eq('absent'), row.eq(null), matches));
}

/**
 * `replay`, in ReQL. The two must agree, since outcomes are worked out here from the rows that a write found. A row with
 * a staged write is left as it is.
 */
export function edited(before: RDatum, edits: RDatum): RDatum {
  const steps = r.json(edits(r.add(PREFIX, before('id').coerceTo('string'))));
  const result = steps.fold(before, (row: RDatum, step: RDatum) => {
    const [kind, fields, expect] = [step('kind'), step('fields'), step('expect')];
    const names: RDatum = fields.keys();
    const patched = row.without(names).merge(fields).do(withinLimit);
    const after = r.branch(kind.eq('put'), fields, kind.eq('patch'), patched, null);
    return r.branch(meets(row, expect), after, row);
  });
  return r.branch(before.hasFields(STAGED), before, result);
}

const bytesIn = (text: RDatum): RDatum => text.coerceTo('binary');
const withinLimit = (row: RDatum) =>
  r.branch(bytesIn(row.toJsonString()).count().gt(MAX_DOCUMENT_BYTES), r.error(TOO_LARGE), row);

/** A write's result as `Found`, with only the needed fields if any are named. */
export function found(write: RDatum, needed: RDatum): RDatum {
  const rowOf = (change: RDatum) => r.branch(needed.isEmpty(), change('old_val'), change('old_val').pluck(needed));
  // Not `default`: the error that it would catch prints the old and the new row, at a fifth of the write's cost.
  const refusalOf = (change: RDatum) => r.branch(change.hasFields('error'), change('error'), null);
  return write.do((result: RDatum) => {
    const changes = result('changes')
      .default([])
      .filter((change: RDatum) => change('old_val'));
    const refusals = changes.count((change: RDatum) => change.hasFields('error'));
    return {
      rows: changes.map((change: RDatum) => [rowOf(change).toJsonString(), refusalOf(change)]),
      error: r.branch(result('errors').default(0).gt(refusals), result('first_error'), null),
    };
  });
}
