import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { PROCESSES_TABLE, type Change, type Doc, type Store } from '../store/index.js';

const LOOKS_A_BEAT = 4;

const processRow = z.object({
  id: z.string(),
  addresses: z.array(z.url({ protocol: /^https?$/ })),
  /** Its part of the key of each of its links. Version 0.1.0 wrote none. */
  key: z.string().default(''),
  machine: z.string(),
  pid: z.number(),
  worker: z.int().nullable().default(null),
  since: z.string(),
  /** Rises each time that the process renews its lease. */
  renewals: z.number(),
  /** `doubted`: another process has asked it to renew. `lapsed`: it did not. */
  lease: z.enum(['held', 'doubted', 'lapsed']),
});

export type ProcessRow = z.output<typeof processRow>;

export const describeSelf = (id: string, addresses: string[], worker?: number): ProcessRow => ({
  id,
  addresses,
  key: randomBytes(32).toString('hex'),
  machine: hostname(),
  pid: process.pid,
  worker: worker ?? null,
  since: new Date().toISOString(),
  renewals: 0,
  lease: 'held',
});

/**
 * The processes' rows, and the leases in them. A lease is renewed when another process doubts it, so a healthy service
 * writes nothing here, however large it is.
 */
export class ProcessTable {
  /** The other processes, as the feed last showed them. */
  readonly rows = new Map<string, ProcessRow>();
  readonly own: ProcessRow;
  readonly #store: Store;
  readonly #beatMs: number;
  readonly #signal: AbortSignal;
  #isHeld = true;
  #hasLeft = false;
  #isRenewing = false;

  constructor(own: ProcessRow, store: Store, beatMs: number, signal: AbortSignal) {
    this.own = own;
    this.#store = store;
    this.#beatMs = beatMs;
    this.#signal = signal;
  }

  apply(change: Change): void {
    if (change.type === 'put') this.#put(change.doc);
    else if (change.type === 'remove') this.#remove(change.id);
    else {
      for (const id of [this.own.id, ...this.rows.keys()]) this.#remove(id);
      for (const doc of change.docs) this.#put(doc);
    }
    this.keepLease();
  }

  /** It asks the store only about a process that the feed has not shown, so links are made again during an outage. */
  async keyOf(id: string): Promise<string | undefined> {
    const row = this.rows.get(id) ?? processRow.safeParse(await this.#store.get(PROCESSES_TABLE, id)).data;
    return row?.key === '' ? undefined : row?.key;
  }

  renew(): Promise<unknown> {
    this.own.renewals++;
    return this.#store.put(PROCESSES_TABLE, [{ doc: { ...this.own } }]);
  }

  /** Renews if the row is doubted, lapsed or cleared. Call it now and then too, as a renewal may have failed. */
  keepLease(): void {
    if (this.#isHeld || this.#hasLeft || this.#isRenewing) return;
    this.#isRenewing = true;
    void Promise.allSettled([this.renew()]).then(() => (this.#isRenewing = false));
  }

  async leave(): Promise<void> {
    this.#hasLeft = true;
    await this.#store.remove(PROCESSES_TABLE, [{ id: this.own.id }]);
  }

  /**
   * Asks a process to renew, and says whether it has failed to for so many beats. Each look is a write, and one that
   * fails ends the check, so only time in which the store worked counts.
   */
  async hasLapsed(id: string, beats: () => number): Promise<boolean> {
    let row = processRow.safeParse(await this.#store.get(PROCESSES_TABLE, id)).data;
    const renewals = row?.renewals;
    for (let looks = 0; row && row.lease !== 'lapsed' && row.renewals === renewals; looks++) {
      if (looks > 0) await sleep(this.#beatMs / LOOKS_A_BEAT, undefined, { signal: this.#signal });
      const lease = looks >= beats() * LOOKS_A_BEAT ? 'lapsed' : 'doubted';
      const written = await this.#store.patch(PROCESSES_TABLE, id, { lease }, { renewals, lease: row.lease });
      row = processRow.safeParse(written ?? (await this.#store.get(PROCESSES_TABLE, id))).data;
    }
    return !row || row.lease === 'lapsed';
  }

  /** Clears a row, unless its process has come back. */
  async clear(id: string): Promise<void> {
    await this.#store.remove(PROCESSES_TABLE, [{ id, expect: { lease: 'lapsed' } }]);
  }

  #put(doc: Doc): void {
    const row = processRow.safeParse(doc).data;
    if (doc.id === this.own.id) this.#isHeld = row?.lease === 'held';
    else if (row) this.rows.set(row.id, row);
  }

  #remove(id: string): void {
    if (id === this.own.id) this.#isHeld = false;
    this.rows.delete(id);
  }
}
