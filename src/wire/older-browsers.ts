// What Safari 15 and Chrome 90 lack. The build checks that the code of players' pages needs nothing else.

/** `Object.hasOwn`. */
export const hasOwn = (object: object, key: string): boolean => Object.prototype.hasOwnProperty.call(object, key);

/** `items.at(-1)`. */
export const lastOf = <T>(items: readonly T[]): T | undefined => items[items.length - 1];

/** `signal.throwIfAborted()`, for a signal that is given no reason. */
export function throwIfAborted(signal: AbortSignal): void {
  if (signal.aborted) throw new DOMException('This operation was aborted', 'AbortError');
}
