import { isDeepStrictEqual } from 'node:util';
import { faultsOf, type ThrottledLog } from '../plugins/index.js';
import type { Change, Doc } from '../store/index.js';
import { channelRow, hostRow, type ChannelRow, type HostRow, type Row } from './rows.js';

/** This process's copy of the `servers` table, as its feed has brought it. */
export class RowsInMemory {
  /** As stored, malformed ones too. */
  readonly docs = new Map<string, Doc>();
  readonly channels = new Map<string, ChannelRow>();
  /** By name. */
  readonly hosts = new Map<string, HostRow>();
  readonly #hostsById = new Map<string, HostRow>();
  readonly #warn: ThrottledLog;
  readonly #listColumns: string[];

  constructor(listColumns: string[], warn: ThrottledLog) {
    this.#listColumns = listColumns;
    this.#warn = warn;
  }

  /** Says whether more than a count has changed. */
  apply(change: Change): boolean {
    if (change.type === 'put') return this.#put(change.doc);
    if (change.type === 'remove') return this.#set(change.id, undefined);
    const present = new Set(change.docs.map(({ id }) => id));
    for (const id of this.docs.keys()) if (!present.has(id)) this.#set(id, undefined);
    for (const doc of change.docs) this.#put(doc);
    return true;
  }

  #put(doc: Doc): boolean {
    this.docs.set(doc.id, doc);
    const { data, error } = (doc.parent ?? null) === null ? hostRow.safeParse(doc) : channelRow.safeParse(doc);
    if (data) return this.#set(doc.id, data.parent === null ? data : this.#withColumns(data, doc));
    this.#warn({ row: doc.id, fault: faultsOf(error) }, 'Ignoring a malformed row of the servers table');
    return false;
  }

  #withColumns(row: ChannelRow, doc: Doc): ChannelRow {
    const names = this.#listColumns.filter((name) => Object.hasOwn(doc, name));
    return names.length ? { ...row, columns: Object.fromEntries(names.map((name) => [name, doc[name]])) } : row;
  }

  #set(id: string, row: Row | undefined): boolean {
    const before = this.channels.get(id);
    if (!row) this.docs.delete(id);
    if (row?.parent === null) this.#hostsById.set(id, row);
    if (row?.parent === null || this.#hostsById.delete(id)) this.#indexHosts();
    if (!row || row.parent === null) {
      this.channels.delete(id);
      return true;
    }
    this.channels.set(id, row);
    return !before || !isDeepStrictEqual({ ...before, connections: row.connections }, row);
  }

  /** Of two rows with one name, every process heeds the same one. */
  #indexHosts(): void {
    this.hosts.clear();
    for (const host of this.#hostsById.values()) {
      const rival = this.hosts.get(host.name);
      if (!rival || host.id < rival.id) this.hosts.set(host.name, host);
    }
  }
}
