// What the processes of a service ask the owners of rooms, and how an owner answers.
import type { Applicant, Application } from '../admission/index.js';
import { defineRequest, type Processes } from '../directory/index.js';
import { RealmgateError, type ListedRoom, type Refusal, type RoomFields } from '../wire/index.js';
import type { OwnRooms, RoomGrant } from './own-rooms.js';
import type { RoomOpening } from './rooms.js';

/** An owner that is silent for this long is passed over, so that it does not hold up the others' rooms. */
export const LOOKUP_SECONDS = 1;

export interface SeatWish {
  kind: string;
  fields: RoomFields;
  applicant: Applicant;
}

export interface VacancyReport {
  rooms: ListedRoom[];
  /** Those of the identities whose seat it holds. */
  holding: string[];
}

type RoomChange = { id: string } & ({ isLocked: boolean } | { message: string | undefined; closes: true });

export const CHECK = defineRequest<{ kind: string; application: Application }, Applicant | Refusal>('rooms.check');
export const FILL = defineRequest<SeatWish, RoomGrant | Refusal>('rooms.fill');
export const SEAT = defineRequest<SeatWish & { isPrivate: boolean }, RoomGrant | Refusal>('rooms.seat');
export const SEAT_INVITED = defineRequest<{ id: string; application: Application }, RoomGrant | Refusal>(
  'rooms.invited',
);
export const VACANCIES = defineRequest<
  { kind: string; fields: RoomFields; most: number; identities?: string[] },
  VacancyReport
>('rooms.vacancies');
export const FIND = defineRequest<
  { kind: string | undefined } & ({ code: string } | { identity: string }),
  { id: string; since: number } | undefined
>('rooms.find');
export const OPEN = defineRequest<{ kind: string; opening: RoomOpening }, { id: string; code?: string }>('rooms.open');
export const CHANGE = defineRequest<RoomChange, void>('rooms.change');

export const noSuchRoom = (id: string): RealmgateError => new RealmgateError('not_found', `There is no room "${id}".`);

export function answerRequests(processes: Processes, own: OwnRooms): void {
  CHECK.answer(processes, ({ kind, application }) => own.check(kind, application));
  SEAT.answer(processes, ({ kind, applicant, fields, isPrivate }) => own.seat(kind, applicant, fields, isPrivate));
  SEAT_INVITED.answer(processes, ({ id, application }) => own.seatInvited(id, application));
  OPEN.answer(processes, ({ kind, opening }) => own.open(kind, opening));

  VACANCIES.answer(processes, ({ kind, fields, most, identities = [] }) => ({
    rooms: own.vacant(kind, fields, most).map((room) => ({
      id: room.id,
      kind,
      connections: room.connections,
      max_connections: room.maxConnections,
      fields: room.fields,
    })),
    holding: identities.filter((identity) => own.heldRoom(kind, identity, fields)),
  }));

  FIND.answer(processes, (wanted) => {
    const { room, since = 0 } =
      'code' in wanted ? { room: own.byCode.get(wanted.code) } : (own.lastSeats.of(wanted.identity) ?? {});
    return room && (wanted.kind ?? room.kind) === room.kind ? { id: room.id, since } : undefined;
  });

  CHANGE.answer(processes, (change) => {
    const room = own.rooms.get(change.id);
    if (!room) throw noSuchRoom(change.id);
    if ('closes' in change) return room.close(change.message);
    return change.isLocked ? room.lock() : room.unlock();
  });
}
