/** The estimate and the percentiles follow this many recent waits. */
const SAMPLES = 200;

/** How long the players of one mode have waited for their matches, in seconds. */
export class WaitTimes {
  matches = 0;
  players = 0;
  seconds = 0;
  readonly #recent: number[] = [];
  #sorted?: Float64Array;

  add(seconds: number): void {
    this.#recent[this.players++ % SAMPLES] = seconds;
    this.seconds += seconds;
    this.#sorted = undefined;
  }

  /** The wait that this share of the recent ones did not exceed, or null before the first match. */
  percentile(share: number): number | null {
    this.#sorted ??= Float64Array.from(this.#recent).sort();
    return this.#sorted[Math.ceil(share * this.#sorted.length) - 1] ?? null;
  }
}
