import { UNAVAILABLE, unavailableAt } from '../admission/index.js';
import type { Admission, Applicant, Application, Grant } from '../admission/index.js';
import type { ChannelRow, Directory } from '../directory/index.js';
import type { RoomChannels, Session } from '../game/index.js';
import { overLimit, type ClientAddress, type Quota } from '../net/index.js';
import { messageOf, RealmgateError, refuse, type Refusal, type RoomFields } from '../wire/index.js';
import { roomId, roomRow, type RoomAddress } from './ids.js';
import { LastSeats } from './last-seats.js';
import { channelConfigOf, LiveRoom } from './room.js';
import type { RoomOpening } from './rooms.js';
import type { RoomKind, RoomLimits } from './settings.js';
import { Vacancies } from './vacancies.js';

/** A seat in a room. */
export type RoomGrant = Grant & { channel: string; code?: string };

/** It gives `false` if it has failed. */
export interface RoomHook {
  kind: string;
  run(room: LiveRoom): boolean | Promise<boolean>;
}

interface OwnRoomsDeps {
  self: string;
  limits: RoomLimits;
  channels: RoomChannels;
  directory: Directory;
  admission: Admission;
  /** The rooms that each address has caused to open. */
  opened: Quota;
  /** Whether this process should be given no more rooms. */
  isLeaving(): boolean;
}

/** So many of the newest empty rooms never make way for another, since their players may be about to be sent there. */
const KEPT_EMPTY_ROOMS = 100;

export const NO_SUCH_KIND = refuse('unavailable', 'There is no such kind of room. Letter case counts in its name.');
const NOT_SENT = refuse('rule', 'This room admits only those who are sent there, or who have its code.');
const LOCKED = refuse('full', 'This room is locked.');
const NO_MATCH = refuse('full', 'No room with these fields has a free seat, and clients cannot open one with them.');
const NO_MORE_ROOMS = refuse('full', 'The server has as many rooms as it can hold. Try again shortly.');
const TOO_MANY_ROOMS = overLimit('rooms_per_address', 'Your address has opened too many rooms.');

const defaultFields = ({ choices }: RoomKind): RoomFields =>
  Object.fromEntries(
    Object.entries(choices).flatMap(([name, [first]]) => (first === undefined ? [] : [[name, first]])),
  );

/** The declared values that a client's fields stand for, or nothing if one of them is no choice. */
function chosenFields({ choices }: RoomKind, asked: RoomFields): RoomFields | undefined {
  const chosen: RoomFields = {};
  for (const [name, text] of Object.entries(asked)) {
    const value = Object.hasOwn(choices, name) ? choices[name]?.find((one) => String(one) === String(text)) : undefined;
    if (value === undefined) return undefined;
    chosen[name] = value;
  }
  return chosen;
}

/** The kinds and the rooms of this process. Opening a room and choosing one for a client never wait. */
export class OwnRooms {
  readonly kinds = new Map<string, RoomKind>();
  readonly rooms = new Map<string, LiveRoom>();
  readonly byCode = new Map<string, LiveRoom>();
  readonly openHooks = new Set<RoomHook>();
  readonly closeHooks = new Set<RoomHook>();
  readonly lastSeats: LastSeats;
  /** How many rooms of each kind have opened so far. */
  readonly totals = new Map<string, number>();
  address: RoomAddress = { ip: null, port: 0, tls: false };
  readonly #deps: OwnRoomsDeps;
  readonly #emptyRooms = new Set<LiveRoom>();
  readonly #vacancies = new Map<string, Vacancies>();

  constructor(deps: OwnRoomsDeps) {
    this.#deps = deps;
    this.lastSeats = new LastSeats(deps.limits.resume_seconds);
  }

  get takesRooms(): boolean {
    return (!this.#isFull || this.#emptyRooms.size > KEPT_EMPTY_ROOMS) && !this.#deps.isLeaving();
  }

  get #isFull(): boolean {
    return this.rooms.size >= this.#deps.limits.rooms_per_process;
  }

  get load(): number {
    return this.#deps.channels.load;
  }

  /** The row of a room, or of a kind. */
  rowOf(id: string, kindName: string): ChannelRow | undefined {
    const kind = this.kinds.get(kindName);
    return (
      this.rooms.get(id)?.row ??
      (kind && id === roomId(kindName, this.#deps.self, 0) ? this.rowOfKind(kind) : undefined)
    );
  }

  /** What checks see before a room is chosen. It has the number 0, which no room has. */
  rowOfKind(kind: RoomKind): ChannelRow {
    return roomRow(roomId(kind.kind, this.#deps.self, 0), this.#deps.self, kind, this.address);
  }

  /** Rejects if a kind names a protocol that there is not, or has a rule that cannot be checked. */
  async checkKind(kind: RoomKind): Promise<void> {
    const row = this.rowOfKind(kind);
    this.#deps.channels.check({ ...channelConfigOf(kind, row), id: kind.kind });
    try {
      if (kind.rule) await this.#deps.directory.checkRule(kind.rule, [row]);
    } catch (cause) {
      throw new RealmgateError('rule', `The rule of the rooms "${kind.kind}" is wrong. ${messageOf(cause)}`, { cause });
    }
  }

  /** The fullest public rooms with a free seat. A process that is leaving lets its rooms empty. */
  vacant(kind: string, fields: RoomFields, most: number): LiveRoom[] {
    return this.#deps.isLeaving() ? [] : (this.#vacancies.get(kind)?.fullest(fields, most) ?? []);
  }

  #vacanciesOf(kind: string): Vacancies {
    const vacancies = this.#vacancies.get(kind) ?? new Vacancies();
    this.#vacancies.set(kind, vacancies);
    return vacancies;
  }

  /** Runs a kind's checks: its host's switch, its versions, bans, plugins' checks and rules. */
  async check(kindName: string, application: Application): Promise<Applicant | Refusal> {
    const kind = this.kinds.get(kindName);
    if (!kind) return NO_SUCH_KIND;
    const row = this.rowOfKind(kind);
    const { directory, admission } = this.#deps;
    return directory.isOpen(row)
      ? admission.checkApplicant(row, application)
      : unavailableAt(directory.host(kind.host));
  }

  /** Seats a checked applicant: in the room that holds their seat, in the fullest with these fields, or in a new one. */
  async seat(kind: string, applicant: Applicant, fields: RoomFields, isPrivate: boolean): Promise<RoomGrant | Refusal> {
    const grant = await this.#deps.admission.reserveWhereChosen(applicant, () => {
      const held = this.heldRoom(kind, applicant.identity?.id, fields);
      // The seat may be that of another of the identity's characters.
      const own = held && this.lastSeats.mayComeBack(applicant, held) ? held : undefined;
      const known = isPrivate ? undefined : (own ?? this.vacant(kind, fields, 1)[0]);
      const room = known ?? this.#openFor(applicant, kind, fields, isPrivate);
      return room instanceof LiveRoom ? room.admission : room;
    });
    return grant.status === 1 ? { ...grant, code: this.rooms.get(grant.channel)?.code } : grant;
  }

  /** Seats a client that has the room's code, or that is coming back to it. */
  async seatInvited(id: string, application: Application): Promise<RoomGrant | Refusal> {
    const room = this.rooms.get(id);
    if (!room) return UNAVAILABLE;
    const hasCode = application.request.code !== undefined && application.request.rejoin !== true;
    const grant = await room.admission.reserve(application, (applicant) => this.#refusalFor(applicant, room, hasCode));
    return grant.status === 1 ? { ...grant, channel: id, code: room.code } : grant;
  }

  heldRoom(kind: string, identity: string | undefined, fields: RoomFields): LiveRoom | undefined {
    const { room, pass } = this.lastSeats.of(identity) ?? {};
    return pass?.state === 'held' && room?.kind === kind && room.matches(fields) ? room : undefined;
  }

  noteSession({ channel, identity, ticket }: Session): void {
    const room = identity && this.rooms.get(channel.id);
    const pass = room?.admission.seats.find(ticket);
    if (identity && room && pass) this.lastSeats.add(identity.id, room, pass);
  }

  /** Opens a room for a plugin. */
  async open(kindName: string, opening: RoomOpening): Promise<{ id: string; code?: string }> {
    const kind = this.kinds.get(kindName);
    if (!kind) throw new RealmgateError('not_found', `This process has no kind of room "${kindName}".`);
    if (!this.#deps.directory.isOpen(this.rowOfKind(kind)))
      throw new RealmgateError('unavailable', `The host "${kind.host}" is offline.`);
    if (!this.takesRooms)
      throw new RealmgateError('limit', 'No more rooms can open here. See limits.rooms_per_process.');
    const room = this.#create(kind, opening);
    if ((await room.opening) === false)
      throw new RealmgateError('plugin', `An onOpen hook of "${kindName}" failed, or closed its room. See the log.`);
    return { id: room.id, ...(room.code && { code: room.code }) };
  }

  #openFor(client: ClientAddress, kindName: string, asked: RoomFields, isPrivate: boolean): LiveRoom | Refusal {
    const kind = this.kinds.get(kindName);
    if (!kind || !this.#deps.directory.isOpen(this.rowOfKind(kind)) || this.#deps.isLeaving()) return UNAVAILABLE;
    const fields = chosenFields(kind, asked);
    if (!fields) return NO_MATCH;
    if (!this.takesRooms) return NO_MORE_ROOMS;
    if (!this.#deps.opened.allows(client)) return TOO_MANY_ROOMS;
    const { address, exempt } = client;
    return this.#create(kind, { fields, access: isPrivate ? 'code' : 'public' }, { address, exempt });
  }

  #create(kind: RoomKind, opening: RoomOpening, opener?: ClientAddress): LiveRoom {
    const { self, limits, channels, opened } = this.#deps;
    // A client may make a plugin open any number of rooms, but it can keep only as many as its address has seats.
    if (this.#isFull) void this.#emptyRooms.values().next().value?.close();
    const number = (this.totals.get(kind.kind) ?? 0) + 1;
    const row = roomRow(roomId(kind.kind, self, number), self, kind, this.address);
    row.max_connections = opening.maxConnections ?? kind.max_connections;
    this.totals.set(kind.kind, number);
    const fields = { ...defaultFields(kind), ...opening.fields };
    const room = new LiveRoom(
      row,
      kind,
      { ...opening, fields },
      {
        channels,
        vacancies: this.#vacanciesOf(kind.kind),
        emptyRooms: this.#emptyRooms,
        firstSeconds: limits.ticket_seconds,
        onClosed: () => this.#forget(room, opener),
      },
    );
    room.admission.entryRule = (applicant) => this.#refusalFor(applicant, room, false);
    this.rooms.set(room.id, room);
    // The directory has had its row only since the line above.
    room.admission.refresh();
    if (room.code) this.byCode.set(room.code, room);
    if (opener) opened.add(opener, 1);
    this.#runOpenHooks(room);
    return room;
  }

  #runOpenHooks(room: LiveRoom): void {
    const results = [...this.openHooks].filter(({ kind }) => kind === room.kind).map((hook) => hook.run(room));
    if (results.length === 0) return;
    const closeIfFailed = (outcomes: unknown[]) =>
      outcomes.includes(false) && void room.close('The room could not start.');
    closeIfFailed(results);
    room.opening = Promise.all(results.map(async (result) => result)).then((outcomes) => {
      closeIfFailed(outcomes);
      room.opening = undefined;
      return room.admission.isOpen;
    });
  }

  #forget(room: LiveRoom, opener: ClientAddress | undefined): void {
    this.rooms.delete(room.id);
    if (room.code) this.byCode.delete(room.code);
    if (opener) this.#deps.opened.add(opener, -1);
    for (const hook of [...this.closeHooks]) if (hook.kind === room.kind) void hook.run(room);
  }

  #refusalFor(applicant: Applicant, room: LiveRoom, hasCode: boolean): Refusal | undefined {
    if (this.lastSeats.mayComeBack(applicant, room)) return undefined;
    if (room.access !== 'public' && !hasCode) return NOT_SENT;
    return room.isLocked ? LOCKED : undefined;
  }
}
