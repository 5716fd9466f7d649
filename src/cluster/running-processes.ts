import { PROCESSES_TABLE, type Store } from '../store/index.js';
import { describeSelf, ProcessTable, type ProcessRow } from './process-table.js';
import { BEATS } from './settings.js';

/** The processes that run on a store, for a command that is not one of them. One that was killed takes a lease to tell. */
export async function runningOn(store: Store): Promise<ProcessRow[]> {
  const table = new ProcessTable(describeSelf('', []), store, 1000, new AbortController().signal);
  for (const doc of await store.list(PROCESSES_TABLE)) table.apply({ type: 'put', doc });
  const rows = [...table.rows.values()];
  const lapsed = await Promise.all(rows.map(({ id }) => table.hasLapsed(id, () => BEATS.lease)));
  return rows.filter((_, index) => !lapsed[index]);
}
