import type { Logger } from 'pino';

const PERIOD_MS = 10_000;

export type ThrottledLog = (details: object, message: string) => void;

/** Logs what strangers can cause at will: a few lines in each period, the next of which counts those left out. */
export function throttledLog(log: Logger, level: 'warn' | 'error' = 'warn', lines = 10): ThrottledLog {
  let periodEnd = 0;
  let left = 0;
  let skipped = 0;
  return (details, message) => {
    const now = performance.now();
    if (now > periodEnd) [periodEnd, left] = [now + PERIOD_MS, lines];
    if (left-- <= 0) return void skipped++;
    log[level](skipped ? { ...details, skipped } : details, message);
    skipped = 0;
  };
}
