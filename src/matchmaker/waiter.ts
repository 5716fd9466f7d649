import { randomUUID } from 'node:crypto';
import type { Refusal } from '../wire/index.js';
import type { Group } from './group.js';
import type { Candidate, MatchGrant } from './requests.js';

/** A client that has not polled for this long is taken to have dropped. */
const LINGER_MS = 5000;

export interface WaiterDeps {
  graceMs: number;
  /** It has been away for the whole grace period. */
  expire(waiter: Waiter): void;
  /** It has had its outcome for the whole grace period. */
  forget(waiter: Waiter): void;
}

/** One player's wait. It has one timer, which moves it from polling to lingering to away, and then ends it. */
export class Waiter {
  readonly ticket = randomUUID();
  readonly candidate: Candidate;
  readonly group: Group;
  /** Its seat or its refusal. It is kept for a while, for a client that has dropped. */
  outcome?: MatchGrant | Refusal;
  isAway = false;
  /** Lets its party drop it again, if it has no session. */
  stopKeeping?: () => void;
  #timer?: NodeJS.Timeout;
  #poll?: Promise<void>;
  #endPoll?: () => void;
  readonly #deps: WaiterDeps;

  constructor(candidate: Candidate, group: Group, deps: WaiterDeps) {
    this.candidate = candidate;
    this.group = group;
    this.#deps = deps;
  }

  /** Expects a poll soon. One who is taken along never polls, and is there for as long as they are online. */
  linger(): void {
    this.#next(LINGER_MS, () => this.pause());
  }

  /** Resolves with the outcome, or after that time. */
  poll(milliseconds: number): Promise<void> {
    if (this.outcome) return Promise.resolve();
    if (!this.#poll) {
      this.#next(milliseconds, () => this.linger());
      this.#poll = new Promise((resolve) => (this.#endPoll = resolve));
    }
    this.#setAway(false);
    return this.#poll;
  }

  pause(): void {
    if (this.outcome || this.isAway) return;
    this.#next(this.#deps.graceMs, () => this.#deps.expire(this));
    this.#setAway(true);
  }

  finish(outcome: MatchGrant | Refusal): void {
    this.outcome = outcome;
    this.#next(this.#deps.graceMs, () => this.#deps.forget(this));
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#endPoll?.();
    this.#poll = this.#endPoll = undefined;
  }

  #next(milliseconds: number, step: () => void): void {
    this.stop();
    this.#timer = setTimeout(step, milliseconds);
  }

  #setAway(isAway: boolean): void {
    if (this.isAway === isAway) return;
    this.isAway = isAway;
    this.group.update();
  }
}
