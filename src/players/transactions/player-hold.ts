import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { messageOf, RealmgateError } from '../../wire/index.js';
import { playerDocument, type PlayerDocument } from '../data/document.js';
import { amendment, amendmentBetween } from '../data/draft.js';
import { amended, type Snapshot } from '../data/player-data.js';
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

/** How a transaction has ended for one player. */
export const holdOutcome = z.union([
  z.object({
    /** The written document but for its data, which follows from the amendment. */
    written: playerDocument.omit({ features: true, base: true }),
    /** The size of a large player that was written whole, or `same` if only edits were. */
    base: z.int().or(z.literal('same')).optional(),
    amendment,
  }),
  // Not committed; a commit that found some document changed; a commit with no answer; the player is deleted.
  z.enum(['abandoned', 'refused', 'unknown', 'deleted']),
]);
export type HoldOutcome = z.output<typeof holdOutcome>;

/**
 * One transaction's hold on a player who is loaded here. While it lasts, the player's handlers and saves wait, so the
 * stored document stays as the transaction expects it. It ends only once this process knows whether the commit landed.
 */
export class PlayerHold {
  /** The stamp that the transaction's commit gives to the document. */
  readonly stamp: string;
  readonly #player: LoadedPlayer;
  /** Another process runs the transaction, so it may be committing at any moment. */
  readonly #isRemote: boolean;
  #state: 'requested' | 'held' | 'committing' | 'finishing' = 'requested';
  #snapshot?: Snapshot;
  #finished?: Promise<void>;

  constructor(player: LoadedPlayer, stamp: string, isRemote = false) {
    this.#player = player;
    this.stamp = stamp;
    this.#isRemote = isRemote;
  }

  /** Set once the transaction has ended. It resolves when the outcome has been applied. */
  get finishing(): Promise<void> | undefined {
    return this.#finished;
  }

  /** Waits for the player's running handler. Gives nothing if the player has left this process, or the hold has ended. */
  async take(): Promise<HeldPlayer | undefined> {
    const player = this.#player;
    const { turns, saver } = player;
    const { lease } = saver;
    await turns.hold();
    player.hold = this;
    try {
      // The commit expects the stored stamp, so every earlier write must have been answered.
      if (!player.isUnloading && !lease.isSaved(lease.latest)) await saver.save(lease.latest);
      if (player.isUnloading || lease.isLost || this.#state !== 'requested') return undefined;
      const { features } = (this.#snapshot = player.data.snapshot());
      this.#state = 'held';
      const unsaved = features === lease.stored.features ? undefined : features;
      return { doc: lease.stored, unsaved, inUse: [...player.data.opened.keys()] };
    } catch (error) {
      if (lease.isLost) return undefined;
      throw error;
    } finally {
      if (!this.#snapshot) this.#letGo();
    }
  }

  /** The live data, if a change that took no turn has reached it since the hold began. The hold then goes on from there. */
  catchUp(): Snapshot['features'] | undefined {
    const { data } = this.#player;
    if (this.#state !== 'held' || data.capture() === this.#snapshot?.features) return undefined;
    return (this.#snapshot = data.snapshot()).features;
  }

  /** A transaction of this process calls it just before it commits. False means that the hold has given way. */
  beginCommit(): boolean {
    if (this.#state === 'held') this.#state = 'committing';
    return this.#state === 'committing';
  }

  /** Ends the hold early, which makes the transaction start again. One that is known to be committing is left to finish. */
  giveWay(): void {
    if (this.#state !== 'committing') void this.end(this.#isRemote ? 'unknown' : 'abandoned');
  }

  /** Applies the outcome and lets go. Only the first call counts. It resolves when the player is free, and never rejects. */
  end(outcome: HoldOutcome): Promise<void> {
    this.#state = 'finishing';
    return (this.#finished ??= this.#snapshot ? this.#finish(outcome, this.#snapshot) : Promise.resolve());
  }

  async #finish(outcome: HoldOutcome, snapshot: Snapshot): Promise<void> {
    const player = this.#player;
    const { saver } = player;
    if (typeof outcome === 'object') {
      const { written, base, amendment } = outcome;
      const features = amended(snapshot.features, amendment);
      const newBase = typeof base === 'number' ? { stamp: written.stamp, features, bytes: base } : undefined;
      const doc = { ...written, features, base: base === 'same' ? saver.lease.stored.base : newBase };
      player.applyCommit(doc, snapshot, amendment);
    } else if (outcome === 'deleted') saver.noteDeleted();
    else if (outcome === 'refused') await saver.lease.doubtIfChanged();
    else if (outcome === 'unknown') {
      const landed = await this.#findOut();
      if (landed === 'stopped') return;
      if (landed) player.applyCommit(landed, snapshot, amendmentBetween(snapshot.features, landed.features));
    }
    this.#letGo();
  }

  #letGo(): void {
    this.#player.hold = undefined;
    this.#player.turns.release();
  }

  /** Gives the commit's document if it has landed, and otherwise makes sure that it never will. */
  async #findOut(): Promise<PlayerDocument | 'stopped' | undefined> {
    const { saver, turns } = this.#player;
    for (;;) {
      try {
        return await saver.fence(this.stamp);
      } catch (error) {
        turns.failWaiters(new RealmgateError('unavailable', `${IN_DOUBT} ${messageOf(error)}`, { cause: error }));
        await sleep(RETRY_MS, undefined, { ref: false });
        if (saver.isStopped) return 'stopped';
      }
    }
  }
}
