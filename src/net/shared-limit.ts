import { Budget } from './budget.js';
import type { UsageTeller } from './workers.js';

/** Workers tell each other of an address in steps, which add up to this share of its limit. Most never reach one. */
const UNTOLD_SHARE = 1 / 4;

/** One limit's connection to the same limit in the other workers. */
export interface SharedLimit {
  workers: number;
  connect(hear: UsageTeller): UsageTeller;
}

export const stepOf = (limit: number, { workers }: SharedLimit): number =>
  Math.max(1, Math.floor((limit * UNTOLD_SHARE) / workers));

/** A budget that the other workers spend from too. */
export class SharedBudget extends Budget {
  readonly #step: number;
  readonly #tell: (amount: number) => void;
  #untold = 0;

  constructor(perSecond: number, burst: number, step: number, tell: (amount: number) => void) {
    super(perSecond, burst);
    this.#step = step;
    this.#tell = tell;
  }

  override spend(amount: number, now: number): number {
    if ((this.#untold += amount) >= this.#step) {
      this.#tell(this.#untold);
      this.#untold = 0;
    }
    return super.spend(amount, now);
  }

  /** Counts what another worker has spent. */
  hear(amount: number): void {
    super.spend(amount, performance.now());
  }
}
