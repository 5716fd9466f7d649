import { AsyncLocalStorage } from 'node:async_hooks';

type Task = () => unknown;

/** The unfinished updates of the turn that the running code stems from, however many `await`s ago that began. */
const updatesOfTurn = new AsyncLocalStorage<{ count: number }>();

/** Notes that the calling task, if there is one, may be waiting for this update of a player. */
export function awaited<Result>(update: Promise<Result>): Promise<Result> {
  const updates = updatesOfTurn.getStore();
  if (!updates) return update;
  updates.count++;
  return update.finally(() => updates.count--);
}

/** Runs one player's tasks one at a time. An idle player's synchronous task costs no promise. */
export class Turns {
  readonly #waiting: Task[] = [];
  readonly #milliseconds: number;
  readonly #onOverrun: () => void;
  /** Counts the running task and the promises that its turn waits for. */
  #running = 0;
  /** Each turn has its own, so that what an earlier one has left for later is no reason to interrupt it. */
  #updates = { count: 0 };
  /** For each promise that holds up the next task, the way to stop waiting for it. */
  #waits?: Set<() => void>;
  #hasStoppedWaiting = false;

  constructor(seconds: number, onOverrun: () => void) {
    this.#milliseconds = seconds * 1000;
    this.#onOverrun = onOverrun;
  }

  /** No task is in hand, or it waits for an update, which may in turn be waiting for it. */
  get mayBeInterrupted(): boolean {
    return this.#running === 0 || this.#updates.count > 0;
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

  /** Adds a task that may throw, and gives its outcome. */
  run<Result>(task: () => Result | Promise<Result>): Promise<Result> {
    return new Promise((resolve) => {
      this.add(() => {
        const result = (async () => task())();
        resolve(result);
        return result;
      });
    });
  }

  /** Runs a task now, and keeps the next one waiting for it. */
  extend(task: Task): void {
    this.#begin(task);
    this.#advance();
  }

  /** From now on no task waits for a promise, so that a stop gets to the last save whatever hangs. */
  stopWaiting(): void {
    this.#hasStoppedWaiting = true;
    for (const finish of [...(this.#waits ?? [])]) finish();
  }

  #advance(): void {
    for (let task; this.#running === 0 && (task = this.#waiting.shift());) this.#begin(task);
  }

  #begin(task: Task): void {
    if (this.#running++ === 0) this.#updates = { count: 0 };
    try {
      const result = updatesOfTurn.run(this.#updates, task);
      if (result instanceof Promise) this.#waitFor(result);
    } finally {
      this.#running--;
    }
  }

  /** The wait has a time limit, so that a task which hangs does not block the player for good. */
  #waitFor(result: Promise<unknown>): void {
    this.#running++;
    const waits = (this.#waits ??= new Set());
    const finish = () => {
      if (!waits.delete(finish)) return;
      clearTimeout(timer);
      this.#running--;
      this.#advance();
    };
    const timer = setTimeout(() => {
      this.#onOverrun();
      finish();
    }, this.#milliseconds);
    waits.add(finish);
    result.then(finish, finish);
    if (this.#hasStoppedWaiting) setImmediate(finish);
  }
}

/** Runs steps in order, waiting for each that yields a promise. It gives a promise only if one of them does. */
export function inOrder(steps: Iterator<unknown>): Promise<void> | undefined {
  for (let step = steps.next(); !step.done; step = steps.next())
    if (step.value instanceof Promise) return step.value.then(() => inOrder(steps));
  return undefined;
}
