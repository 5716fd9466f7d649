const FIRST_MS = 250;
const LONGEST_MS = 5000;

/** Anywhere from nothing up to a bound that doubles, so that clients that failed together come back apart. */
export const backoff = (failures: number): number => Math.random() * Math.min(LONGEST_MS, FIRST_MS * 2 ** failures);

/** Rejects with the signal's reason if that comes first. */
export async function sleep(milliseconds: number, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  await new Promise<void>((resolve) => {
    const timer = setTimeout(wake, milliseconds);
    function wake() {
      clearTimeout(timer);
      signal.removeEventListener('abort', wake);
      resolve();
    }
    signal.addEventListener('abort', wake);
  });
  signal.throwIfAborted();
}
