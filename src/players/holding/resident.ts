import type { Identity } from '../../admission/index.js';
import type { Session } from '../../game/index.js';
import { withTimeout } from '../../plugins/index.js';
import { RealmgateError, type CloseReason } from '../../wire/index.js';
import type { Part, PlayerData } from '../data/player-data.js';
import { Hooks } from '../live/hooks.js';
import { LivePlayer, type Holder } from '../live/live-player.js';
import { inOrder, Turns } from '../live/turns.js';
import type { House } from './house.js';
import type { Lease } from './lease.js';
import { Saver } from './saver.js';
import { REPLACED, type Stay } from './stay.js';

function tookTooLong(): never {
  throw new RealmgateError('unavailable', 'A create or load hook ran past limits.turn_seconds.');
}

/** A player that this process holds. It puts the logins, hooks, handlers and saves of that player in turn. */
export class Resident implements Holder {
  readonly id: string;
  readonly player: LivePlayer;
  readonly turns: Turns;
  readonly saver: Saver;
  /** The login that has the session, and any that are about to replace it. */
  readonly stays = new Set<Stay>();
  isGone = false;
  readonly #hooks: Hooks;
  readonly #house: House;
  #seated?: Stay;
  #isVisitDue = false;

  constructor(id: string, identity: Identity, lease: Lease, house: House) {
    this.id = id;
    this.player = new LivePlayer(id, identity, this, house.registry);
    this.turns = new Turns(house.limits.turn_seconds, () =>
      house.complain({ player: id }, 'A handler ran past limits.turn_seconds, so the next one starts'),
    );
    this.saver = new Saver(lease, this, house);
    this.#hooks = new Hooks(this.player, house.registry, house.calendar);
    this.#house = house;
  }

  get data(): PlayerData {
    return this.saver.data;
  }

  get isOnline(): boolean {
    return this.#seated !== undefined;
  }

  /** Runs the hooks that come before any session. If one fails, the player goes as they came. */
  load(): Promise<void> {
    return this.#load(() => (this.isGone = true));
  }

  /** Gives a login its session, and ends the one before. */
  seat(stay: Stay, session: Session): void {
    this.#seated?.end(...REPLACED);
    this.#seated = stay;
    this.#catchUp();
    this.turns.add(() => inOrder(this.#hooks.logIn(session)));
  }

  /** Says whether the stay was here. */
  unseat(stay: Stay, reason: CloseReason): boolean {
    const wasHere = this.stays.delete(stay);
    if (this.#seated !== stay) return wasHere;
    this.#seated = undefined;
    this.turns.add(() => inOrder(this.#hooks.logOut(reason)));
    return wasHere;
  }

  evict(reason: CloseReason, message: string): void {
    for (const stay of [...this.stays]) stay.end(reason, message);
  }

  /** Runs a handler, which must not throw, in its turn. It gives a promise unless the handler has finished by now. */
  handle(task: () => unknown): unknown {
    if (this.turns.waiting >= this.#house.limits.waiting_turns)
      return this.evict('limit', 'You sent faster than this server can answer.');
    this.#catchUp();
    if (!this.isOnline) return undefined;
    const outcome: { hasRun?: true; result?: unknown; give?: (result: unknown) => void } = {};
    this.turns.add(() => {
      outcome.result = task();
      outcome.hasRun = true;
      outcome.give?.(outcome.result);
      return outcome.result;
    });
    return outcome.hasRun ? outcome.result : new Promise((resolve) => (outcome.give = resolve));
  }

  touch(part: Part): void {
    this.#house.changes.touch(this, part);
  }

  save(): Promise<void> {
    const saved = this.saver.save();
    // An update changes data without asking for it.
    for (const part of this.data.parts.values()) if (part.hasNews) this.touch(part);
    return saved;
  }

  /** Writes behind. It goes between handlers, so that none is caught half-way. */
  visit(): void {
    if (this.#isVisitDue) return;
    this.#isVisitDue = true;
    this.#catchUp();
    this.turns.addFirst(() => {
      this.#isVisitDue = false;
      if (this.isGone) return;
      this.saver.writeBehind();
      this.#house.changes.announce(this);
    });
  }

  /** Closes it to changes once its handlers have run, unless a login has come meanwhile. Says whether it did. */
  depart(): Promise<boolean> {
    return new Promise((resolve) => this.turns.add(() => void resolve((this.isGone ||= this.stays.size === 0))));
  }

  /** Follows reloads and the calendar. */
  #catchUp(): void {
    if (!this.isOnline) return;
    const { isLoadDue, isResetDue } = this.#hooks;
    if (isLoadDue) {
      this.#load(() => this.evict('unavailable', 'Your data could not be loaded.')).catch((err: unknown) =>
        this.#house.complain({ player: this.id, err }, 'A feature could not be loaded for an online player'),
      );
    }
    if (isLoadDue || isResetDue) this.turns.add(() => inOrder(this.#hooks.reset(this.data)));
  }

  /** Loads the features that it lacks. If that fails, nothing that their hooks did is kept. */
  #load(giveUp: () => void): Promise<void> {
    return this.turns.run(async () => {
      if (!this.#hooks.isLoadDue) return;
      // This is the state to go back to.
      this.saver.writeBehind();
      try {
        const pending = inOrder(this.#hooks.load(this.data));
        if (pending) await withTimeout(this.#house.limits.turn_seconds * 1000, pending, tookTooLong);
      } catch (error) {
        this.saver.rollBack();
        giveUp();
        throw error;
      }
    });
  }
}
