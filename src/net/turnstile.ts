const ROUND_MS = 4;
/** A smaller round is not worth its wait. */
const CROWD = 3;
/** So many small rounds in a row are one busy client and no rush, so nobody is held for a while. */
const CALM = { afterRounds: 4, milliseconds: 250 };

/**
 * Lets a rush of newcomers through in rounds. Taking many through the same step in a row keeps its code in the
 * processor's caches, which saves a quarter of a join. Outside a rush nobody waits.
 */
export class Turnstile {
  #round?: Promise<void>;
  #waiting = 0;
  #smallRounds = 0;
  #lastPassage = -Infinity;
  #calmUntil = 0;

  /** Gives a promise if the newcomer has to wait for the next round. */
  wait(): Promise<void> | undefined {
    if (!this.#round) {
      const now = performance.now();
      const isRush = now - this.#lastPassage < ROUND_MS && now > this.#calmUntil;
      this.#lastPassage = now;
      if (!isRush) return undefined;
      this.#round = new Promise((resolve) => setTimeout(this.#turn, ROUND_MS, resolve));
    }
    this.#waiting++;
    return this.#round;
  }

  readonly #turn = (letThrough: () => void): void => {
    this.#lastPassage = performance.now();
    this.#smallRounds = this.#waiting < CROWD ? this.#smallRounds + 1 : 0;
    if (this.#smallRounds === CALM.afterRounds) {
      this.#smallRounds = 0;
      this.#calmUntil = this.#lastPassage + CALM.milliseconds;
    }
    this.#round = undefined;
    this.#waiting = 0;
    letThrough();
  };
}
