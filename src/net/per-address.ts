import { subscriberOf, type ClientAddress } from './addresses.js';
import { Budget } from './budget.js';
import { SharedBudget, stepOf, type SharedLimit } from './shared-limit.js';
import type { UsageTeller } from './workers.js';

/** Counts and logs that a client was refused. */
type Report = (client: ClientAddress) => void;

/** An honest client uses what it was given within this time, also from far away. */
const STALL_MS = 2000;
const MOST_WAITING = 1024;

/** What one address holds. */
interface Usage {
  count: number;
  /** How much of that is in other workers. */
  elsewhere: number;
  /** When it last took one more. */
  takenAt: number;
  /** Wakes those who wait for room, in their order. */
  waiting?: (() => void)[];
  stall?: NodeJS.Timeout;
}

function wake(usage: Usage): void {
  clearTimeout(usage.stall);
  for (const resolve of usage.waiting?.splice(0) ?? []) resolve();
}

/** Caps how many of something an address holds at once. */
export class Quota {
  readonly report: Report;
  readonly #limit: number;
  readonly #held = new Map<string, Usage>();
  readonly #shared?: { step: number; tell: UsageTeller };

  constructor(limit: number, report: Report, shared?: SharedLimit) {
    this.report = report;
    this.#limit = limit;
    this.#shared = shared && { step: stepOf(limit, shared), tell: shared.connect(this.#hear) };
  }

  /** How much of its quota an address holds, where 1 is all. */
  shareOf(client: ClientAddress): number {
    return (this.#usageOf(client)?.count ?? 0) / this.#limit;
  }

  /** Says whether the address may have one more, and reports the refusal if not. */
  allows(client: ClientAddress): boolean {
    if (this.shareOf(client) < 1) return true;
    this.report(client);
    return false;
  }

  /**
   * For what is held only for a moment, so that a crowd takes turns and is not refused. Gives a promise if the address
   * has no room now but soon may. Ask again when it resolves.
   */
  whenFree(client: ClientAddress): Promise<void> | undefined {
    const usage = this.#usageOf(client);
    if (!usage || usage.count < this.#limit) return undefined;
    const timeLeft = usage.takenAt + STALL_MS - performance.now();
    const waiting = (usage.waiting ??= []);
    if (timeLeft <= 0 || waiting.length >= MOST_WAITING) return undefined;
    if (waiting.length === 0) usage.stall = setTimeout(wake, timeLeft, usage).unref();
    return new Promise((resolve) => waiting.push(resolve));
  }

  add({ address, exempt }: ClientAddress, change: 1 | -1): void {
    if (exempt) return;
    const key = subscriberOf(address);
    const { count, elsewhere } = this.#change(key, change);
    if (!this.#shared) return;
    const higher = count - elsewhere + (change < 0 ? 1 : 0);
    if (higher % this.#shared.step === 0) this.#shared.tell(key, change * this.#shared.step);
  }

  /** A worker that started later hears of releases whose takings it missed. */
  readonly #hear: UsageTeller = (key, amount) => {
    const change = Math.max(amount, -(this.#held.get(key)?.elsewhere ?? 0));
    this.#change(key, change).elsewhere += change;
  };

  #change(key: string, change: number): Usage {
    const usage = this.#held.get(key) ?? { count: 0, elsewhere: 0, takenAt: 0 };
    usage.count += change;
    if (change > 0) usage.takenAt = performance.now();
    else wake(usage);
    if (usage.count > 0) this.#held.set(key, usage);
    else this.#held.delete(key);
    return usage;
  }

  #usageOf({ address, exempt }: ClientAddress): Usage | undefined {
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
  readonly #shared?: { step: number; tell: UsageTeller };

  constructor(perSecond: number, burst: number, report: Report, shared?: SharedLimit) {
    this.report = report;
    this.#perSecond = perSecond;
    this.#burst = burst;
    this.#shared = shared && { step: stepOf(burst, shared), tell: shared.connect(this.#hear) };
  }

  /** Counts one use, or reports the refusal if the address is over its limit. */
  take(client: ClientAddress): boolean {
    const budget = this.budgetOf(client);
    if (!budget) return true;
    const now = performance.now();
    const isAllowed = budget.balance(now) >= 1;
    if (isAllowed) budget.spend(1, now);
    else this.report(client);
    return isAllowed;
  }

  /** The first half of `take`, for a use that counts only if it goes wrong. `spend` is the second. */
  allows(client: ClientAddress): boolean {
    if ((this.budgetOf(client)?.balance(performance.now()) ?? 1) >= 1) return true;
    this.report(client);
    return false;
  }

  spend(client: ClientAddress): void {
    this.budgetOf(client)?.spend(1, performance.now());
  }

  /** An exempt address has none. Whoever cuts a client off by it calls `report`. */
  budgetOf({ address, exempt }: ClientAddress): Budget | undefined {
    return exempt ? undefined : this.#budgetAt(subscriberOf(address));
  }

  readonly #hear: UsageTeller = (key, amount) => {
    const budget = this.#budgetAt(key);
    if (budget instanceof SharedBudget) budget.hear(amount);
  };

  #newBudget(key: string): Budget {
    if (!this.#shared) return new Budget(this.#perSecond, this.#burst);
    const { step, tell } = this.#shared;
    return new SharedBudget(this.#perSecond, this.#burst, step, (amount) => tell(key, amount));
  }

  #budgetAt(key: string): Budget {
    const known = this.#recent.get(key);
    if (known) return known;
    const budget = this.#older.get(key) ?? this.#newBudget(key);
    if (this.#recent.size >= ADDRESSES_A_GENERATION)
      [this.#older, this.#recent] = [this.#recent, new Map<string, Budget>()];
    this.#recent.set(key, budget);
    return budget;
  }
}
