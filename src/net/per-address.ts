import { subscriberOf, type Origin } from './addresses.js';
import { Budget } from './budget.js';

/** Counts and logs that a client was refused. */
type Report = (origin: Origin) => void;

/** Caps how many of something an address holds at once. */
export class Quota {
  readonly report: Report;
  readonly #limit: number;
  readonly #held = new Map<string, number>();

  constructor(limit: number, report: Report) {
    this.report = report;
    this.#limit = limit;
  }

  /** How much of its quota an address holds, where 1 is all. */
  shareOf({ address, exempt }: Origin): number {
    return exempt ? 0 : (this.#held.get(subscriberOf(address)) ?? 0) / this.#limit;
  }

  /** Says whether the address may have one more, and reports the refusal if not. */
  allows(origin: Origin): boolean {
    if (this.shareOf(origin) < 1) return true;
    this.report(origin);
    return false;
  }

  add({ address, exempt }: Origin, change: 1 | -1): void {
    if (exempt) return;
    const key = subscriberOf(address);
    const held = (this.#held.get(key) ?? 0) + change;
    if (held > 0) this.#held.set(key, held);
    else this.#held.delete(key);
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
