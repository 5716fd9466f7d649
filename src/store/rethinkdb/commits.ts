// RethinkDB is atomic for one row only, so a commit of several takes four steps:
//
//   1. Write a commit record that names the rows, in the state `pending`.
//   2. Stage each write inside its row. The row keeps its old fields, and takes no other write meanwhile.
//   3. Change the record to `committed`. This one write decides the whole commit.
//   4. Apply each staged write, and delete the record.
//
// The process may die or pause at any step. So a reader that meets a staged write asks the record which version holds,
// and a writer finishes the commit, or aborts it if it stays pending. A committed record outlasts its staged writes,
// so one that has no record was aborted. No clock decides an outcome.
import { randomUUID } from 'node:crypto';
import { r, type RDatum, type RTable } from 'rethinkdb-ts';
import { RealmgateError } from '../../wire/index.js';
import { meets, type Edit } from '../edits.js';
import { pause } from '../retry.js';
import type { Doc } from '../store.js';
import type { Query } from './cluster-connection.js';
import type { Database } from './database.js';
import { docAfter, type ParsedRow, type RowKey } from './rows.js';
import { Snapshots } from './snapshots.js';
import { orFail, type KeyedEdit } from './table-queries.js';

/** The driver's own table, which no backup holds. */
export const COMMITS_TABLE = 'realmgate_commits';

type RowAddress = [table: string, key: RowKey];
type CommitState = 'pending' | 'committed' | 'aborted';
interface CommitRecord {
  state: CommitState;
  rows: RowAddress[];
}

/** Record keys lie between these two, and the rest of the table is the snapshots'. */
const KEYS = ['commit/', 'commit0'] as const;
const LONGEST_PAUSE_MS = 100;
const SWEEP_MS = 30_000;

/** Waits for every part before it fails, so that none is still under way when the next step begins. */
export async function allDone<T>(parts: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(parts);
  return Promise.all(parts);
}

/** Makes commits, and resolves those of other processes. */
export class Commits {
  readonly snapshots: Snapshots;
  readonly #database: Database;
  readonly #records: RTable;
  /** The same table, which shows only what no crash can take back. */
  readonly #durableRecords: RTable;

  constructor(database: Database) {
    this.#database = database;
    this.#records = r.db(database.name).table(COMMITS_TABLE);
    this.#durableRecords = r.db(database.name).table(COMMITS_TABLE, { readMode: 'majority' });
    this.snapshots = new Snapshots(database, this.#records);
  }

  /** Says whether every row was as expected, and so written. */
  async run(edits: Edit[]): Promise<boolean> {
    const { cluster, timing } = this.#database;
    const writes = await Promise.all(
      edits.map(async (edit) => ({ ...edit, key: (await this.#database.keysFor(edit.table, [edit.id]))(edit.id) })),
    );
    const deadline = performance.now() + timing.query;
    for (let tries = 1; ; tries++) {
      const outcome = await this.#attempt(writes);
      if (outcome !== 'retry') return outcome === 'committed';
      if (performance.now() > deadline)
        throw new RealmgateError('unavailable', 'Other processes keep holding the documents of a commit.');
      await pause(cluster.closed, Math.random() * Math.min(10 * 2 ** tries, LONGEST_PAUSE_MS));
    }
  }

  /** The document that a row stands for just now. It writes nothing, and waits for no commit. */
  async docOf(table: string, row: ParsedRow | undefined): Promise<Doc | undefined> {
    if (!row?.staged) return row?.doc;
    const state = await this.stateOf(row.staged.commit);
    if (state) return state === 'committed' ? docAfter(row.staged) : row.doc;
    // The commit may have finished since the row was read.
    const fresh = await this.#database.row(table, row.key);
    return fresh?.staged?.commit === row.staged.commit ? fresh.doc : this.docOf(table, fresh);
  }

  async stateOf(commit: string): Promise<CommitState | undefined> {
    return (await this.#read(commit))?.state;
  }

  /** Frees the rows of a commit, which gets `grace` milliseconds to decide. `seenIn` is a row that it holds. */
  async settle(commit: string, grace: number, seenIn?: RowAddress): Promise<void> {
    const { cluster } = this.#database;
    const deadline = performance.now() + grace;
    for (let tries = 0; ; tries++) {
      const record = await this.#read(commit);
      if (!record) return seenIn && this.#unstage(commit, [seenIn], false);
      if (record.state !== 'pending') return this.#finish(commit, record.rows, record.state === 'committed');
      if (performance.now() > deadline) await cluster.write(this.#decide(commit, 'aborted'));
      else await pause(cluster.closed, Math.min(5 * 2 ** tries, LONGEST_PAUSE_MS));
    }
  }

  /** Settles every commit that has begun by now. */
  async settleAll(): Promise<void> {
    const { cluster, timing } = this.#database;
    const commits = await cluster.run<string[]>(this.#records.between(...KEYS).getField('id'));
    await allDone(commits.map((commit) => this.settle(commit, timing.abandoned)));
  }

  /** Clears away what dead processes left and nobody has met, until the store closes. */
  async keepSweeping(): Promise<void> {
    const { closed } = this.#database.cluster;
    while (!closed.aborted) {
      await pause(closed, SWEEP_MS);
      await Promise.allSettled([this.settleAll(), this.snapshots.sweep()]);
    }
  }

  async #attempt(writes: KeyedEdit[]): Promise<'committed' | 'unexpected' | 'retry'> {
    const { cluster, timing } = this.#database;
    const commit = KEYS[0] + randomUUID();
    const rows = writes.map(({ table, key }): RowAddress => [table, key]);
    // A record that a crash loses counts as aborted, so this write need not wait for the disk.
    const begin = this.#records.insert({ id: commit, state: 'pending', rows }, { durability: 'soft' });
    await cluster.write(begin.do((result: RDatum) => orFail(result, null)));
    const staged = (await allDone(tablesOf(rows).map((table) => this.#stage(commit, table, writes)))).flat();
    const isExpected = staged.every(({ isUnexpected }) => !isUnexpected);
    const held = staged.filter(({ holder }) => holder === commit).map(({ row }) => row);
    const isCommitted = isExpected && held.length === rows.length && (await this.#commit(commit, rows));
    // The outcome stands whether or not this works: whoever meets a row next does what is left.
    await this.#finish(commit, held, isCommitted).catch(() => undefined);
    if (isCommitted || !isExpected) return isCommitted ? 'committed' : 'unexpected';
    // Only now that it holds no row does it wait for others, so two commits never wait for each other.
    await allDone(
      staged.flatMap(({ holder, row }) => (holder && holder !== commit ? this.settle(holder, timing.commit, row) : [])),
    );
    return 'retry';
  }

  async #stage(commit: string, table: string, writes: KeyedEdit[]) {
    const edits = writes.filter((edit) => edit.table === table);
    const mustExist = new Set(edits.filter(({ expect }) => !meets(undefined, expect)).map(({ key }) => key));
    const stagings = await this.#database.cluster.write(this.#database.table(table).stage(commit, edits));
    return stagings.map(([key, holder, wasMissing]) => {
      const row: RowAddress = [table, key];
      return { row, holder, isUnexpected: holder === null || (wasMissing && mustExist.has(key)) };
    });
  }

  /** Says false if another process has aborted it. */
  async #commit(commit: string, rows: RowAddress[]): Promise<boolean> {
    const { cluster } = this.#database;
    const decision = this.#decide(commit, 'committed');
    const answer = await cluster.write<boolean | string[]>(
      this.snapshots.running.do((running: RDatum) => r.branch(running.isEmpty(), decision, running)),
    );
    if (typeof answer === 'boolean') return answer;
    await allDone(rows.map(([table, key]) => this.snapshots.preserve(answer, commit, table, key)));
    return cluster.write(decision);
  }

  /** The write that gives a pending commit its outcome, and says whether it was still pending. */
  #decide(commit: string, state: CommitState): Query<boolean> {
    return this.#records
      .get(commit)
      .update((record: RDatum) => r.branch(record('state').eq('pending'), { state }, {}), { durability: 'hard' })
      .do((result: RDatum) => orFail(result, result('replaced').eq(1)));
  }

  #read(commit: string): Promise<CommitRecord | null> {
    return this.#database.cluster.run<CommitRecord | null>(this.#durableRecords.get(commit));
  }

  async #finish(commit: string, rows: RowAddress[], isCommitted: boolean): Promise<void> {
    await this.#unstage(commit, rows, isCommitted);
    await this.#database.cluster.run(this.#records.get(commit).delete({ durability: 'soft' }));
  }

  /** Harmless however late it arrives, since it touches only this commit's own writes. */
  async #unstage(commit: string, rows: RowAddress[], isCommitted: boolean): Promise<void> {
    await allDone(
      tablesOf(rows).map((table) => {
        const keys = rows.filter((row) => row[0] === table).map(([, key]) => key);
        return this.#database.cluster.run(this.#database.table(table).unstage(commit, keys, isCommitted));
      }),
    );
  }
}

const tablesOf = (rows: RowAddress[]) => [...new Set(rows.map(([table]) => table))];
