import type { Doc, Range, Store } from './store.js';

/** A range's documents, up to `size` at a time. Each page is read only when it is asked for, and none is empty. */
export async function* pagesOf(
  store: Store,
  table: string,
  size: number,
  { prefix, after, limit = Infinity }: Range = {},
): AsyncGenerator<Doc[]> {
  for (let left = limit; left > 0; left -= size) {
    const docs = await store.range(table, { prefix, after, limit: Math.min(size, left) });
    if (docs.length > 0) yield docs;
    if (docs.length < size) return;
    after = docs.at(-1)?.id;
  }
}
