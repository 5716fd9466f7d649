/** The longest that a frame waits for its flush. */
const WIDEST_MS = 45;
/** The share of the process's time that flushing should take. */
const TARGET_SHARE = 0.2;
const PERIOD_MS = 50;

/**
 * Sets how long a channel waits between flushes. A flush costs one system call for each session however many frames
 * it carries, so the window widens until flushing takes its share of the time and no more, and closes as load falls.
 */
export class Pacer {
  #window = 0;
  #periodStart = 0;
  #spent = 0;

  /** Milliseconds until a channel that last flushed at this time should flush again. */
  delayAfter(lastFlush: number): number {
    return this.#window < 1 ? 0 : lastFlush + this.#window - performance.now();
  }

  record(start: number, end: number): void {
    this.#spent += end - start;
    const elapsed = end - this.#periodStart;
    if (elapsed < PERIOD_MS) return;
    // The root damps the swing that one odd period would cause.
    const correction = Math.sqrt(this.#spent / elapsed / TARGET_SHARE);
    this.#window = Math.min(WIDEST_MS, Math.max(this.#window, 0.9) * correction);
    this.#periodStart = end;
    this.#spent = 0;
  }
}
