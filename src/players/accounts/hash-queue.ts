import { availableParallelism } from 'node:os';
import { AccountError } from './problems.js';

/** This leaves a core to the game, and half of Node's thread pool to the store. */
const AT_ONCE = availableParallelism() > 2 ? 2 : 1;
/** Half of the clients' timeout, so that no account is made for a client that has given up. */
const WAIT_MS = 5000;
const MOST_WAITING = 10_000;

const busy = () => new AccountError('unavailable', 'Many players are logging in just now. Try again shortly.');

/** Runs a few tasks at once. The callers that wait take turns, so one that sends many delays only itself. */
export class HashQueue {
  /** In the order of their turns. */
  readonly #waiting = new Map<string, Set<() => void>>();
  #waitingCount = 0;
  #running = 0;

  async run<Result>(caller: string, task: () => Promise<Result>): Promise<Result> {
    if (this.#running < AT_ONCE) this.#running++;
    else await this.#wait(caller);
    try {
      return await task();
    } finally {
      this.#startNext();
    }
  }

  #wait(caller: string): Promise<void> {
    if (this.#waitingCount === MOST_WAITING) throw busy();
    const own = this.#waiting.get(caller) ?? new Set();
    return new Promise((resolve, reject) => {
      const leave = (settle: () => void) => {
        clearTimeout(timer);
        this.#waitingCount--;
        own.delete(start);
        if (own.size === 0) this.#waiting.delete(caller);
        settle();
      };
      const start = () => leave(resolve);
      const timer = setTimeout(() => leave(() => reject(busy())), WAIT_MS);
      this.#waitingCount++;
      this.#waiting.set(caller, own.add(start));
    });
  }

  #startNext(): void {
    const [next] = this.#waiting;
    if (!next) return void this.#running--;
    const [caller, own] = next;
    this.#waiting.delete(caller);
    this.#waiting.set(caller, own);
    const [start] = own;
    start?.();
  }
}
