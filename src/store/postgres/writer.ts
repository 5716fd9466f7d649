import { randomBytes } from 'node:crypto';
import { RealmgateError } from '../../wire/index.js';
import { applied, pathOf, type Edit, type Outcomes } from '../edits.js';
import { isTooLarge, MAX_DOCUMENT_BYTES, refusal, TOO_LARGE } from '../limits.js';
import type { EditBatch } from '../write-queue.js';
import type { Database } from './database.js';
import { MAYBE_TOO_LARGE, WRITE_FUNCTION } from './definitions.js';
import { Refusal } from './failures.js';
import { fromJsonb, keyOf, toJsonb } from './rows.js';
import { Tables } from './tables.js';

const LOCK_TIMEOUT = '55P03';

/**
 * Sends one process's batches, which must come one at a time.
 *
 * A write that got no answer may be lying in a buffer or a frozen server, from where it would land on top of a newer
 * one. So each carries this writer's epoch, which rises after every such write, and the server refuses an epoch that is
 * older than one it has seen.
 */
export class Writer {
  readonly #database: Database;
  readonly #schema: string;
  readonly #id = randomBytes(8).readBigInt64BE().toString();
  #epoch = 0;

  constructor(database: Database, schema: string) {
    this.#database = database;
    this.#schema = schema;
  }

  async write(batch: EditBatch, outcomes: Outcomes): Promise<void> {
    try {
      await this.#send(batch, outcomes, MAX_DOCUMENT_BYTES);
    } catch (error) {
      if (!(error instanceof Refusal && (error.code === 'invalid' || error.sqlState === LOCK_TIMEOUT))) throw error;
      // Nothing was written, and one row may be at fault: it breaks an operator's constraint, or someone has it locked.
      if (batch.length > 1) return this.#writeEach(batch, outcomes, error);
      const edits = batch.flat();
      if (error.sqlState === MAYBE_TOO_LARGE) for (const patch of edits) await this.#writeLargePatch(patch, outcomes);
      else for (const edit of edits) outcomes.set(edit, error);
    }
  }

  async #writeEach(batch: EditBatch, outcomes: Outcomes, error: Refusal): Promise<void> {
    // If a whole table is locked, waiting for each of its rows in turn would hold up every later write.
    const giveUpAt = error.sqlState === LOCK_TIMEOUT ? performance.now() + 2 * this.#database.timing.lock : Infinity;
    for (const group of batch) {
      if (performance.now() < giveUpAt) await this.write([group], outcomes);
      else for (const edit of group) outcomes.set(edit, error);
    }
  }

  /** The server writes JSON with spaces, so by its measure a document can seem too large when it is not. */
  async #writeLargePatch(patch: Edit, outcomes: Outcomes): Promise<void> {
    const row = await new Tables(this.#schema, this.#database.read).row(patch.table, keyOf(patch.id));
    if (isTooLarge(applied(row && fromJsonb(row[2]), patch) ?? '')) outcomes.set(patch, refusal(patch.id, TOO_LARGE));
    else await this.#send([[patch]], outcomes, null);
  }

  async #send(batch: EditBatch, outcomes: Outcomes, mostBytes: number | null): Promise<void> {
    const slots = new Map<string, number>();
    const [tables, keys]: [string[], string[]] = [[], []];
    function jsonOf(edit: Edit): string {
      if (!slots.has(pathOf(edit))) {
        tables.push(edit.table);
        slots.set(pathOf(edit), keys.push(keyOf(edit.id)));
      }
      const head = JSON.stringify({ slot: slots.get(pathOf(edit)), kind: edit.kind, expect: edit.expect });
      return `${head.slice(0, -1)},"doc":${edit.text}}`;
    }
    const json = toJsonb(`[${batch.map((group) => `[${group.map(jsonOf).join()}]`).join()}]`);
    const sql = `select * from "${this.#schema}".${WRITE_FUNCTION}($1, $2, $3, $4, $5, $6, $7)`;
    const values = [this.#id, this.#epoch, this.#database.timing.lock, mostBytes, tables, keys, json];
    const done = await this.#database.write<[string, string | null]>(sql, values).catch((error: unknown) => {
      if (error instanceof Refusal) throw error;
      this.#epoch++;
      // Whatever ended the connection, the outcome is unknown.
      throw error instanceof RealmgateError ? new RealmgateError('unavailable', error.message) : error;
    });
    for (const [place, patched] of done)
      for (const edit of batch[Number(place) - 1] ?? []) outcomes.set(edit, patched ? fromJsonb(patched) : undefined);
  }
}
