import { messageOf, type CloseReason } from '../../wire/index.js';
import type { PlayerDocument, StoredFeatures } from '../data/document.js';
import { PlayerData, type Undo } from '../data/player-data.js';
import type { LoadedPlayerDeps } from '../loaded/loaded-player.js';
import { isInvalid, type PlayerLease } from './lease.js';

export const REPLACED = ['replaced', 'You logged in somewhere else.'] as const;

interface SavedPlayer {
  readonly id: string;
  disconnect(reason: CloseReason, message: string): void;
}

/** Takes one player's live data to the store, and deals with what goes wrong on the way. */
export class Saver {
  readonly lease: PlayerLease;
  data: PlayerData;
  /** Set while `data` holds a transaction's change that is not known to be durable. */
  uncommitted?: Undo;
  /** The last save failed. */
  hasFailed = false;
  isDeleted = false;
  /** The process has stopped, and asks the store nothing more. */
  isStopped = false;
  readonly #player: SavedPlayer;
  readonly #deps: LoadedPlayerDeps;

  constructor(lease: PlayerLease, player: SavedPlayer, deps: LoadedPlayerDeps) {
    this.lease = lease;
    this.data = new PlayerData(lease.latest);
    this.#player = player;
    this.#deps = deps;
  }

  async save(features = this.data.capture()): Promise<void> {
    try {
      await this.lease.save(features);
    } catch (error) {
      if (this.lease.isLost) this.#player.disconnect(...REPLACED);
      throw error;
    }
    this.hasFailed = false;
  }

  /** Starts a save if anything has changed. A failure is logged, and never thrown. */
  saveInBackground(): void {
    try {
      const features = this.data.capture();
      if (this.lease.isSaved(features)) this.hasFailed = false;
      else this.save(features).catch((error: unknown) => this.#noteFailure(error));
    } catch (error) {
      this.#noteFailure(error);
    }
  }

  /** The data as it is now, or as of the last save if it cannot be captured. It shows no uncommitted change. */
  snapshot(): StoredFeatures {
    if (this.uncommitted) return this.uncommitted.before;
    try {
      return this.lease.isEnding ? this.lease.latest : this.data.capture();
    } catch {
      return this.lease.latest;
    }
  }

  /** Drops the changes since the last save began. */
  rollBack(): void {
    this.data = new PlayerData(this.lease.latest);
    this.uncommitted = undefined;
  }

  /** A transaction has written this document in the lease's place. */
  noteCommit(doc: PlayerDocument): void {
    this.lease.adopt(doc);
    // `rollBack` has dropped the transaction's change too.
    if (!this.uncommitted) this.data = new PlayerData(doc.features);
    this.uncommitted = undefined;
  }

  /** A transaction's commit has not landed. */
  undoUncommitted(): void {
    const undo = this.uncommitted;
    if (!undo) return;
    this.uncommitted = undefined;
    const player = this.#player.id;
    try {
      const cause = this.data.undo(undo);
      if (cause) this.#deps.logError({ player, cause }, 'A transaction failed, so changes built on it are undone too');
    } catch (err) {
      this.#deps.logError({ player, err }, "A transaction's change could not be taken back for an online player");
      this.data = new PlayerData(undo.before);
      this.#player.disconnect('unavailable', 'Your data could not be loaded.');
    }
  }

  /** See `PlayerLease.fence`. */
  async fence(stamp: string): Promise<PlayerDocument | undefined> {
    const landed = await this.lease.fence(stamp);
    if (this.lease.isLost) this.#player.disconnect(...REPLACED);
    return landed;
  }

  noteDeleted(): void {
    this.isDeleted = this.lease.isLost = true;
    this.uncommitted = undefined;
    this.#player.disconnect('kicked', 'Your character has been deleted.');
  }

  /** Writes the last state and gives up the lease. If the store cannot answer, call it again. */
  async release(): Promise<void> {
    const { lease } = this;
    try {
      await lease.release(lease.isEnding ? lease.latest : this.data.capture());
    } catch (error) {
      this.hasFailed = true;
      if (!isInvalid(error)) throw error;
      // The cause names the place. The data itself may be private, and a log has more readers than the store.
      const details = { player: this.#player.id, cause: messageOf(error) };
      this.#deps.log.error(details, 'A player left with data that cannot be saved, so their last save stands');
      await lease.release(lease.latest);
    }
  }

  #noteFailure(error: unknown): void {
    const details = { player: this.#player.id, cause: messageOf(error) };
    this.hasFailed = true;
    // The store reports its own outage, and the next autosave tries again.
    if (!isInvalid(error)) return this.#deps.log.debug(details, 'A save was put off');
    this.#deps.logError(details, 'A player cannot be saved');
    // The session ends, since all further progress would be lost. Saving only the valid features would not do: an item
    // that has moved between a valid feature and an invalid one would be stored twice, or not at all.
    this.#player.disconnect('unavailable', 'Your progress cannot be saved.');
  }
}
