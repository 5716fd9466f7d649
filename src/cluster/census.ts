import { PROCESSES_TABLE, type Store } from '../store/index.js';
import { describeSelf, Roster, type ProcessRow } from './roster.js';
import { BEATS } from './settings.js';

/** The processes that run on a store, for a command that is not one of them. One that was killed takes a lease to tell. */
export async function runningOn(store: Store): Promise<ProcessRow[]> {
  const roster = new Roster(describeSelf('', []), store, 1000, new AbortController().signal);
  for (const doc of await store.list(PROCESSES_TABLE)) roster.apply({ type: 'put', doc });
  const rows = [...roster.rows.values()];
  const lapsed = await Promise.all(rows.map(({ id }) => roster.hasLapsed(id, () => BEATS.lease)));
  return rows.filter((_, index) => !lapsed[index]);
}
