// A handler that awaits a transaction lets transactions at its own player, which is why none can deadlock. A handler
// that only starts one, and awaits something else, must not. So a transaction's promise notices who awaits it.
import { Turns, type Turn } from '../loaded/turns.js';
import { WatchedPromise } from '../loaded/watched-promise.js';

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

  const promise = new WatchedPromise<Result>((resolve) => {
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
