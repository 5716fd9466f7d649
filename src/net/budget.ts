/** A token bucket that may go into debt. */
export class Budget {
  readonly #perMillisecond: number;
  readonly #burst: number;
  #balance: number;
  #time = 0;

  constructor(perSecond: number, burst: number) {
    this.#perMillisecond = perSecond / 1000;
    this.#burst = this.#balance = burst;
  }

  /** Spends an amount, and gives the milliseconds until the debt, if any, is paid off. */
  spend(amount: number, now: number): number {
    this.#balance = this.balance(now) - amount;
    this.#time = now;
    return this.#balance < 0 ? -this.#balance / this.#perMillisecond : 0;
  }

  balance(now: number): number {
    return Math.min(this.#burst, this.#balance + (now - this.#time) * this.#perMillisecond);
  }
}
