/** How many frames' arrivals are kept, and the share of them that may come too late. */
const WINDOW = 64;
const LATE_SHARE = 0.03;
/** Until the window has filled, the link is taken to have up to this much jitter that has not shown yet. */
const UNSEEN_JITTER_MS = 30;
/** A frame that is later than this was in a stall, which no delay should hide. */
const MOST_JITTER_MS = 250;
const MARGIN_MS = 5;
const USUAL_TICK_MS = 50;
/** The clock closes this share of its error in a second, and runs at most this much fast or slow. */
const CLOSING_RATE = 0.5;
const MOST_SKEW = 0.1;
/** Further behind than this, it skips ahead. */
const MOST_BEHIND_MS = 500;

/**
 * Gives the moment of the server's clock that should be drawn now. That is far enough in the past for the next frame to
 * have arrived, so the delay is one tick and the link's jitter.
 */
export class PlaybackClock {
  /** For the latest frames: the local time of arrival less the server's time, and the length of the tick. */
  readonly #transits: number[] = [];
  readonly #tickLengths: number[] = [];
  #estimate: { offset: number; jitter: number } | undefined;
  /** The local time less the drawn time, as of `#now`. */
  #offset: number | undefined;
  #now = 0;

  /** How much later than the quickest frames the slow ones come, in milliseconds. */
  get jitter(): number {
    return this.#estimated().jitter;
  }

  arrived(now: number, time: number, since: number): void {
    if (this.#transits.push(now - time) > WINDOW) this.#transits.shift();
    // The first frame has no tick before it.
    if (this.#transits.length > 1 && this.#tickLengths.push(time - since) > WINDOW) this.#tickLengths.shift();
    this.#estimate = undefined;
  }

  /** It never runs backwards. */
  timeAt(now: number): number {
    const { offset } = this.#estimated();
    const elapsed = now - this.#now;
    const error = offset - (this.#offset ?? Infinity);
    const skew = Math.min(Math.max((error * CLOSING_RATE) / 1000, -MOST_SKEW), MOST_SKEW);
    const closed = Math.sign(error) * Math.min(Math.abs(skew * elapsed), Math.abs(error));
    this.#offset = error < -MOST_BEHIND_MS ? offset : (this.#offset ?? 0) + closed;
    this.#now = now;
    return now - this.#offset;
  }

  #estimated(): { offset: number; jitter: number } {
    if (this.#estimate) return this.#estimate;
    const transits = Float64Array.from(this.#transits).sort();
    const tickLengths = Float64Array.from(this.#tickLengths).sort();
    const [quickest = 0] = transits;
    const slow = transits[Math.floor(transits.length * (1 - LATE_SHARE))] ?? 0;
    const jitter = Math.min(slow - quickest + UNSEEN_JITTER_MS * (1 - transits.length / WINDOW), MOST_JITTER_MS);
    const tickLength = tickLengths[(tickLengths.length - 1) >> 1] ?? USUAL_TICK_MS;
    return (this.#estimate = { offset: quickest + jitter + tickLength + MARGIN_MS, jitter });
  }
}
