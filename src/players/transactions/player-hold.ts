import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { messageOf, RealmgateError } from '../../wire/index.js';
import { playerDocument, storedIn, type PlayerDocument, type StoredFeatures } from '../data/document.js';
import { amendment } from '../data/draft.js';
import { amended } from '../data/player-data.js';
import type { LoadedPlayer } from '../loaded/loaded-player.js';

const RETRY_MS = 250;
const IN_DOUBT = 'The player waits for the outcome of an earlier transaction.';

/** What a transaction is told of a player whom it holds. */
export const heldPlayer = z.object({
  /** As it is in the store. */
  doc: playerDocument,
  /** The live data, if that is newer. */
  unsaved: playerDocument.shape.features.optional(),
  /** The features that the holder's code is using. */
  inUse: z.array(z.string()),
});
export type HeldPlayer = z.output<typeof heldPlayer>;

/** What a transaction's function has done with a player. */
export const playerChange = z.object({
  /** The features that it has looked at. */
  used: z.array(z.string()),
  amendment,
});
export type PlayerChange = z.output<typeof playerChange>;

/** How a transaction has ended for one player. */
export const holdOutcome = z.union([
  z.object({
    /** The written document but for its data, which follows from the change. */
    written: playerDocument.omit({ features: true, base: true }),
    /** The size of a large player that was written whole, or `same` if only edits were. */
    base: z.int().or(z.literal('same')).optional(),
  }),
  // Not committed; a commit that found some document changed; a commit with no answer; the player is deleted.
  z.enum(['abandoned', 'refused', 'unknown', 'deleted']),
]);
export type HoldOutcome = z.output<typeof holdOutcome>;

/**
 * One transaction's hold on a player who is loaded here. While it lasts, the player's handlers and saves wait, so the
 * stored document stays as the transaction expects it. It ends only once this process knows whether the commit landed.
 *
 * A timer cannot be made to wait. So the change reaches the live data before the commit begins, and a timer either comes
 * first and is seen by the transaction, or comes later and sees it.
 */
export class PlayerHold {
  /** The stamp that the transaction's commit gives to the document. */
  readonly stamp: string;
  readonly #player: LoadedPlayer;
  /** Another process runs the transaction, so it may be committing at any moment. */
  readonly #isRemote: boolean;
  #state: 'requested' | 'held' | 'committing' | 'finishing' = 'requested';
  /** The features that the transaction has been given. */
  #read: StoredFeatures = {};
  /** What the commit would store. It is set once the change is in the live data. */
  #written?: StoredFeatures;
  #finished?: Promise<void>;

  constructor(player: LoadedPlayer, stamp: string, isRemote = false) {
    this.#player = player;
    this.stamp = stamp;
    this.#isRemote = isRemote;
  }

  /** Waits for the player's running handler. False means that the player has left this process, or the hold has ended. */
  async take(): Promise<boolean> {
    const player = this.#player;
    const { turns, saver } = player;
    const { lease } = saver;
    await turns.hold();
    player.hold = this;
    try {
      // The commit expects the stored stamp, so every earlier write must have been answered.
      if (!player.isUnloading && !lease.isSaved(lease.latest)) await saver.save(lease.latest);
      if (player.isUnloading || lease.isLost || this.#state !== 'requested') return false;
      this.#state = 'held';
      return true;
    } catch (error) {
      if (lease.isLost) return false;
      throw error;
    } finally {
      if (this.#state !== 'held') this.#letGo();
    }
  }

  /** The player as of this moment, unless the hold has given way. */
  read(): HeldPlayer | undefined {
    if (this.#state !== 'held') return undefined;
    const { data, saver } = this.#player;
    const doc = saver.lease.stored;
    this.#read = data.capture();
    return { doc, unsaved: this.#read === doc.features ? undefined : this.#read, inUse: [...data.opened.keys()] };
  }

  /** Brings the change into the live data. False means that the hold has given way, or that what it used has changed. */
  apply({ used, amendment }: PlayerChange): boolean {
    if (this.#state !== 'held') return false;
    const { data, saver } = this.#player;
    const [read, now] = [this.#read, data.capture()];
    if (used.some((name) => storedIn(now, name) !== storedIn(read, name))) {
      if (this.#isRemote) return false;
      // Nothing but the function has run since the read, so trying again would only repeat its change.
      const message = `A transaction's function has changed the online player ${JSON.stringify(this.#player.id)}, and not the copy that it was given.`;
      throw new RealmgateError('invalid', message);
    }
    const written = amended(read, amendment);
    saver.uncommitted = data.amend(amendment, now === read ? written : undefined);
    this.#written = written;
    this.#state = 'committing';
    return true;
  }

  /** Ends the hold early, which makes the transaction start again. One that is known to be committing is left to finish. */
  giveWay(): void {
    if (this.#isRemote || this.#state !== 'committing') void this.end('unknown');
  }

  /** Acts on the outcome and lets go. Only the first call counts. It resolves when the player is free, and never rejects. */
  end(outcome: HoldOutcome): Promise<void> {
    const state = this.#state;
    this.#state = 'finishing';
    return (this.#finished ??= state === 'requested' ? Promise.resolve() : this.#finish(outcome));
  }

  async #finish(outcome: HoldOutcome): Promise<void> {
    const { saver } = this.#player;
    // No commit begins until the change has been applied.
    if (!this.#written) return this.#letGo();
    const landed = outcome === 'unknown' ? await this.#findOut() : this.#documentOf(outcome, this.#written);
    if (saver.isStopped) return;
    if (landed) saver.noteCommit(landed);
    else if (outcome === 'deleted') saver.noteDeleted();
    else saver.undoUncommitted();
    this.#player.reportChangesSoon();
    if (outcome === 'refused') await saver.lease.doubtIfChanged();
    this.#letGo();
  }

  #documentOf(outcome: HoldOutcome, features: StoredFeatures): PlayerDocument | undefined {
    if (typeof outcome !== 'object') return undefined;
    const { written, base } = outcome;
    const newBase = typeof base === 'number' ? { stamp: written.stamp, features, bytes: base } : undefined;
    return { ...written, features, base: base === 'same' ? this.#player.saver.lease.stored.base : newBase };
  }

  #letGo(): void {
    this.#player.hold = undefined;
    this.#player.turns.release();
  }

  /** Gives the commit's document if it has landed, and otherwise makes sure that it never will. */
  async #findOut(): Promise<PlayerDocument | undefined> {
    const { saver, turns } = this.#player;
    for (;;) {
      try {
        return await saver.fence(this.stamp);
      } catch (error) {
        turns.failWaiters(new RealmgateError('unavailable', `${IN_DOUBT} ${messageOf(error)}`, { cause: error }));
        await sleep(RETRY_MS, undefined, { ref: false });
        if (saver.isStopped) return undefined;
      }
    }
  }
}
