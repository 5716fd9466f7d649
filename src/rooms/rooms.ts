import type { Channel } from '../game/index.js';
import { defineService } from '../plugins/index.js';
import type { ListedRoom, RoomFields } from '../wire/index.js';
import type { RoomKindConfig } from './settings.js';

/** Who may enter besides those whom a plugin sends: nobody, those who have its code, or anyone. */
export type RoomAccess = 'sent' | 'code' | 'public';

/** A room of this process. */
export interface Room {
  /** Its channel's id. */
  readonly id: string;
  readonly kind: string;
  readonly channel: Channel;
  /** What the plugin that opened it gave. A room that a client opened has none. */
  readonly options: unknown;
  readonly access: RoomAccess;
  /** With the access `code`. */
  readonly code: string | undefined;
  /** What the list of rooms shows, and what clients filter by. */
  readonly fields: Readonly<RoomFields>;
  /** The seats that are taken, reserved or held. */
  readonly connections: number;
  readonly maxConnections: number;
  readonly isLocked: boolean;
  /** Changes these fields, and keeps the others. */
  setFields(fields: RoomFields): void;
  /** Keeps newcomers out and takes it off the list. Its players can come back, and plugins can still send others. */
  lock(): void;
  unlock(): void;
  /** Ends its sessions, and closes it. */
  close(message?: string): Promise<void>;
}

/** The options of `rooms.open`. */
export interface RoomOpening {
  /** JSON for `room.options`. No client sees it. */
  options?: unknown;
  fields?: RoomFields;
  /** Left out: `sent`. */
  access?: RoomAccess;
  /** Left out: the kind's. */
  maxConnections?: number;
  /** Opens it in this process, whatever the load. */
  here?: boolean;
}

type Off = () => void;

/** Channels that open on demand and close when empty. What a plugin adds here goes when it unloads. */
export interface Rooms {
  /** Adds a kind of room to this process. It takes the keys of an entry of `rooms` in the configuration. */
  declare(kind: RoomKindConfig): Off;
  /**
   * Opens a room in the process with the least load that has the kind, and resolves once its `onOpen` hooks have ended.
   * Send players there with `session.transfer(id)`, or reserve their seats with `Admission.reserveGroup`.
   */
  open(kind: string, opening?: RoomOpening): Promise<{ id: string; code?: string }>;
  /** Runs in the room's process. Nobody enters until an async hook has ended, and one that fails closes the room. */
  onOpen(kind: string, hook: (room: Room) => unknown): Off;
  /** Runs in the room's process, after its sessions have ended. */
  onClose(kind: string, hook: (room: Room) => unknown): Off;
  /** A room of this process, by its channel or its id. */
  get(channel: Channel | string): Room | undefined;
  /** The rooms of this process. */
  all(kind?: string): Room[];
  /** The public rooms of every process that have a free seat and these fields, as clients see them. */
  list(kind: string, fields?: RoomFields): Promise<ListedRoom[]>;
  /** These three reach a room in any process, and reject with `not_found` if it has closed. */
  lock(id: string): Promise<void>;
  unlock(id: string): Promise<void>;
  close(id: string, message?: string): Promise<void>;
}

export const Rooms = defineService<Rooms>('realmgate.rooms');
