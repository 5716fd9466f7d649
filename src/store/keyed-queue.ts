/** Runs the tasks of one key one after another, and those of different keys side by side. */
export class KeyedQueue {
  /** For each key with unfinished tasks, a promise that resolves when the last has finished. */
  readonly #tails = new Map<string, Promise<unknown>>();

  /** Resolves when the tasks given so far for a key have finished. It is undefined if there are none. */
  pending(key: string): Promise<unknown> | undefined {
    return this.#tails.get(key);
  }

  /** Resolves when all the tasks given so far have finished. */
  get idle(): Promise<unknown> {
    return Promise.all(this.#tails.values());
  }

  run<Result>(key: string, task: () => Result | Promise<Result>): Promise<Result> {
    const result = (this.#tails.get(key) ?? Promise.resolve()).then(task);
    const forget = (): unknown => this.#tails.get(key) === tail && this.#tails.delete(key);
    const tail = result.then(forget, forget);
    this.#tails.set(key, tail);
    return result;
  }
}
