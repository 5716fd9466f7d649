import type { Party } from '../parties/index.js';
import type { Refusal } from '../wire/index.js';
import type { ModeQueue } from './mode-queue.js';
import type { Place } from './pool.js';
import type { Waiter } from './waiter.js';

/** How long a group is set aside when an online member cannot move, and how often before it is refused. */
const POSTPONE = { ms: 2000, times: 20 };

/** A single player or a party, from the first request until it has its seats or its refusal. */
export class Group {
  readonly queue: ModeQueue;
  readonly party: Party | undefined;
  readonly place: Place<Group>;
  waiters: readonly Waiter[] = [];
  /** Set while it is being given seats. */
  seating?: Promise<void>;
  hasEnded = false;
  #postponements = 0;
  #postponed?: NodeJS.Timeout;

  constructor(queue: ModeQueue, party: Party | undefined) {
    this.queue = queue;
    this.party = party;
    this.place = queue.pool.add(this, performance.now(), queue.waiting + 1);
  }

  /** All of its members are there. A leader is never taken along, so a party is not whole until the leader has asked. */
  get isWhole(): boolean {
    const size = this.party?.members.length ?? 1;
    return !this.hasEnded && this.waiters.length === size && this.waiters.every(({ isAway }) => !isAway);
  }

  waiterOf(player: string | undefined): Waiter | undefined {
    return this.waiters.find(({ candidate }) => candidate.player === player);
  }

  /** Adds a member, and gives the earlier waiter of the same player, whose place it takes. */
  put(waiter: Waiter): Waiter | undefined {
    const earlier = this.waiterOf(waiter.candidate.player);
    this.waiters = [...this.waiters.filter((one) => one !== earlier), waiter];
    if (!earlier) this.queue.waiting++;
    this.update();
    return earlier;
  }

  /** Lets it be matched, or not, as its members now stand. */
  update(): void {
    const { pool } = this.queue;
    if (this.seating ?? this.#postponed ?? !this.isWhole) return pool.setAside(this.place);
    pool.setReady(
      this.place,
      this.waiters.map(({ candidate }) => candidate),
    );
    this.queue.searchSoon();
  }

  /** Sets it aside for a moment, as while a member changes zone or resumes. It says no once that has happened too often. */
  postpone(): boolean {
    if (++this.#postponements > POSTPONE.times) return false;
    this.#postponed = setTimeout(() => {
      this.#postponed = undefined;
      this.update();
    }, POSTPONE.ms).unref();
    return true;
  }

  /** Takes it out of the queue, and refuses the members who have no outcome yet. */
  end(refusal: Refusal): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.queue.waiting -= this.waiters.length;
    this.queue.pool.delete(this.place);
    for (const waiter of this.waiters) if (!waiter.outcome) waiter.finish(refusal);
  }
}
