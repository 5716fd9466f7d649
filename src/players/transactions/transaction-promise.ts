// A handler that awaits a transaction lets transactions at its own player, which is why none can deadlock. A handler
// that only starts one, and awaits something else, must not. So a transaction's promise notices who awaits it.
import { Turns, type Turn } from '../loaded/turns.js';

/** `await`, `Promise.all` and `return` in an async function all call `then` with a built-in that has no name. */
const isFromAwait = (callback: unknown) =>
  typeof callback === 'function' && callback.name === '' && String(callback).endsWith('{ [native code] }');

class TransactionPromise<Result> extends Promise<Result> {
  /** Promises that are derived from this one call the same function. */
  onAwait?: () => void;

  override then<A = Result, B = never>(
    onValue?: ((value: Result) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    if (isFromAwait(onValue)) this.onAwait?.();
    return Object.assign(super.then(onValue, onError), { onAwait: this.onAwait });
  }

  /** The inherited one would pass for an `await`. */
  override finally(callback?: (() => unknown) | null): Promise<Result> {
    const finish = () => Promise.resolve(callback?.()).then(() => this);
    return this.then(finish, finish);
  }
}

/** Wraps a transaction. While a handler awaits the result, its player is open to transactions. */
export function openWhileAwaited<Result>(transaction: Promise<Result>): Promise<Result> {
  let waiters: Turn[] | undefined = [];

  /** A handler goes on only while no transaction has its player, unless that one is stuck in an outage. */
  function resume(settle: () => void, toCheck = waiters ?? []): void {
    const held = toCheck.find(({ turns }) => turns.isHeld);
    if (held)
      return held.turns.afterHold((error) => resume(settle, error ? toCheck.filter((one) => one !== held) : toCheck));
    for (const turn of waiters ?? []) turn.turns.endAwait(turn);
    waiters = undefined;
    settle();
  }

  const promise = new TransactionPromise<Result>((resolve) => {
    const settle = () => resume(() => resolve(transaction));
    transaction.then(settle, settle);
  });
  promise.onAwait = () => {
    const turn = Turns.current;
    if (!turn || !waiters) return;
    waiters.push(turn);
    turn.turns.beginAwait(turn);
  };
  return promise;
}
