import { z } from 'zod';
import type { SingletonLease } from '../cluster/index.js';
import { PARTIES_TABLE, pause, type CommitWrite, type Doc, type Store } from '../store/index.js';
import type { Invitation } from './invitations.js';
import type { Party } from './parties.js';

const ROWS_A_COMMIT = 500;

export const party = z.object({ id: z.string(), leader: z.string(), members: z.array(z.string()) });
const invitation = z.object({ id: z.string(), from: z.string(), to: z.string(), until: z.number() });

/**
 * The copy from which another process takes the parties and their invitations over. It follows memory and decides
 * nothing, so parties work while the store is down.
 */
export class StoredParties {
  readonly #store: Store;
  readonly #lease: SingletonLease;
  /** By id. Nothing stands for one that has ended. */
  readonly #unwritten = new Map<string, Doc | undefined>();
  #writing?: Promise<void>;

  constructor(store: Store, lease: SingletonLease) {
    this.#store = store;
    this.#lease = lease;
  }

  async load(): Promise<{ parties: Party[]; invitations: Invitation[] }> {
    const rows = z.array(z.union([party, invitation])).parse(await this.#store.list(PARTIES_TABLE));
    return {
      parties: this.#withoutOverlaps(rows.filter((row) => 'members' in row)),
      invitations: rows.filter((row) => 'until' in row),
    };
  }

  #withoutOverlaps(parties: Party[]): Party[] {
    // A process that died between two commits may have left a player in both their old party and their new one.
    const seen = new Set<string>();
    return parties.filter(({ id, members }) => {
      const overlaps = members.some((member) => seen.has(member));
      if (overlaps) this.save(id, undefined);
      else members.forEach((member) => seen.add(member));
      return !overlaps;
    });
  }

  /** Resolves when every change so far is durable. */
  get written(): Promise<void> {
    return this.#writing ?? Promise.resolve();
  }

  save(id: string, changed: Party | Invitation | undefined): void {
    const doc = changed && ('members' in changed ? { ...changed, members: [...changed.members] } : { ...changed });
    this.#unwritten.set(id, doc);
    this.#writing ??= this.#writeAll();
  }

  async #writeAll(): Promise<void> {
    const { signal } = this.#lease;
    // So that all that one request changes is one commit.
    await Promise.resolve();
    do {
      const batch = [...this.#unwritten].slice(0, ROWS_A_COMMIT);
      const writes = batch.map(([id, one]): CommitWrite => {
        const table = PARTIES_TABLE;
        return one ? { table, doc: one } : { table, id, remove: true };
      });
      if (await this.#lease.commit(writes).catch(() => false)) {
        for (const [id, one] of batch) if (this.#unwritten.get(id) === one) this.#unwritten.delete(id);
      } else if (signal.aborted) break;
      else await pause(signal);
    } while (this.#unwritten.size > 0);
    this.#writing = undefined;
  }
}
