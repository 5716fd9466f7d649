import type { Logger } from 'pino';
import { SERVERS_TABLE, type Store } from '../store/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import { mergeSwitches, placeOf, type Declaration } from './declaration.js';
import type { RowEditor } from './row-editor.js';
import type { Listing } from './listing.js';
import type { Processes } from './processes.js';

/** This process's lease on a channel. */
export interface ChannelLease {
  readonly id: string;
  /** Lists the channel, with this many seats taken. */
  setCount(count: number): void;
  /** Whether another process has taken the channel since, or swept a temporary one away. */
  isLost(): boolean;
  /** Unlists the channel and lets it go. */
  release(): Promise<void>;
}

interface LeaseFields {
  [field: string]: string | number;
  owner: string;
  epoch: number;
}

/** Every process hears every count, so a large service publishes less often: it waits one turn per this many channels. */
const CHANNELS_A_TURN = 250;
const MOST_TURNS = 10;

/** Takes channels for this process, publishes their counts, and gives them up. */
export class ChannelLeases {
  readonly #leases = new Map<string, LeaseFields>();
  readonly #store: Store;
  readonly #listing: Listing;
  readonly #editor: RowEditor;
  readonly #processes: Processes;
  readonly #log: Logger;
  #publishing?: Promise<unknown>;
  #turns = 0;

  constructor(store: Store, listing: Listing, editor: RowEditor, processes: Processes, log: Logger) {
    this.#store = store;
    this.#listing = listing;
    this.#editor = editor;
    this.#processes = processes;
    this.#log = log;
  }

  async take(declaration: Declaration, temporary: boolean): Promise<ChannelLease> {
    const { id } = declaration;
    await this.#editor.ensureHost(declaration.host);
    const lease = await this.#write(declaration, temporary);
    this.#leases.set(id, lease);
    const isLost = () => {
      const row = this.#listing.rows.channels.get(id);
      // A row that was swept away and made anew counts its epochs from the start.
      return (temporary && row?.owner !== lease.owner) || (row?.epoch ?? 0) > lease.epoch;
    };
    return {
      id,
      isLost,
      setCount: (count) => this.#leases.get(id) === lease && this.#listing.setOwnCount(id, count),
      release: async () => {
        this.#leases.delete(id);
        this.#listing.setOwnCount(id, undefined);
        if (isLost()) return;
        await this.#giveUp(id, lease, temporary).catch((error: unknown) => {
          this.#log.warn({ channel: id, cause: messageOf(error) }, 'Could not record that a channel has stopped');
        });
      },
    };
  }

  /** Writes each count that differs from its row. One that fails still differs, and so is written next time. */
  publishCounts(): void {
    const turnsDue = Math.min(MOST_TURNS, this.#listing.rows.channels.size / CHANNELS_A_TURN);
    if (this.#publishing || ++this.#turns < turnsDue) return;
    this.#turns = 0;
    const writes = [...this.#leases].flatMap(([id, lease]) => {
      const row = this.#listing.rows.channels.get(id);
      const connections = this.#listing.countOf(id);
      const isStale = row?.epoch === lease.epoch && row.connections !== connections;
      return isStale ? [this.#store.patch(SERVERS_TABLE, id, { connections }, lease)] : [];
    });
    if (writes.length) this.#publishing = Promise.allSettled(writes).then(() => (this.#publishing = undefined));
  }

  /** Removes the run-time channels that dead processes left behind. */
  async sweep(): Promise<void> {
    for (const row of this.#listing.rows.channels.values()) {
      const { id, temporary, owner, epoch } = row;
      if (!temporary || owner === null || this.#processes.isMember(owner)) continue;
      if (await this.#processes.isGone(owner))
        await this.#store.remove(SERVERS_TABLE, [{ id, expect: { owner, epoch } }]);
    }
  }

  async #write(declaration: Declaration, temporary: boolean): Promise<LeaseFields> {
    const { id } = declaration;
    const { self } = this.#processes;
    const row = await this.#store.get(SERVERS_TABLE, id);
    const taken = (by: string) => new RealmgateError('conflict', `The channel id "${id}" is taken by ${by}.`);
    if (row && (row.parent ?? null) === null) throw taken('a host');
    if (row && temporary && row.temporary !== true) throw taken('a permanent channel');
    const isOthers = row?.owner !== self && row?.owner !== declaration.takenFrom;
    if (typeof row?.owner === 'string' && isOthers && !(await this.#processes.isGone(row.owner))) {
      throw taken(`another process that is running (${row.owner})`);
    }

    const lastEpoch = typeof row?.epoch === 'number' ? row.epoch : null;
    const lease = { owner: self, epoch: (lastEpoch ?? 0) + 1 };
    const { fields, overrides } = mergeSwitches(declaration, row);
    const claimed = { ...placeOf(declaration), ...fields, ...lease, temporary, connections: 0, offline_by_stop: false };
    const is_offline = row?.is_offline === true && row.offline_by_stop !== true;
    const isWritten = row
      ? await this.#editor.patch(id, { ...claimed, is_offline }, { epoch: lastEpoch })
      : await this.#editor.add({ id, ...claimed, is_offline });
    if (!isWritten) throw taken('another process that is starting');

    for (const [key, value] of Object.entries({ ...overrides, ...(is_offline && { is_offline }) })) {
      this.#log.info({ channel: id, key, value }, "An operator's change overrides the configuration");
    }
    return lease;
  }

  async #giveUp(id: string, lease: LeaseFields, temporary: boolean): Promise<void> {
    await this.#publishing;
    if (temporary) return void (await this.#store.remove(SERVERS_TABLE, [{ id, expect: lease }]));
    // Programs that read only ConnectServer's fields need `is_offline`. The mark lets the next start undo just this.
    const stopped = { connections: 0, is_offline: true, offline_by_stop: true };
    const wasOnline = await this.#store.patch(SERVERS_TABLE, id, stopped, { ...lease, is_offline: false });
    if (!wasOnline) await this.#store.patch(SERVERS_TABLE, id, { connections: 0 }, lease);
  }
}
