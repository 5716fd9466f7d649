import { isDeepStrictEqual } from 'node:util';
import type { ThrottledLog } from '../plugins/index.js';
import type { Change, Doc } from '../store/index.js';
import type { Processes } from './processes.js';
import { RowsInMemory } from './rows-in-memory.js';
import type { ChannelRow } from './rows.js';
import { ServerListText } from './server-list.js';

/** `counts` when nothing else has changed. */
export type DirectoryChange = 'rows' | 'counts';

const sameAddress = (name: string) => {
  const plain = name.toLowerCase().replace(/^\[|\]$/g, '');
  return plain === 'localhost' ? '127.0.0.1' : plain;
};

/** Which channels are open, and how full. Everything here is read from memory. */
export class Listing {
  readonly rows: RowsInMemory;
  readonly listeners = new Set<(change: DirectoryChange, ids?: ReadonlySet<string>) => void>();
  /** The channels that this process runs, with their true counts. */
  readonly #ownCounts = new Map<string, number>();
  readonly #processes: Processes;
  #announcing?: Promise<void>;
  /** The channels that the next announcement is about, or nothing if it may be about any. */
  #changedIds: Set<string> | undefined = new Set();
  // Each of these is derived when it is next needed.
  #index?: { list: ServerListText; byPort: Map<number, ChannelRow[]> };
  #answer?: { gatewayName: string; text: string };

  constructor(processes: Processes, listColumns: string[], warn: ThrottledLog) {
    this.#processes = processes;
    this.rows = new RowsInMemory(listColumns, warn);
  }

  apply(change: Change): void {
    const { channels } = this.rows;
    const id = change.type === 'put' ? change.doc.id : change.type === 'remove' ? change.id : undefined;
    const before = id === undefined ? undefined : channels.get(id);
    if (!this.rows.apply(change)) return this.changed('counts');
    const after = id === undefined ? undefined : channels.get(id);
    this.changed('rows', before?.listed ? before : (after ?? before));
  }

  /** Resolves once the listeners have heard of every change so far. */
  get announced(): Promise<void> {
    return this.#announcing ?? Promise.resolve();
  }

  /** With `only`, the change is to that channel alone, so its cost need not grow with the others. */
  changed(change: DirectoryChange, only?: ChannelRow): void {
    const isListed = only?.listed ?? true;
    if (isListed) this.#answer = undefined;
    if (change === 'counts') return this.#announce(change);
    if (isListed) this.#index = undefined;
    this.#changedIds = only && this.#changedIds?.add(only.id);
    // Listeners may go through every channel, so they hear of a batch of rows once.
    this.#announcing ??= new Promise((resolve) => process.nextTick(resolve)).then(() => {
      const ids = this.#changedIds;
      this.#announcing = undefined;
      this.#changedIds = new Set();
      this.#announce(change, ids);
    });
  }

  /** Sets the count of a channel that this process runs, or with none, says that it no longer does. */
  setOwnCount(id: string, count: number | undefined): void {
    const change = count !== undefined && this.#ownCounts.has(id) ? 'counts' : 'rows';
    if (count === undefined) this.#ownCounts.delete(id);
    else this.#ownCounts.set(id, count);
    this.changed(change, this.rows.channels.get(id));
  }

  countOf(id: string): number {
    return this.#ownCounts.get(id) ?? this.rows.channels.get(id)?.connections ?? 0;
  }

  /** Whether a live process runs it. An external channel has none. */
  isRunning({ id, owner, kind }: ChannelRow): boolean {
    if (owner === null) return false;
    if (owner !== this.#processes.self) return this.#processes.isReachable(owner);
    return kind !== undefined || this.#ownCounts.has(id);
  }

  isOpen(channel: ChannelRow): boolean {
    if (channel.is_offline || this.rows.hosts.get(channel.parent)?.is_offline) return false;
    return channel.owner === null || this.isRunning(channel);
  }

  /** Whether the feed has brought a document with these fields, or with none given, its removal. */
  shows(id: string, fields?: Partial<Doc>): boolean {
    const doc = this.rows.docs.get(id);
    if (!doc || !fields) return !doc && !fields;
    return Object.entries(fields).every(([name, value]) => isDeepStrictEqual(doc[name], value));
  }

  find(address: string, port: number, gatewayName: string): ChannelRow | undefined {
    const wanted = sameAddress(address);
    const match = this.#indexed()
      .byPort.get(port)
      ?.find(({ ip }) => sameAddress(ip ?? gatewayName) === wanted);
    return match && this.rows.channels.get(match.id);
  }

  get outline(): string {
    return this.#indexed().list.outline;
  }

  listText(gatewayName: string): string {
    if (this.#answer?.gatewayName !== gatewayName) {
      this.#answer = { gatewayName, text: this.#indexed().list.write(gatewayName, (id) => this.countOf(id)) };
    }
    return this.#answer.text;
  }

  #announce(change: DirectoryChange, ids?: ReadonlySet<string>): void {
    for (const listener of this.listeners) listener(change, ids);
  }

  #indexed() {
    if (this.#index) return this.#index;
    const listed = [...this.rows.channels.values()].filter((channel) => channel.listed && this.isOpen(channel));
    const byPort = new Map<number, ChannelRow[]>();
    // A client with an old list is to hear why the host is offline.
    const explained = [...this.rows.channels.values()].filter(({ listed, parent }) => {
      const host = this.rows.hosts.get(parent);
      return listed && host?.is_offline && host.message;
    });
    for (const channel of [...listed, ...explained]) {
      const sharing = byPort.get(channel.port) ?? [];
      sharing.push(channel);
      byPort.set(channel.port, sharing);
    }
    return (this.#index = { list: new ServerListText(listed), byPort });
  }
}
