import { defineService } from '../plugins/index.js';
import type { ChannelLease } from './channel-leases.js';
import type { Declaration } from './declaration.js';
import type { DirectoryChange } from './listing.js';
import type { ChannelRow, HostRow } from './rows.js';

/** What the directory needs to know of rooms, which have no stored rows. */
export interface RoomLookup {
  rowOf(id: string): ChannelRow | undefined;
  hasHost(name: string): boolean;
}

/** The hosts and channels of the whole service, kept current by the store's feed. Reading makes no query. */
export interface Directory {
  /** A channel, or a room. */
  channel(id: string): ChannelRow | undefined;
  /** Every channel but the rooms. */
  channels(): ChannelRow[];
  host(name: string): HostRow | undefined;
  /** @internal The listed channel that a client was told is at this address. */
  find(address: string, port: number, gatewayName: string): ChannelRow | undefined;
  /** Whether it takes new players: it and its host are online, and its owner, if it has one, is running. */
  isOpen(channel: ChannelRow): boolean;
  /** The seats taken: exact for this process's channels, as last published for the rest. */
  countOf(id: string): number;
  /** @internal The server list as JSON, for a client that reached the gateway by this name. */
  listText(gatewayName: string): string;
  /** @internal Changes when the list does in more than its counts. */
  readonly outline: string;
  /** Rows that change together make one call. `ids` names them, if nothing but channels has changed. */
  onChange(listener: (change: DirectoryChange, ids?: ReadonlySet<string>) => void): void;
  /** @internal Adds a test, which throws, that a rule must pass before an operator's change is stored. */
  vetRules(check: (rule: string, channels: ChannelRow[]) => void | Promise<void>): void;
  /** @internal Runs those tests on a rule for these channels. */
  checkRule(rule: string, channels: ChannelRow[]): Promise<void>;
  /** @internal Makes this process the channel's owner. A `temporary` channel leaves no row behind. */
  claim(declaration: Declaration, temporary: boolean): Promise<ChannelLease>;
  /** @internal Gives a host its row, if it has none, so that an operator can switch it. */
  addHost(name: string): Promise<void>;
  /** @internal Sets where `channel` looks for an id that has no stored row. The rooms module calls this. */
  setRooms(rooms: RoomLookup): void;
}

export const Directory = defineService<Directory>('directory');
