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
    return this.runAll([key], task);
  }

  /** Queues a task under several keys in one step, so two such tasks never wait for each other. */
  runAll<Result>(keys: string[], task: () => Result | Promise<Result>): Promise<Result> {
    const earlier = keys.flatMap((key) => this.#tails.get(key) ?? []);
    const result = (earlier.length > 1 ? Promise.all(earlier) : (earlier[0] ?? Promise.resolve())).then(task);
    const forget = (): void => keys.forEach((key) => this.#tails.get(key) === tail && this.#tails.delete(key));
    const tail = result.then(forget, forget);
    for (const key of keys) this.#tails.set(key, tail);
    return result;
  }
}
