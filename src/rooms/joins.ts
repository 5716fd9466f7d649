import { z } from 'zod';
import { UNAVAILABLE, type Admission, type Applicant, type Application } from '../admission/index.js';
import type { Processes } from '../directory/index.js';
import { overLimit, type RateLimit } from '../net/index.js';
import { defineService, faultsOf } from '../plugins/index.js';
import {
  malformed,
  RealmgateError,
  refuse,
  type ListedRoom,
  type Refusal,
  type RoomFields,
  type RoomQuery,
} from '../wire/index.js';
import { plainCode, standInRow } from './ids.js';
import { NO_SUCH_KIND, type RoomGrant } from './own-rooms.js';
import type { RoomOwners } from './owners.js';
import { CHECK, FILL, FIND, LOOKUP_SECONDS, SEAT, SEAT_INVITED, VACANCIES } from './requests.js';
import { roomFields } from './settings.js';

const MOST_LISTED = 100;

const roomRequest = z
  .object({
    room: z.string(),
    private: z.boolean(),
    code: z.string().max(100),
    rejoin: z.boolean(),
    fields: roomFields,
  })
  .partial();

const roomQuery = z.object({ room: z.string().max(100), fields: roomFields.default({}) });

export function parseRoomQuery(request: unknown): RoomQuery | Refusal {
  const { data, error } = roomQuery.safeParse(request);
  return error ? malformed(faultsOf(error)) : data;
}

const NOT_JOINABLE = refuse('rule', 'Clients cannot ask for this kind of room. A plugin sends them there.');
const WRONG_CODE = refuse('unavailable', 'No room has this code.');
const TOO_MANY_CODES = overLimit(
  'wrong_codes_per_minute',
  'Too many wrong codes from your address. Try again shortly.',
);
const NO_IDENTITY = refuse('auth', 'To come back to a room, send the token that you joined it with.');
const NO_SEAT = refuse('ticket', 'No room is keeping a seat for you.');
/** A token is verified before any room is known. */
const NO_ROOM = standInRow('');

interface JoinDeps {
  owners: RoomOwners;
  processes: Processes;
  admission: Admission;
  wrongCodes: RateLimit;
}

/** Takes clients' requests to the processes that have the rooms. Every gateway has one. */
export class RoomJoins {
  readonly #deps: JoinDeps;

  constructor(deps: JoinDeps) {
    this.#deps = deps;
  }

  /** Answers a request that has `room` or `rejoin`. */
  async reserve(application: Application): Promise<RoomGrant | Refusal> {
    const { data, error } = roomRequest.safeParse(application.request);
    if (error) return malformed(faultsOf(error));
    const { room: kind, code, fields = {} } = data;
    try {
      if (data.rejoin === true || kind === undefined) return await this.#comeBack(kind, application);
      if (code !== undefined) return await this.#enterByCode(kind, plainCode(code), application);
      return await this.#joinOrOpen(kind, fields, data.private === true, application);
    } catch (error) {
      if (error instanceof RealmgateError) return UNAVAILABLE;
      throw error;
    }
  }

  /** Whether a process in reach has this kind. */
  has(kind: string): boolean {
    return this.#deps.owners.of(kind).length > 0;
  }

  /** The seats of each room of a kind, or 0 if no process in reach has it. */
  seatsOf(kind: string): number {
    const { owners } = this.#deps;
    return owners.kindIn(owners.of(kind)[0] ?? '', kind)?.max_connections ?? 0;
  }

  /** Runs the checks of a kind, in a process that has it, and gives the applicant as they left it. It takes no seat. */
  async check(kind: string, application: Application): Promise<Applicant | Refusal> {
    const { owners, processes } = this.#deps;
    const all = owners.of(kind);
    const checker = all[0] === processes.self ? all[0] : all[Math.floor(Math.random() * all.length)];
    return checker === undefined ? NO_SUCH_KIND : CHECK.ask(processes, checker, { kind, application });
  }

  /** The fullest rooms that anyone may enter. */
  async list({ room: kind, fields }: RoomQuery): Promise<ListedRoom[]> {
    const { owners, processes } = this.#deps;
    const question = { kind, fields, most: MOST_LISTED };
    const lists = await this.#askEach(owners.of(kind), (owner) =>
      VACANCIES.ask(processes, owner, question, LOOKUP_SECONDS),
    );
    const rooms = lists.flatMap((list) => list?.rooms ?? []);
    return rooms.sort((a, b) => b.connections - a.connections).slice(0, MOST_LISTED);
  }

  /** The same as a `RoomList`, in JSON. */
  async listText(query: RoomQuery): Promise<string> {
    return JSON.stringify({ rooms: await this.list(query) });
  }

  async #joinOrOpen(kind: string, fields: RoomFields, isPrivate: boolean, application: Application) {
    const { owners, processes } = this.#deps;
    const all = owners.of(kind);
    const [first] = all;
    if (first === undefined) return NO_SUCH_KIND;
    if (!owners.kindIn(first, kind)?.joinable) return NOT_JOINABLE;
    // The checks come first, so that a client who is refused opens no room.
    const applicant = await this.check(kind, application);
    if ('status' in applicant) return applicant;
    const wish = { kind, fields, applicant };
    if (all.length === 1) return SEAT.ask(processes, first, { ...wish, isPrivate });
    if (isPrivate) return SEAT.ask(processes, owners.pickLeastLoaded(all) ?? first, { ...wish, isPrivate });
    // Every gateway picks the same one. If two disagree for a moment, the worst result is a room too many.
    return FILL.ask(processes, all.toSorted()[0] ?? first, wish);
  }

  async #enterByCode(kind: string, code: string, application: Application) {
    const { wrongCodes } = this.#deps;
    if (!wrongCodes.allows(application)) return TOO_MANY_CODES;
    const found = await this.#find({ kind, code });
    // Other guesses may have used up the count meanwhile. A right code is refused too, or guessing could go on.
    if (!wrongCodes.allows(application)) return TOO_MANY_CODES;
    if (found) return this.#enter(found, application);
    wrongCodes.spend(application);
    return WRONG_CODE;
  }

  async #comeBack(kind: string | undefined, application: Application) {
    const identity = await this.#deps.admission.identify(NO_ROOM, application);
    if (!identity || 'status' in identity) return identity ?? NO_IDENTITY;
    const found = await this.#find({ kind, identity: identity.id });
    return found ? this.#enter(found, { ...application, identity }) : NO_SEAT;
  }

  /** Asks every owner, and gives the newest answer. */
  async #find(wanted: Parameters<typeof FIND.ask>[2]): Promise<{ id: string; owner: string } | undefined> {
    const { owners, processes } = this.#deps;
    const answers = await this.#askEach(owners.of(), async (owner) => {
      const found = await FIND.ask(processes, owner, wanted, LOOKUP_SECONDS);
      return found && { ...found, owner };
    });
    return answers.flatMap((found) => found ?? []).sort((a, b) => b.since - a.since)[0];
  }

  #enter({ id, owner }: { id: string; owner: string }, application: Application) {
    return SEAT_INVITED.ask(this.#deps.processes, owner, { id, application });
  }

  #askEach<Answer>(owners: string[], ask: (owner: string) => Promise<Answer>): Promise<(Answer | undefined)[]> {
    return Promise.all(owners.map((owner) => ask(owner).catch(() => undefined)));
  }
}

export const RoomRouting = defineService<RoomJoins>('realmgate.room-joins');
