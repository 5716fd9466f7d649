// A backup holds a service's data, and nothing of the processes that ran when it was made.
import type { Doc } from './store.js';
import { LEASES_TABLE, PLAYERS_TABLE, PROCESSES_TABLE, SERVERS_TABLE } from './tables.js';

/** A document as it would be had every process stopped, or nothing if it belongs in no backup. */
export function restorable(table: string, doc: Doc): Doc | undefined {
  if (table === PROCESSES_TABLE || table === LEASES_TABLE) return undefined;
  if (table === PLAYERS_TABLE && typeof doc.holder === 'string') return { ...doc, holder: null };
  if (table !== SERVERS_TABLE || typeof doc.owner !== 'string') return doc;
  if (doc.temporary === true) return undefined;
  // The owner's id stays, since a channel without one is external, and would be listed with the live address.
  return { ...doc, connections: 0, ...(doc.is_offline !== true && { is_offline: true, offline_by_stop: true }) };
}
