import { defineService } from '../services/service.js';

/** It gets the milliseconds since the last tick began, and when this one did, by `performance.now()`. */
export type TickTask = (elapsed: number, now: number) => unknown;

/** For built-ins that act around plugins' `execute`. */
export interface Ticks {
  /** Runs a task at the start of each tick. */
  atStart(task: TickTask): void;
  /** Runs a task at the end of each tick, after every plugin's `execute`. */
  atEnd(task: TickTask): void;
}

export const Ticks = defineService<Ticks>('realmgate.ticks');

/** A steady beat, which has no timer while nothing listens to it. */
export class Ticker {
  readonly #period: number;
  #tasks: TickTask[] = [];
  #timer?: NodeJS.Timeout;
  #last = 0;
  #due = 0;

  constructor(ticksPerSecond: number) {
    this.#period = 1000 / ticksPerSecond;
  }

  /** Replaces the tasks without missing a beat. */
  set(tasks: TickTask[]): void {
    this.#tasks = tasks;
    if (tasks.length === 0) {
      clearTimeout(this.#timer);
      this.#timer = undefined;
    } else if (!this.#timer) {
      this.#schedule((this.#last = this.#due = performance.now()));
    }
  }

  /** Beats keep to a grid, so lateness does not add up. Those missed in a stall are dropped: `elapsed` covers them. */
  #schedule(now: number): void {
    this.#due += this.#period * Math.max(1, Math.ceil((now - this.#due) / this.#period));
    this.#timer = setTimeout(this.#tick, Math.round(this.#due - now));
  }

  readonly #tick = (): void => {
    const now = performance.now();
    const elapsed = now - this.#last;
    this.#last = now;
    this.#schedule(now);
    for (const task of this.#tasks) task(elapsed, now);
  };
}
