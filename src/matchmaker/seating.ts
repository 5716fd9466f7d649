// From a match that was found to its players' seats. Nothing here rejects.
import { randomUUID } from 'node:crypto';
import { UNAVAILABLE, type Admission, type GroupGrant } from '../admission/index.js';
import type { Directory, Processes } from '../directory/index.js';
import type { ThrottledLog } from '../plugins/index.js';
import type { RoomJoins, Rooms } from '../rooms/index.js';
import { messageOf, RealmgateError, refuse, type Refusal } from '../wire/index.js';
import type { Group } from './group.js';
import type { ModeQueue } from './mode-queue.js';
import { NO_MATCHMAKER, SEAT, type MatchGrant, type Recruit } from './requests.js';
import { sumOf } from './settings.js';
import type { Waiter } from './waiter.js';

/** After this many rooms in a row have failed, the players of the next are refused, and not left to wait in vain. */
const MOST_FAILURES = 3;
const NO_ROOM = refuse('unavailable', 'No room could be opened for the match. Try again shortly.');

export interface SeatingDeps {
  admission: Admission;
  directory: Directory;
  processes: Processes;
  rooms: Rooms;
  kinds: RoomJoins;
  logError: ThrottledLog;
  /** Aborted when this process is the matchmaker no longer. */
  signal: AbortSignal;
}

/** What the rest of a party hears. It keeps a ban's terms and a rule's text to the one whom they concern. */
export const memberRefused = ({ reason }: Refusal): Refusal =>
  reason === 'unavailable'
    ? refuse(reason, 'A member of your party is not available.')
    : refuse('rule', 'A member of your party may not play this match.');

interface Pick {
  waiter: Waiter;
  recruit: Recruit;
}

const picksOf = ({ waiters, party }: Group, team: number): Pick[] =>
  waiters.map((waiter) => {
    const { player: id, rating, traits } = waiter.candidate;
    return { waiter, recruit: { key: randomUUID(), id, team, rating, traits, party: party?.id } };
  });

export async function seatInNewRoom(deps: SeatingDeps, queue: ModeQueue, teams: Group[][]): Promise<void> {
  const { rooms, logError } = deps;
  const mode = queue.pool.settings;
  const picks = teams.flatMap((groups, team) => groups.flatMap((group) => picksOf(group, team)));
  let room: string | undefined;
  try {
    const options = { match: mode, players: picks.map(({ recruit }) => recruit) };
    room = (
      await rooms.open(mode.room, {
        options,
        maxConnections: Math.max(deps.kinds.seatsOf(mode.room), sumOf(mode.teams)),
      })
    ).id;
    // Someone may have left or dropped while it opened.
    const grant = teams.flat().every(({ isWhole }) => isWhole) ? await seat(deps, room, picks) : undefined;
    if (grant?.status === 0 && grant.member === undefined) throw new RealmgateError('unavailable', grant.message);
    queue.failures = 0;
    if (grant?.status === 1) return void queue.times.matches++;
  } catch (error) {
    logError({ mode: mode.name, cause: messageOf(error) }, 'Cannot open a room for a match');
    queue.backOff();
    // When the server has all the rooms that it may, the players wait for one to close.
    const isFull = error instanceof RealmgateError && error.code === 'limit';
    if (!isFull && ++queue.failures >= MOST_FAILURES) for (const group of teams.flat()) group.end(NO_ROOM);
  }
  if (room !== undefined) rooms.close(room, 'The match did not come about.').catch(() => undefined);
}

export async function seatInRoom(deps: SeatingDeps, room: string, group: Group, team: number): Promise<void> {
  await seat(deps, room, picksOf(group, team));
}

/** Reserves every seat or none. One who fails a check is refused, with their party. */
async function seat(deps: SeatingDeps, room: string, picks: Pick[]): Promise<GroupGrant> {
  const owner = deps.directory.channel(room)?.owner;
  const recruits = picks.map(({ waiter, recruit }) => ({ ...recruit, application: waiter.candidate.application }));
  const answer: GroupGrant = owner
    ? await SEAT.ask(deps.processes, owner, { room, recruits }).catch(() => UNAVAILABLE)
    : UNAVAILABLE;
  if (answer.status === 0) {
    const { member = -1, ...refusal } = answer;
    const waiter = picks[member]?.waiter;
    if (waiter) turnAway(waiter, refusal);
    return answer;
  }
  for (const [index, { waiter }] of picks.entries()) {
    const grant = answer.grants[index];
    const seat: MatchGrant = { status: 1, channel: room, ticket: grant?.ticket ?? '', via: grant?.via };
    if (waiter.outcome) {
      giveBack(deps, waiter, seat);
      continue;
    }
    waiter.finish(seat);
    waiter.group.queue.times.add((performance.now() - waiter.group.place.since) / 1000);
  }
  for (const { waiter } of picks) waiter.group.end(NO_MATCHMAKER);
  return answer;
}

function turnAway(waiter: Waiter, refusal: Refusal): void {
  const isMoving = !waiter.candidate.application && (refusal.reason === 'unavailable' || refusal.reason === 'request');
  if (isMoving && waiter.group.postpone()) return;
  if (!waiter.outcome) waiter.finish(refusal);
  waiter.group.end(memberRefused(refusal));
}

/** Frees the seat of a client that cancelled too late. Its match then asks for a replacement. */
export function giveBack({ admission, directory }: SeatingDeps, { candidate }: Waiter, seat: MatchGrant): void {
  const row = directory.channel(seat.channel);
  // An online player has been told to move, and has no other seat by now.
  if (row && candidate.application) admission.release(row, seat.ticket);
}
