import type { ChannelAdmission } from '../admission/index.js';
import type { ChannelLease, ChannelRow } from '../directory/index.js';
import type { Channel, ChannelConfig, RoomChannels } from '../game/index.js';
import { validate } from '../plugins/index.js';
import type { RoomFields } from '../wire/index.js';
import { newCode } from './ids.js';
import type { Room, RoomAccess, RoomOpening } from './rooms.js';
import { roomFields, type RoomKind } from './settings.js';
import type { Vacancies } from './vacancies.js';

export interface RoomDeps {
  channels: RoomChannels;
  vacancies: Vacancies;
  /** The rooms in which no seat is taken, in the order in which they became so. */
  emptyRooms: Set<LiveRoom>;
  /** How long a room waits for its first player, at the least. */
  firstSeconds: number;
  onClosed: () => void;
}

export const channelConfigOf = (kind: RoomKind, { id, port, max_connections }: ChannelRow): ChannelConfig => ({
  id,
  port,
  max_connections,
  host: kind.host,
  protocol: kind.protocol,
  notice_header: kind.notice_header,
  relay: kind.relay,
  listed: false,
  tls: false,
  admission: 'ticket',
  proxy_protocol: false,
});

const closeEmpty = (room: LiveRoom) => void room.close();

/** One room: its channel, its place among the vacancies, and the timer that closes it when it is empty. */
export class LiveRoom implements Room {
  readonly id: string;
  readonly kind: string;
  readonly row: ChannelRow;
  readonly options: unknown;
  readonly access: RoomAccess;
  readonly code: string | undefined;
  readonly since = Date.now();
  fields: RoomFields;
  connections = 0;
  isLocked = false;
  /** Set while `onOpen` hooks run. It says whether all of them succeeded. */
  opening?: Promise<boolean>;
  readonly channel: Channel;
  readonly admission: ChannelAdmission;
  readonly #vacancies: Vacancies;
  readonly #emptyRooms: Set<LiveRoom>;
  #emptySeconds: number;
  #emptyTimer?: NodeJS.Timeout;
  #isClosing = false;
  #isClosed = false;

  constructor(row: ChannelRow, kind: RoomKind, { options, fields = {}, access = 'sent' }: RoomOpening, deps: RoomDeps) {
    this.id = row.id;
    this.kind = kind.kind;
    this.row = row;
    this.options = options;
    this.fields = fields;
    this.access = access;
    this.code = access === 'code' ? newCode() : undefined;
    this.#vacancies = deps.vacancies;
    this.#emptyRooms = deps.emptyRooms;
    this.#emptySeconds = Math.max(kind.empty_seconds, deps.firstSeconds);
    const lease: ChannelLease = {
      id: row.id,
      isLost: () => this.#isClosed,
      setCount: (count) => {
        if (count > 0) this.#emptySeconds = kind.empty_seconds;
        this.#update(count);
      },
      release: () => {
        this.#isClosed = true;
        return Promise.resolve(this.#update(this.connections));
      },
    };
    const opened = deps.channels.open(channelConfigOf(kind, row), lease, deps.onClosed);
    this.channel = opened.channel;
    this.admission = opened.admission;
  }

  get maxConnections(): number {
    return this.row.max_connections;
  }

  /** Values are compared as text, since a query string has no other type. */
  matches(fields: RoomFields): boolean {
    for (const name in fields)
      if (!Object.hasOwn(this.fields, name) || String(this.fields[name]) !== String(fields[name])) return false;
    return true;
  }

  setFields(fields: RoomFields): void {
    this.fields = validate(roomFields, { ...this.fields, ...fields });
  }

  lock(): void {
    this.isLocked = true;
    this.admission.seats.emptyQueue();
    this.#listVacancy();
  }

  unlock(): void {
    this.isLocked = false;
    this.#listVacancy();
  }

  close(message = 'This room has closed.'): Promise<void> {
    this.#isClosing = true;
    this.#emptyRooms.delete(this);
    return this.channel.close(message);
  }

  /** The count takes in reserved and held seats, so a room does not close under a player who is on the way. */
  #update(count: number): void {
    this.connections = count;
    this.#listVacancy();
    clearTimeout(this.#emptyTimer);
    const isWaiting = count === 0 && !this.#isClosed;
    if (isWaiting && !this.#isClosing) this.#emptyRooms.add(this);
    else this.#emptyRooms.delete(this);
    this.#emptyTimer = isWaiting ? setTimeout(closeEmpty, this.#emptySeconds * 1000, this) : undefined;
  }

  #listVacancy(): void {
    const isOpen = this.access === 'public' && !this.isLocked && !this.#isClosed;
    this.#vacancies.set(this, isOpen && this.connections < this.maxConnections);
  }
}
