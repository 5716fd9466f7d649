import { randomUUID } from 'node:crypto';
import { PLAYERS_TABLE, type Store } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';
import { readDocument, type Entries, type PlayerDocument } from '../data/document.js';

const stamped = (doc: Omit<PlayerDocument, 'stamp' | 'saved_at'>): PlayerDocument => ({
  ...doc,
  stamp: randomUUID(),
  saved_at: new Date().toISOString(),
});

/** Writes a player over the document that was read, if that is still the latest. It starts a new epoch. */
export async function supersede(
  store: Store,
  found: PlayerDocument | undefined,
  fields: Pick<PlayerDocument, 'id' | 'holder' | 'features'>,
): Promise<PlayerDocument | undefined> {
  const doc = stamped({ ...fields, epoch: (found?.epoch ?? 0) + 1 });
  const [isWritten] = await store.put(PLAYERS_TABLE, [{ doc, expect: found ? { stamp: found.stamp } : 'absent' }]);
  return isWritten ? doc : undefined;
}

/** The right to write one player. */
export class Lease {
  /** Another process has taken the player, so nothing more is written. */
  isLost = false;
  isSealed = false;
  readonly #store: Store;
  /** As last known to be stored. */
  #doc: PlayerDocument;
  #wanted: Entries;
  /** The store may hold something other than `#doc`. */
  #isInDoubt = false;
  /** Counts the calls of `doubt`, which a write that was already under way does not settle. */
  #doubts = 0;
  #writing?: Promise<void>;
  #next?: Promise<void>;

  constructor(store: Store, doc: PlayerDocument) {
    this.#store = store;
    this.#doc = doc;
    this.#wanted = doc.features;
  }

  get isInDoubt(): boolean {
    return this.#isInDoubt;
  }

  /** The latest whole state. */
  get latest(): PlayerDocument {
    return { ...this.#doc, features: this.#wanted };
  }

  isBehind(features: Entries): boolean {
    return this.#isInDoubt || features !== this.#doc.features;
  }

  /** Makes the next save write even if nothing has changed, which shows whether the lease still holds. */
  doubt(): void {
    this.#doubts++;
    this.#isInDoubt = true;
  }

  /** Resolves once this state, or a later one, is durable. Saves that wait behind a write share the next. */
  save(features: Entries): Promise<void> {
    this.#wanted = features;
    return this.#flush();
  }

  /** Sets the last state. Nothing may be saved from here on. */
  seal(features: Entries): void {
    this.#wanted = features;
    this.isSealed = true;
  }

  /** Writes the last state and lets go, in one step. */
  async release(): Promise<void> {
    await Promise.allSettled([this.#writing, this.#next]);
    await this.#write(null);
  }

  #flush(): Promise<void> {
    if (this.#writing) {
      const again = () => {
        this.#next = undefined;
        return this.#flush();
      };
      return (this.#next ??= this.#writing.then(again, again));
    }
    if (!this.isLost && !this.isBehind(this.#wanted)) return Promise.resolve();
    return (this.#writing = this.#write(this.#doc.holder).finally(() => (this.#writing = undefined)));
  }

  /**
   * A write that timed out may land at any later time. Each write expects the stamp of the one before, so a straggler
   * either comes first, and is noticed here, or finds its stamp gone.
   */
  async #write(holder: string | null): Promise<void> {
    const { id, epoch } = this.#doc;
    const features = this.#wanted;
    while (!this.isLost) {
      const doc = stamped({ id, epoch, holder, features });
      const [wasInDoubt, doubts] = [this.#isInDoubt, this.#doubts];
      this.#isInDoubt = true;
      const [isWritten] = await this.#store
        .put(PLAYERS_TABLE, [{ doc, expect: { stamp: this.#doc.stamp } }])
        .catch((error: unknown) => {
          // The store will never take this state, so the last that it did take is the one to let go with.
          if (isInvalid(error)) this.#isInDoubt = wasInDoubt;
          if (isInvalid(error) && this.#wanted === features) this.#wanted = this.#doc.features;
          throw error;
        });
      if (isWritten) {
        this.#doc = doc;
        this.#isInDoubt = this.#doubts !== doubts;
        return;
      }
      const found = await readDocument(this.#store, id);
      if (found?.epoch !== epoch) this.isLost = true;
      else if (found.holder === this.#doc.holder) this.#doc = found;
      else if (holder === null) return;
      else this.isLost = true;
    }
    throw new RealmgateError('conflict', `Another process has taken over the player ${JSON.stringify(id)}.`);
  }
}

export const isInvalid = (error: unknown): boolean => error instanceof RealmgateError && error.code === 'invalid';
