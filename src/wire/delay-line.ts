import { RealmgateError } from './errors.js';

/** A bad link to test on. */
export interface Lag {
  /** Half of this is added in each direction. */
  roundTripMs: number;
  /** Each message is late by up to this much more, at random. None overtakes another. */
  jitterMs?: number;
}

const MOST_MS = 10_000;

export function checkLag({ roundTripMs, jitterMs = 0 }: Lag): void {
  if ([roundTripMs, jitterMs].every((ms) => typeof ms === 'number' && ms >= 0 && ms <= MOST_MS)) return;
  throw new RealmgateError('invalid', `A lag's round trip and jitter are from 0 to ${MOST_MS} milliseconds.`);
}

/** One direction of a bad link. It runs actions late, and in order. */
export class DelayLine {
  readonly #lag: Lag;
  readonly #waiting: { due: number; action: () => void }[] = [];
  #timer?: ReturnType<typeof setTimeout>;

  constructor(lag: Lag) {
    this.#lag = lag;
  }

  add(action: () => void): void {
    const { roundTripMs, jitterMs = 0 } = this.#lag;
    this.#waiting.push({ due: performance.now() + roundTripMs / 2 + Math.random() * jitterMs, action });
    this.#schedule();
  }

  /** Runs what is on its way now. */
  flush(): void {
    const waiting = [...this.#waiting];
    this.clear();
    for (const { action } of waiting) action();
  }

  /** Drops what is on its way. */
  clear(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#waiting.length = 0;
  }

  #schedule(): void {
    const [first] = this.#waiting;
    if (first) this.#timer ??= setTimeout(this.#run, Math.max(0, first.due - performance.now()));
  }

  readonly #run = (): void => {
    do this.#waiting.shift()?.action();
    while ((this.#waiting[0]?.due ?? Infinity) <= performance.now());
    this.#timer = undefined;
    this.#schedule();
  };
}
