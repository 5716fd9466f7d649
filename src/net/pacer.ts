import { performance } from 'node:perf_hooks';

/** The longest that a frame waits for its flush. */
const WIDEST_MS = 45;
/** No player notices a window this narrow, so it may be spent just to spare the processor. */
const FREE_MS = 5;
/** The share of the process's time that flushing should take. */
const FLUSH_SHARE = 0.2;
/** The window grows past `FREE_MS` only when the process is this busy. */
const BUSY_SHARE = 0.7;
const PERIOD_MS = 50;

/**
 * Sets how long a channel waits between flushes. A flush costs one system call for each session however many frames
 * it carries, so the window widens while flushing takes more than its share, and closes as load falls.
 */
export class Pacer {
  #window = 0;
  #periodStart = 0;
  #spent = 0;
  #idleBefore = 0;

  /** In milliseconds. */
  get window(): number {
    return this.#window;
  }

  /** Runs a flush when it is due, given the time of the one before. */
  schedule(flush: () => void, lastFlush: number): void {
    const window = this.#window;
    const delay = window < 1 ? 0 : lastFlush + window - performance.now();
    if (delay < 1) setImmediate(flush);
    else setTimeout(flush, Math.round(delay)).unref();
  }

  record(start: number, end: number): void {
    this.#spent += end - start;
    const elapsed = end - this.#periodStart;
    if (elapsed < PERIOD_MS) return;
    const { idle } = performance.eventLoopUtilization();
    const busy = Math.max(0, 1 - (idle - this.#idleBefore) / elapsed);
    // The powers let either ratio about double the window in one period, and no more, which damps the swing.
    const last = Math.max(this.#window, 0.9);
    const forFlushShare = last * (this.#spent / elapsed / FLUSH_SHARE) ** 0.5;
    const forBusyShare = last * (busy / BUSY_SHARE) ** 1.5;
    this.#window = Math.min(forFlushShare, Math.max(FREE_MS, forBusyShare), WIDEST_MS);
    [this.#periodStart, this.#spent, this.#idleBefore] = [end, 0, idle];
  }
}
