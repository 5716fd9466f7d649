import { subscriberOf, type Origin } from './addresses.js';
import { Budget } from './budget.js';

/** Counts and logs that a client was refused. */
type Report = (origin: Origin) => void;

/** An honest client uses what it was given within this time, also from far away. */
const STALL_MS = 2000;
const MOST_WAITING = 1024;

/** What one address holds. */
interface Holding {
  count: number;
  /** When it last took one more. */
  takenAt: number;
  /** Wakes those who wait for room, in their order. */
  waiting?: (() => void)[];
  stall?: NodeJS.Timeout;
}

function wake(holding: Holding): void {
  clearTimeout(holding.stall);
  for (const resolve of holding.waiting?.splice(0) ?? []) resolve();
}

/** Caps how many of something an address holds at once. */
export class Quota {
  readonly report: Report;
  readonly #limit: number;
  readonly #held = new Map<string, Holding>();

  constructor(limit: number, report: Report) {
    this.report = report;
    this.#limit = limit;
  }

  /** How much of its quota an address holds, where 1 is all. */
  shareOf(origin: Origin): number {
    return (this.#holdingOf(origin)?.count ?? 0) / this.#limit;
  }

  /** Says whether the address may have one more, and reports the refusal if not. */
  allows(origin: Origin): boolean {
    if (this.shareOf(origin) < 1) return true;
    this.report(origin);
    return false;
  }

  /**
   * For what is held only for a moment, so that a crowd takes turns and is not refused. Gives a promise if the address
   * has no room now but soon may. Ask again when it resolves.
   */
  whenFree(origin: Origin): Promise<void> | undefined {
    const holding = this.#holdingOf(origin);
    if (!holding || holding.count < this.#limit) return undefined;
    const patience = holding.takenAt + STALL_MS - performance.now();
    const waiting = (holding.waiting ??= []);
    if (patience <= 0 || waiting.length >= MOST_WAITING) return undefined;
    if (waiting.length === 0) holding.stall = setTimeout(wake, patience, holding).unref();
    return new Promise((resolve) => waiting.push(resolve));
  }

  add({ address, exempt }: Origin, change: 1 | -1): void {
    if (exempt) return;
    const key = subscriberOf(address);
    const holding = this.#held.get(key) ?? { count: 0, takenAt: 0 };
    holding.count += change;
    if (change > 0) holding.takenAt = performance.now();
    else wake(holding);
    if (holding.count > 0) this.#held.set(key, holding);
    else this.#held.delete(key);
  }

  #holdingOf({ address, exempt }: Origin): Holding | undefined {
    return exempt ? undefined : this.#held.get(subscriberOf(address));
  }
}

const ADDRESSES_A_GENERATION = 100_000;

/** Caps how often an address does something. */
export class RateLimit {
  readonly report: Report;
  readonly #perSecond: number;
  readonly #burst: number;
  // Two generations bound the memory: an address that stays quiet through a whole one is forgotten.
  #recent = new Map<string, Budget>();
  #older = new Map<string, Budget>();

  constructor(perSecond: number, burst: number, report: Report) {
    this.report = report;
    this.#perSecond = perSecond;
    this.#burst = burst;
  }

  /** Counts one use, or reports the refusal if the address is over its limit. */
  take(origin: Origin): boolean {
    const budget = this.budgetOf(origin);
    if (!budget) return true;
    const now = performance.now();
    const isAllowed = budget.balance(now) >= 1;
    if (isAllowed) budget.spend(1, now);
    else this.report(origin);
    return isAllowed;
  }

  /** An exempt address has none. Whoever cuts a client off by it calls `report`. */
  budgetOf({ address, exempt }: Origin): Budget | undefined {
    if (exempt) return undefined;
    const key = subscriberOf(address);
    const known = this.#recent.get(key);
    if (known) return known;
    const budget = this.#older.get(key) ?? new Budget(this.#perSecond, this.#burst);
    if (this.#recent.size >= ADDRESSES_A_GENERATION)
      [this.#older, this.#recent] = [this.#recent, new Map<string, Budget>()];
    this.#recent.set(key, budget);
    return budget;
  }
}
