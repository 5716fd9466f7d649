type Task = () => unknown;

/** Runs one player's tasks one at a time. An idle player's synchronous task costs no promise. */
export class Turns {
  readonly #waiting: Task[] = [];
  readonly #milliseconds: number;
  readonly #onOverrun: () => void;
  /** The task in hand, and the promises that have joined its turn. */
  #running = 0;

  constructor(seconds: number, onOverrun: () => void) {
    this.#milliseconds = seconds * 1000;
    this.#onOverrun = onOverrun;
  }

  get isBusy(): boolean {
    return this.#running > 0;
  }

  get waiting(): number {
    return this.#waiting.length;
  }

  /** The task must not throw. */
  add(task: Task): void {
    this.#waiting.push(task);
    this.#advance();
  }

  /** The same, ahead of those that wait. */
  addFirst(task: Task): void {
    this.#waiting.unshift(task);
    this.#advance();
  }

  /** Keeps the next task waiting for a result that is a promise. One that hangs must not block the player for good. */
  extend(result: unknown): void {
    if (!(result instanceof Promise)) return;
    this.#running++;
    let isOver = false;
    const finish = () => {
      if (isOver) return;
      isOver = true;
      clearTimeout(timer);
      this.#running--;
      this.#advance();
    };
    const timer = setTimeout(() => {
      this.#onOverrun();
      finish();
    }, this.#milliseconds);
    result.then(finish, finish);
  }

  #advance(): void {
    for (let task; this.#running === 0 && (task = this.#waiting.shift());) {
      this.#running++;
      try {
        this.extend(task());
      } finally {
        this.#running--;
      }
    }
  }
}

/** Runs steps in order, and gives a promise only if one of them does. */
export function inOrder(steps: Task[]): unknown {
  for (const [index, step] of steps.entries()) {
    const result = step();
    if (result instanceof Promise) return result.then(() => inOrder(steps.slice(index + 1)));
  }
  return undefined;
}
