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

  /** In milliseconds. */
  get window(): number {
    return this.#window;
  }

  /** Runs a flush when it is due, given the time of the one before, and any wider window that its readers ask for. */
  schedule(flush: () => void, lastFlush: number, asked = 0): void {
    const window = Math.max(this.#window, asked);
    const delay = window < 1 ? 0 : lastFlush + window - performance.now();
    if (delay < 1) setImmediate(flush);
    else setTimeout(flush, Math.round(delay)).unref();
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
