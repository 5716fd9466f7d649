import { setImmediate as nextTurn } from 'node:timers/promises';

const BATCH = 1000;

/** Visits each item, and lets the game go on between batches of them. */
export async function inBatches<T>(items: Iterable<T>, visit: (item: T, index: number) => void): Promise<void> {
  let index = 0;
  for (const item of items) {
    if (index % BATCH === 0) await nextTurn();
    visit(item, index++);
  }
}
