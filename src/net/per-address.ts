import { subscriberOf, type Origin } from './addresses.js';
import { Budget } from './budget.js';
import type { NetConfig } from './settings.js';

/** Caps how many of something an address holds at once. */
export class Quota {
  readonly #limit: number;
  readonly #held = new Map<string, number>();

  constructor(limit: number) {
    this.#limit = limit;
  }

  allows({ address, exempt }: Origin): boolean {
    return exempt || (this.#held.get(subscriberOf(address)) ?? 0) < this.#limit;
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
  readonly #perSecond: number;
  readonly #burst: number;
  // Two generations bound the memory: an address that stays quiet through a whole one is forgotten.
  #recent = new Map<string, Budget>();
  #older = new Map<string, Budget>();

  constructor(perSecond: number, burst: number) {
    this.#perSecond = perSecond;
    this.#burst = burst;
  }

  /** Counts one use, unless the address is over its limit. */
  take(origin: Origin): boolean {
    const budget = this.budgetOf(origin);
    if (!budget) return true;
    const now = performance.now();
    if (budget.balance(now) < 1) return false;
    budget.spend(1, now);
    return true;
  }

  /** An exempt address has none. */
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

const BURST_SECONDS = 4;

export const requestRate = ({ requests_per_second }: NetConfig['limits']): RateLimit =>
  new RateLimit(requests_per_second, Math.max(1, requests_per_second * BURST_SECONDS));
