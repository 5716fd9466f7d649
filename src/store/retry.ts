import { setTimeout as sleep } from 'node:timers/promises';
import { RealmgateError } from '../wire/index.js';

const RETRY_MS = 250;

/** Waits before another try, but no longer than until the signal aborts. */
export const pause = (signal: AbortSignal, milliseconds = RETRY_MS): Promise<void> =>
  sleep(milliseconds, undefined, { signal }).catch(() => undefined);

/** Tries for as long as the store is unavailable. Once the signal aborts, it rejects with the last failure. */
export async function whenAvailable<T>(
  attempt: () => Promise<T>,
  signal: AbortSignal,
  waiting?: (reason: string) => void,
): Promise<T> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof RealmgateError) || error.code !== 'unavailable') throw error;
      waiting?.(error.message);
      await pause(signal);
      if (signal.aborted) throw error;
    }
  }
}
