import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that any code may set, and that components follow. */
export class SharedState<T> {
  readonly #followers = new Set<(value: T) => void>();
  #value: T;

  constructor(value: T) {
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set value(value: T) {
    this.#value = value;
    for (const follow of this.#followers) follow(value);
  }

  /** A hook. */
  use(): T {
    const [, follow] = useState(this.#value);
    useLayoutEffect(() => {
      this.#followers.add(follow);
      return () => this.#followers.delete(follow);
    }, []);
    return this.#value;
  }
}
