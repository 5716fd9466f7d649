import type { Store } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';
import type { PlayerDocument, StoredFeatures } from '../data/document.js';
import { readPlayer, writePlayer } from './player-documents.js';

export const isInvalid = (error: unknown): boolean => error instanceof RealmgateError && error.code === 'invalid';

/** The right to write one player. Its writes go one at a time. */
export class PlayerLease {
  /** Another process has taken the player, or they have been deleted, so nothing more is written. */
  isLost = false;
  /** `release` has been called, so `latest` is the last state. */
  isEnding = false;
  /** The latest whole state that the store has not refused. */
  latest: StoredFeatures;
  readonly #store: Store;
  #stored: PlayerDocument;
  /** Counts the reasons to doubt `#stored`. An unanswered write is one, and an answer settles all that came before it. */
  #doubts = 0;
  #settled = 0;
  #idle: Promise<unknown> = Promise.resolve();
  /** The write that has yet to start, which saves share. */
  #next?: { features: StoredFeatures; written: Promise<void> };

  constructor(store: Store, doc: PlayerDocument) {
    this.#store = store;
    this.#stored = doc;
    this.latest = doc.features;
  }

  /** The stored document, as far as this process knows. */
  get stored(): PlayerDocument {
    return this.#stored;
  }

  /** The document with the latest state. */
  get document(): PlayerDocument {
    return { ...this.#stored, features: this.latest, base: undefined };
  }

  /** The store may hold something other than what is known. */
  get isInDoubt(): boolean {
    return this.#doubts !== this.#settled;
  }

  /** Makes the next save write even if nothing has changed, which shows whether the lease still holds. */
  doubt(): void {
    this.#doubts++;
  }

  isSaved(features: StoredFeatures): boolean {
    return features === this.#stored.features && !this.isInDoubt;
  }

  /** Resolves once this state, or a later one, is durable. */
  save(features: StoredFeatures): Promise<void> {
    this.latest = features;
    if (this.#next) return Object.assign(this.#next, { features }).written;
    const written: Promise<void> = this.#idle.then(() => {
      this.#next = undefined;
      return this.#write(next.features);
    });
    const next = (this.#next = { features, written });
    this.#idle = written.catch(() => undefined);
    return written;
  }

  /** Writes the last state and lets go, in one step. */
  release(features: StoredFeatures): Promise<void> {
    this.isEnding = true;
    this.doubt();
    return this.save(features);
  }

  /** Takes note of a document that a transaction has written in this lease's place. */
  adopt(doc: PlayerDocument): void {
    this.#stored = doc;
    this.latest = doc.features;
  }

  /** A transaction's commit has found some document changed, and it may have been this one. */
  async doubtIfChanged(): Promise<void> {
    const found = await readPlayer(this.#store, this.#stored.id).catch(() => undefined);
    if (found?.stamp !== this.#stored.stamp) this.doubt();
  }

  /**
   * Settles a commit that has had no answer, and that would give the document this stamp. That commit expects the stored
   * stamp, so once a write here has replaced it, the commit can never land. Gives the commit's document if it came first.
   */
  async fence(stamp: string): Promise<PlayerDocument | undefined> {
    const { id, epoch, holder } = this.#stored;
    const doc = (await writePlayer(this.#store, this.#stored, this.#stored)) ?? (await readPlayer(this.#store, id));
    if (doc?.epoch !== epoch || doc.holder !== holder) this.isLost = true;
    else if (doc.stamp === stamp) return doc;
    else this.#stored = doc;
    return undefined;
  }

  /**
   * A write that timed out may land at any later time. Each write expects the stamp of the one before, so a late one
   * either lands before this one, and is noticed here, or fails because the stamp has changed.
   */
  async #write(features: StoredFeatures): Promise<void> {
    const { id, epoch } = this.#stored;
    const holder = this.isEnding ? null : this.#stored.holder;
    while (!this.isLost) {
      if (this.isSaved(features)) return;
      const doubts = ++this.#doubts;
      const doc = await writePlayer(this.#store, this.#stored, { ...this.#stored, holder, features }).catch(
        (error: unknown) => {
          if (isInvalid(error) && this.latest === features) this.latest = this.#stored.features;
          throw error;
        },
      );
      if (doc) {
        [this.#stored, this.#settled] = [doc, doubts];
        return;
      }
      const found = await readPlayer(this.#store, id);
      if (found?.epoch !== epoch) this.isLost = true;
      // The epoch is still this lease's, so one of its own late writes has landed: a save, or else the release.
      else if (found.holder === this.#stored.holder) this.#stored = found;
      else if (holder === null) return;
      else this.isLost = true;
    }
    throw new RealmgateError('conflict', `Another process has taken over the player ${JSON.stringify(id)}.`);
  }
}
