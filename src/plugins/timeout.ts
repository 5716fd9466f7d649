/**
 * The outcome of `work`, or if that takes too long, whatever `late` gives or throws. The work is not stopped, and the
 * wait keeps no process alive. It runs for every async hook and handler, so it builds no error ahead of time.
 */
export function withTimeout<T, Late = undefined>(
  milliseconds: number,
  work: Promise<T>,
  late?: () => Late,
): Promise<T | Late>;
export function withTimeout(milliseconds: number, work: Promise<unknown>, late?: () => unknown): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(Promise.resolve().then(late)), milliseconds).unref();
    void work.then(resolve, reject).then(() => clearTimeout(timer));
  });
}
