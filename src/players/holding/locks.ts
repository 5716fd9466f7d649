/** Runs the tasks for one key one after another. */
export class Locks {
  readonly #tails = new Map<string, Promise<unknown>>();

  has(key: string): boolean {
    return this.#tails.has(key);
  }

  /** Resolves when the tasks given so far have finished. */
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
