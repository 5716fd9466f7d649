import { inspect } from 'node:util';
import type { Logger } from 'pino';
import type { Identity } from '../../admission/index.js';
import type { Session } from '../../game/index.js';
import type { SparingLog } from '../../plugins/index.js';
import { messageOf, RealmgateError, type CloseReason } from '../../wire/index.js';
import type { Calendar } from '../data/calendar.js';
import type { Entries } from '../data/document.js';
import { PlayerData, type Part } from '../data/player-data.js';
import type { Registry } from '../registry.js';
import type { PlayersLimits } from '../settings.js';
import { isInvalid, type Lease } from './lease.js';
import { LivePlayer, type Holder } from './live-player.js';
import { Turns } from './turns.js';

/** How long a player may play on with data that cannot be saved, all of which is at risk. */
const UNSAVABLE_MS = 60_000;
export const REPLACED = ['replaced', 'You logged in somewhere else.'] as const;

/** One login's hold on a player, from before it has a session until that has ended. */
export interface Stay {
  readonly identity: Identity;
  readonly hasEnded: boolean;
  end(reason: CloseReason, message: string): void;
}

/** What the residents of a process share. */
export interface House {
  readonly registry: Registry;
  readonly calendar: Calendar;
  readonly limits: PlayersLimits;
  readonly log: Logger;
  readonly complain: SparingLog;
  /** Those whose data has been asked for lately, while anyone listens for changes. */
  readonly touched: Set<Resident>;
}

/** A player that this process holds: its lease, its logins and its saving. */
export class Resident implements Holder {
  readonly player: LivePlayer;
  readonly data: PlayerData;
  readonly turns: Turns;
  readonly lease: Lease;
  readonly stays = new Set<Stay>();
  isGone = false;
  hasFailedToSave = false;
  readonly #house: House;
  readonly #touched = new Set<Part>();
  #seated?: Stay;
  #isVisitDue = false;
  #unsavableSince?: number;

  constructor(lease: Lease, identity: Identity, house: House) {
    const { id, features } = lease.latest;
    this.lease = lease;
    this.data = new PlayerData(features);
    this.turns = new Turns(house.limits.turn_seconds, () =>
      house.complain({ player: id }, 'A handler ran past limits.turn_seconds, so the next one starts'),
    );
    this.player = new LivePlayer(id, identity, this, house);
    this.#house = house;
  }

  get isOnline(): boolean {
    return this.#seated !== undefined;
  }

  /** Runs the hooks that come before a session. If one fails, nothing that they did is kept. */
  async load(): Promise<void> {
    try {
      await new Promise((resolve, reject) => {
        this.player.run(() => this.player.catchUp()).then(resolve, reject);
        this.turns.add(() => setImmediate(reject, new RealmgateError('unavailable', 'A hook took too long.')));
      });
    } catch (error) {
      this.isGone = true;
      this.lease.seal(this.lease.latest.features);
      throw error;
    }
  }

  /** Gives a login its session, and ends the one before. */
  seat(stay: Stay, session: Session): void {
    this.#seated?.end(...REPLACED);
    this.#seated = stay;
    this.#catchUp();
    this.turns.add(() => this.player.logIn(session));
  }

  unseat(stay: Stay, reason: CloseReason): void {
    this.stays.delete(stay);
    if (this.#seated !== stay) return;
    this.#seated = undefined;
    this.turns.add(() => this.player.logOut(reason));
  }

  evict(reason: CloseReason, message: string): void {
    for (const stay of [...this.stays]) stay.end(reason, message);
  }

  /** Runs a handler, which must not throw, in its turn. */
  handle(task: () => unknown): void {
    if (this.turns.waiting >= this.#house.limits.waiting_turns)
      return this.evict('limit', 'You sent faster than this server can answer.');
    this.#catchUp();
    if (this.isOnline) this.turns.add(task);
  }

  touch(part: Part): void {
    if (this.#house.registry.changes.size === 0) return;
    this.#touched.add(part);
    this.#house.touched.add(this);
  }

  async save(features = this.data.capture()): Promise<void> {
    try {
      await this.lease.save(features);
      this.hasFailedToSave = false;
      this.#unsavableSince = undefined;
    } catch (error) {
      if (this.lease.isLost) this.evict(...REPLACED);
      throw error;
    }
  }

  /** Its latest whole state. */
  snapshot(): Entries {
    try {
      return this.data.capture();
    } catch {
      return this.lease.latest.features;
    }
  }

  /** Writes behind. It goes between handlers, so that none is caught half-way. */
  visit(): void {
    if (this.#isVisitDue) return;
    this.#isVisitDue = true;
    this.#catchUp();
    this.turns.addFirst(() => {
      this.#isVisitDue = false;
      if (this.isGone) return;
      this.save().catch((error: unknown) => this.#noteFailure(error));
      this.#announce();
    });
  }

  /** Looks only at the features that were asked for, to tell listeners of a change before the next visit would. */
  glance(): void {
    if (this.isGone) return;
    if (this.turns.isBusy) return void this.#house.touched.add(this);
    try {
      for (const part of this.#touched) this.data.look(part);
    } catch {
      // The next visit reports it.
    }
    this.#touched.clear();
    this.#announce();
  }

  /** Takes its last state, once its handlers have run. Says whether it did, which it does not if someone has come. */
  depart(): Promise<boolean> {
    return new Promise((resolve) => {
      this.turns.add(() => {
        if (this.stays.size === 0) this.isGone = true;
        resolve(this.isGone);
      });
    });
  }

  /** Writes its last state and gives up the lease. If the store cannot answer, call it again. */
  async release(): Promise<void> {
    try {
      if (!this.lease.isSealed) this.lease.seal(this.data.capture());
      await this.lease.release();
    } catch (error) {
      this.hasFailedToSave = true;
      if (!isInvalid(error)) throw error;
      const unsaved = inspect(this.data.values(), { depth: 8, maxArrayLength: 1000, breakLength: Infinity });
      const details = { player: this.player.id, cause: messageOf(error), unsaved: unsaved.slice(0, 1_000_000) };
      this.#house.log.error(details, 'A player left with data that cannot be saved, so their last save stands');
      this.lease.seal(this.lease.latest.features);
      await this.lease.release();
    }
  }

  #catchUp(): void {
    if (!this.isOnline || !this.player.isBehind) return;
    const fail = (err: unknown) => {
      this.#house.complain({ player: this.player.id, err }, 'A feature could not be loaded for an online player');
      this.evict('unavailable', 'Your data could not be loaded.');
    };
    this.turns.add(() => {
      try {
        const result = this.player.catchUp();
        return result instanceof Promise && result.catch(fail);
      } catch (error) {
        return fail(error);
      }
    });
  }

  #announce(): void {
    const { changed } = this.data;
    const { changes } = this.#house.registry;
    if (changed.size === 0) return;
    const features = changes.size > 0 && this.isOnline ? new Set(changed) : undefined;
    changed.clear();
    if (features) for (const listener of changes) this.turns.add(() => listener(this.player, features));
  }

  #noteFailure(error: unknown): void {
    const details = { player: this.player.id, cause: messageOf(error) };
    this.hasFailedToSave = true;
    // The store reports its own outage, and the next visit tries again.
    if (!isInvalid(error)) return this.#house.log.debug(details, 'A save was put off');
    this.#house.complain(details, 'A player cannot be saved');
    this.#unsavableSince ??= performance.now();
    if (performance.now() - this.#unsavableSince > UNSAVABLE_MS)
      this.evict('unavailable', 'Your progress cannot be saved.');
  }
}
