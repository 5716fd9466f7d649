import type { Change, Doc, Store } from './store.js';
import { META_TABLE } from './tables.js';

/** A copy in memory of the meta table's rows that have one prefix, by the rest of their ids. */
export interface FollowedRows<Row> {
  prefix: string;
  into: Map<string, Row>;
  read: (id: string, doc: Doc) => Row;
  onAdded?: (ids: string[]) => void;
}

export function applyChange<Row>(change: Change, { prefix, into, read, onAdded }: FollowedRows<Row>): void {
  if (change.type === 'remove') {
    if (change.id.startsWith(prefix)) into.delete(change.id.slice(prefix.length));
    return;
  }
  if (change.type === 'reset') into.clear();
  const docs = change.type === 'put' ? [change.doc] : change.docs;
  const added = docs.flatMap((doc) => (doc.id.startsWith(prefix) ? { id: doc.id.slice(prefix.length), doc } : []));
  for (const { id, doc } of added) into.set(id, read(id, doc));
  if (added.length > 0) onAdded?.(added.map(({ id }) => id));
}

/** Keeps the copy in step with every process's writes. It resolves once all the rows are here. */
export async function followRows<Row>(store: Store, signal: AbortSignal, rows: FollowedRows<Row>): Promise<void> {
  signal.throwIfAborted();
  await new Promise((resolve) => {
    signal.addEventListener('abort', resolve);
    store.watch(META_TABLE, (change) => resolve(applyChange(change, rows)));
  });
  signal.throwIfAborted();
}
