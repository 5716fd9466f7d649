import { AsyncLocalStorage } from 'node:async_hooks';
import { WatchedPromise } from './watched-promise.js';

type Task = () => unknown;

/** One task, from its start until its promise has settled. */
export interface Turn {
  readonly turns: Turns;
  /** How many transactions the task is awaiting. */
  awaited: number;
}

/** The turn that the running code stems from, however many `await`s ago that began. */
const turnOfCaller = new AsyncLocalStorage<Turn>();

/**
 * Runs one player's tasks one at a time, and lets transactions hold the player in between. An idle player's synchronous
 * task costs no promise.
 */
export class Turns {
  /** A transaction has the player, so no task starts, and none returns from awaiting a transaction. */
  isHeld = false;
  /** See `stopWaiting`. */
  hasStoppedWaiting = false;
  readonly #waiting: Task[] = [];
  readonly #milliseconds: number;
  readonly #onOverrun: () => void;
  #turn?: Turn;
  /** Counts the running task and the promises that its turn waits for. */
  #running = 0;
  /** For each promise that holds up the next task, the way to stop waiting for it. */
  #waits?: Set<() => void>;
  readonly #holdRequests: { resolve: () => void; reject: (error: Error) => void }[] = [];
  readonly #afterHold: ((error?: Error) => void)[] = [];
  /** Counts the `await`s that have just returned, and whose code has yet to run. */
  #resuming = 0;

  constructor(seconds: number, onOverrun: () => void) {
    this.#milliseconds = seconds * 1000;
    this.#onOverrun = onOverrun;
  }

  /** The calling code's turn, unless that is over. What a turn has left for later is no part of it. */
  static get current(): Turn | undefined {
    const turn = turnOfCaller.getStore();
    return turn && turn.turns.#turn === turn ? turn : undefined;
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

  /** Adds a task that may throw, and gives its outcome. If the running task awaits that, it becomes part of that turn. */
  run<Result>(task: () => Result | Promise<Result>): Promise<Result> {
    let resolve: (result: Promise<Result>) => void;
    const start = () => {
      const result = (async () => task())();
      resolve(result);
      return result;
    };
    const isOwnTurn = () => Turns.current?.turns === this;
    const outcome = new (isOwnTurn() ? WatchedPromise : Promise)<Result>((settle) => (resolve = settle));
    if (outcome instanceof WatchedPromise) outcome.onAwait = () => isOwnTurn() && this.#startEarly(start);
    this.add(start);
    return outcome;
  }

  /** Moves a waiting task into the running turn, as soon as no transaction has the player. */
  #startEarly(task: Task): void {
    if (this.isHeld) return this.afterHold(() => this.#startEarly(task));
    const index = this.#waiting.indexOf(task);
    if (index < 0) return;
    this.#waiting.splice(index, 1);
    this.#begin(task);
  }

  /** Runs a task now, and keeps the next one waiting for it. */
  extend(task: Task): void {
    this.#begin(task);
    this.#advance();
  }

  /** From now on no task waits for a promise, so that a stop gets to the last save whatever hangs. */
  stopWaiting(): void {
    this.hasStoppedWaiting = true;
    for (const finish of [...(this.#waits ?? [])]) finish();
  }

  /** Resolves when the caller has the player: between tasks, or while the running task awaits a transaction. */
  hold(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#holdRequests.push({ resolve, reject });
      this.#advance();
    });
  }

  /** Ends a hold. Tasks go before the next hold, so that a stream of transactions cannot starve them. */
  release(): void {
    this.isHeld = false;
    for (const callback of this.#afterHold.splice(0)) callback();
    this.#startTasks();
    this.#advance();
  }

  /** Calls back at the release, before anything else has the player, or with the error of `failWaiters`. */
  afterHold(callback: (error?: Error) => void): void {
    this.#afterHold.push(callback);
  }

  /** The hold is going to last for as long as an outage, so only tasks go on waiting for it. */
  failWaiters(error: Error): void {
    for (const { reject } of this.#holdRequests.splice(0)) reject(error);
    for (const callback of this.#afterHold.splice(0)) callback(error);
  }

  beginAwait(turn: Turn): void {
    turn.awaited++;
    this.#advance();
  }

  endAwait(turn: Turn): void {
    if (--turn.awaited === 0) return;
    // The task awaits other transactions too. None gets the player until the code after this `await` has run.
    this.#resuming++;
    setImmediate(() => {
      this.#resuming--;
      this.#advance();
    });
  }

  #advance(): void {
    this.#grantHold();
    this.#startTasks();
  }

  #grantHold(): void {
    if (this.isHeld || this.#resuming > 0 || this.#turn?.awaited === 0) return;
    const request = this.#holdRequests.shift();
    this.isHeld = request !== undefined;
    request?.resolve();
  }

  #startTasks(): void {
    for (let task; !this.#turn && !this.isHeld && (task = this.#waiting.shift());) this.#begin(task);
  }

  #begin(task: Task): void {
    this.#running++;
    try {
      turnOfCaller.run((this.#turn ??= { turns: this, awaited: 0 }), () => {
        const result = task();
        // A task that returns a transaction's promise awaits it, which that promise learns from `Promise.resolve`.
        if (result instanceof Promise) this.#waitFor(Promise.resolve(result));
      });
    } finally {
      this.#finishOne();
    }
  }

  #finishOne(): void {
    if (--this.#running === 0) this.#turn = undefined;
  }

  /** The wait has a time limit, so that a task which hangs does not block the player for good. */
  #waitFor(result: Promise<unknown>): void {
    this.#running++;
    const waits = (this.#waits ??= new Set());
    const finish = () => {
      if (!waits.delete(finish)) return;
      clearTimeout(timer);
      this.#finishOne();
      this.#advance();
    };
    const timer = setTimeout(() => {
      this.#onOverrun();
      finish();
    }, this.#milliseconds);
    waits.add(finish);
    result.then(finish, finish);
    if (this.hasStoppedWaiting) setImmediate(finish);
  }
}

/** Runs steps in order, waiting for each that yields a promise. It gives a promise only if one of them does. */
export function inOrder(steps: Iterator<unknown>): Promise<void> | undefined {
  for (let step = steps.next(); !step.done; step = steps.next())
    if (step.value instanceof Promise) return step.value.then(() => inOrder(steps));
  return undefined;
}
