import type { Logger } from 'pino';

const PERIOD_MS = 10_000;

export type ThrottledLog = (details: object, message: string) => void;

/** A log for events that clients can cause at will. It writes a few lines a period, and counts those that it skips. */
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
