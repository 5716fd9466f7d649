import { RealmgateError } from '../../wire/index.js';
import type { Scope } from '../scope.js';

/** Node treats any longer delay as 1 ms. */
const LONGEST_DELAY = 2 ** 31 - 1;

/** A plugin's timers. They are kept outside the scope, so that a failed reload does not reset them. */
export class Timers {
  readonly #scope: Scope;
  readonly #running = new Set<NodeJS.Timeout>();
  #hasEnded = false;

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  readonly after = (milliseconds: number, task: () => unknown): (() => void) => {
    const guarded = this.#scope.guard(task);
    const cancel = this.#start(milliseconds, () => {
      cancel();
      guarded();
    });
    return cancel;
  };

  /** Of the old and the new code in a reload, only one is active, so a task never runs in both. */
  readonly every = (milliseconds: number, task: () => unknown): (() => void) => {
    const guarded = this.#scope.guard(task);
    return this.#start(milliseconds, () => this.#scope.isActive && !this.#scope.isFinishing && guarded());
  };

  end(): void {
    this.#hasEnded = true;
    for (const timer of this.#running) clearInterval(timer);
    this.#running.clear();
  }

  #start(milliseconds: number, task: () => unknown): () => void {
    if (!(milliseconds <= LONGEST_DELAY))
      throw new RealmgateError('invalid', `A delay is a number of milliseconds, up to 24 days, not ${milliseconds}.`);
    if (this.#hasEnded) return () => undefined;
    const timer = setInterval(task, Math.max(0, milliseconds));
    this.#running.add(timer);
    return () => void (this.#running.delete(timer) && clearInterval(timer));
  }
}
