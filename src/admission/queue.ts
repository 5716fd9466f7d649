import type { Grant } from './seat-provider.js';
import type { Pass } from './pass.js';

/** A waiting client hears its position at most this often. */
const UPDATE_MS = 2000;
/** The estimate follows the pace of this many recent admissions. */
const PACE_SAMPLES = 50;

interface Place {
  /** As of the last update, or of joining. */
  position: number;
  woken?: Promise<void>;
  wake?: () => void;
}

/** The waiting passes of one channel, in order of arrival. */
export class Queue {
  readonly #places = new Map<Pass, Place>();
  #admissions: number[] = [];
  #updates?: NodeJS.Timeout;

  get size(): number {
    return this.#places.size;
  }

  get head(): Pass | undefined {
    for (const pass of this.#places.keys()) return pass;
    return undefined;
  }

  add(pass: Pass): void {
    this.#places.set(pass, { position: this.size + 1 });
    this.#updates ??= setInterval(() => this.#update(), UPDATE_MS);
  }

  remove(pass: Pass): void {
    this.#places.get(pass)?.wake?.();
    this.#places.delete(pass);
    if (!pass.hasEnded) this.#admissions = [...this.#admissions.slice(1 - PACE_SAMPLES), performance.now()];
    if (this.size > 0) return;
    clearInterval(this.#updates);
    this.#updates = undefined;
    this.#admissions = [];
  }

  placeOf(pass: Pass): Grant['place'] {
    const place = this.#places.get(pass);
    if (!place) return undefined;
    const position = Math.min(place.position, this.size);
    const [since] = this.#admissions;
    const pace = since === undefined ? 0 : Math.max(performance.now() - since, UPDATE_MS) / this.#admissions.length;
    return { position, size: this.size, wait: pace ? Math.ceil((position * pace) / 1000) : null };
  }

  /** Resolves at the next update, or when the pass leaves the queue. */
  next(pass: Pass): Promise<void> {
    const place = this.#places.get(pass);
    if (!place) return Promise.resolve();
    return (place.woken ??= new Promise((resolve) => (place.wake = resolve)));
  }

  #update(): void {
    let position = 0;
    for (const place of this.#places.values()) {
      place.position = ++position;
      place.wake?.();
      place.wake = place.woken = undefined;
    }
  }
}
