/** `await`, `Promise.all` and `return` in an async function all call `then` with a built-in that has no name. */
const isFromAwait = (callback: unknown) =>
  typeof callback === 'function' && callback.name === '' && String(callback).endsWith('{ [native code] }');

/** A promise that notices when it is awaited. */
export class WatchedPromise<Result> extends Promise<Result> {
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
