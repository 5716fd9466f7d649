import { inspect } from 'node:util';
import { messageOf, type CloseReason } from '../../wire/index.js';
import type { Entries } from '../data/document.js';
import { PlayerData } from '../data/player-data.js';
import type { House } from './house.js';
import { isInvalid, type Lease } from './lease.js';
import { REPLACED } from './stay.js';

interface Owner {
  readonly id: string;
  evict(reason: CloseReason, message: string): void;
}

/** Takes one player's live data to the store, and deals with what goes wrong on the way. */
export class Saver {
  readonly lease: Lease;
  data: PlayerData;
  /** The last save failed. */
  hasFailed = false;
  readonly #owner: Owner;
  readonly #house: House;
  #isUnsavable = false;

  constructor(lease: Lease, owner: Owner, house: House) {
    this.lease = lease;
    this.data = new PlayerData(lease.latest);
    this.#owner = owner;
    this.#house = house;
  }

  async save(features = this.data.capture()): Promise<void> {
    try {
      await this.lease.save(features);
    } catch (error) {
      if (this.lease.isLost) this.#owner.evict(...REPLACED);
      throw error;
    }
    this.#noteSuccess();
  }

  /** Starts a save if one is needed. */
  writeBehind(): void {
    try {
      const features = this.data.capture();
      if (this.lease.isSaved(features)) this.#noteSuccess();
      else this.save(features).catch((error: unknown) => this.#noteFailure(error));
    } catch (error) {
      this.#noteFailure(error);
    }
  }

  /** The latest whole state. */
  snapshot(): Entries {
    try {
      return this.lease.isEnding ? this.lease.latest : this.data.capture();
    } catch {
      return this.lease.latest;
    }
  }

  /** Drops the changes since the last save began. Data that cannot be saved stays, for `release` to log. */
  rollBack(): void {
    if (!this.#isUnsavable) this.data = new PlayerData(this.lease.latest);
  }

  /** Writes the last state and gives up the lease. If the store cannot answer, call it again. */
  async release(): Promise<void> {
    const { lease } = this;
    try {
      await lease.release(lease.isEnding ? lease.latest : this.data.capture());
    } catch (error) {
      this.hasFailed = true;
      if (!isInvalid(error)) throw error;
      this.#logUnsaved(error);
      await lease.release(lease.latest);
    }
  }

  #noteSuccess(): void {
    this.hasFailed = false;
    this.#isUnsavable = false;
  }

  #noteFailure(error: unknown): void {
    const details = { player: this.#owner.id, cause: messageOf(error) };
    this.hasFailed = true;
    // The store reports its own outage, and the next visit tries again.
    if (!isInvalid(error)) return this.#house.log.debug(details, 'A save was put off');
    this.#house.complain(details, 'A player cannot be saved');
    this.#isUnsavable = true;
    // All that they earned from here on would be lost. Saving the sound features alone is no way out: an item that has
    // moved between a sound one and a spoilt one would be stored twice, or not at all.
    this.#owner.evict('unavailable', 'Your progress cannot be saved.');
  }

  #logUnsaved(error: unknown): void {
    const values = Object.fromEntries(Array.from(this.data.parts, ([name, { data }]) => [name, data]));
    const unsaved = inspect(values, { depth: 8, maxArrayLength: 1000, breakLength: Infinity }).slice(0, 1_000_000);
    const details = { player: this.#owner.id, cause: messageOf(error), unsaved };
    this.#house.log.error(details, 'A player left with data that cannot be saved, so their last save stands');
  }
}
