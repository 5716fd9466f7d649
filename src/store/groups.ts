import type { Doc, Range, Store } from './store.js';

/**
 * The first document of each group, where a group is the ids that have the same first `parts` parts between slashes.
 * Each group costs one read, however large it is. `after` is the name of a group.
 */
export async function* firstOfEachGroup(
  store: Store,
  table: string,
  parts: number,
  { prefix, after, limit = Infinity }: Range = {},
): AsyncGenerator<[group: string, doc: Doc]> {
  for (let count = 0; count < limit; count++) {
    // '0' is the character after '/'.
    const [doc] = await store.range(table, { prefix, after: after && `${after}0`, limit: 1 });
    if (!doc) return;
    after = doc.id.split('/', parts).join('/');
    yield [after, doc];
  }
}
