import { throwIfAborted } from '../wire/index.js';

const FIRST_MS = 250;
const LONGEST_MS = 5000;

/** A random delay, whose upper bound doubles with each failure, so that clients do not all retry at once. */
export const backoff = (failures: number): number => Math.random() * Math.min(LONGEST_MS, FIRST_MS * 2 ** failures);

/** Waits, or rejects with the signal's reason as soon as it is aborted. */
export async function sleep(milliseconds: number, signal: AbortSignal): Promise<void> {
  throwIfAborted(signal);
  await new Promise<void>((resolve) => {
    const timer = setTimeout(wake, milliseconds);
    function wake() {
      clearTimeout(timer);
      signal.removeEventListener('abort', wake);
      resolve();
    }
    signal.addEventListener('abort', wake);
  });
  throwIfAborted(signal);
}
