// A group's move, in order: hold each online member's session, reserve every seat, make sure that everyone is still
// there, and only then give out the tickets. A failure at any step lets go of the sessions and the seats.
import { randomUUID } from 'node:crypto';
import { UNAVAILABLE, type Admission, type Application, type GroupGrant } from '../admission/index.js';
import { defineRequest, type Directory, type Processes } from '../directory/index.js';
import type { LiveSession } from '../game/index.js';
import type { Context } from '../plugins/index.js';
import { refuse, type Refusal } from '../wire/index.js';
import type { GroupMember, GroupTransfers } from './group-transfers.js';
import type { OwnPlayers } from './own-players.js';
import type { Whereabouts } from './presence.js';

/** A session is let go after this long, in case the process that holds it has died. */
const HOLD_MS = 30_000;
const ANSWER_SECONDS = 5;

const OFFLINE = refuse('unavailable', 'A player is not online.');

/** Names one member of one move. */
interface Mover {
  player: string;
  move: string;
  channel: string;
  unlessDropped: boolean;
}

const APPLICATION = defineRequest<{ player: string }, Application | Refusal>('presence.application');
/** It gives null for a player who is in that channel already. */
const HOLD = defineRequest<Mover, Application | Refusal | null>('presence.hold');
const CONFIRM = defineRequest<Mover, boolean>('presence.confirm');
/** With no ticket, the player stays. It says whether they have been given the ticket. */
const FINISH = defineRequest<Mover & { ticket: string | undefined }, boolean>('presence.finish');

interface GroupMovesDeps {
  own: OwnPlayers;
  processes: Processes;
  directory: Directory;
  admission: Admission;
  after: Context['after'];
  where(player: string): Promise<Whereabouts | undefined>;
}

/** A member as the first step has left them. Only one whose session is held has a `held`. */
interface Member {
  applied: Application | Refusal | null;
  held?: { process: string; mover: Mover };
}

export class GroupMoves implements GroupTransfers {
  readonly #deps: GroupMovesDeps;
  /** This process's sessions that wait for a move, by their players. */
  readonly #holds = new Map<string, { move: string; session: LiveSession; cancelExpiry(): void }>();

  constructor(deps: GroupMovesDeps) {
    this.#deps = deps;
  }

  async applicationOf(player: string): Promise<Application | Refusal> {
    const where = await this.#deps.where(player);
    if (!where) return OFFLINE;
    return APPLICATION.ask(this.#deps.processes, where.process, { player }, ANSWER_SECONDS).catch(() => OFFLINE);
  }

  async move(given: GroupMember[], channel: string, { unlessDropped = false } = {}): Promise<GroupGrant> {
    const { directory, admission, processes } = this.#deps;
    const row = directory.channel(channel);
    if (!row?.owner) return UNAVAILABLE;
    const move = randomUUID();
    const members = await Promise.all(
      given.map(async (one) =>
        typeof one === 'string' ? this.#hold({ player: one, move, channel, unlessDropped }) : { applied: one },
      ),
    );
    const reserved = await this.#reserve(members, channel);
    const answer = reserved.status === 0 ? reserved : ((await this.#confirm(members)) ?? reserved);

    await Promise.all(
      members.map(async ({ held }: Member, index) => {
        const ticket = reserved.status === 1 ? reserved.grants[index]?.ticket : undefined;
        const finishing = held && { ...held.mover, ticket: answer.status === 1 ? ticket : undefined };
        // With no answer the player may have the ticket, so the seat waits.
        const follows =
          finishing && (await FINISH.ask(processes, held.process, finishing, ANSWER_SECONDS).catch(() => true));
        if (ticket !== undefined && (answer.status === 0 || follows === false)) admission.release(row, ticket);
      }),
    );
    return answer;
  }

  async #hold(mover: Mover): Promise<Member> {
    const process = (await this.#deps.where(mover.player))?.process;
    if (process === undefined) return { applied: OFFLINE };
    const applied = await HOLD.ask(this.#deps.processes, process, mover, ANSWER_SECONDS).catch(() => OFFLINE);
    return applied ? { applied, held: { process, mover } } : { applied };
  }

  async #reserve(members: Member[], channel: string): Promise<GroupGrant> {
    const applications: Application[] = [];
    /** For each application, the index of its member. */
    const indexes: number[] = [];
    for (const [member, { applied }] of members.entries()) {
      if (!applied) continue;
      if ('status' in applied) return { ...applied, member };
      applications.push(applied);
      indexes.push(member);
    }
    const answer = await this.#deps.admission.reserveGroup(channel, applications);
    if (answer.status === 0)
      return answer.member === undefined ? answer : { ...answer, member: indexes[answer.member] };
    return { status: 1, grants: members.map((_, member) => answer.grants[indexes.indexOf(member)] ?? { status: 1 }) };
  }

  async #confirm(members: Member[]): Promise<GroupGrant | undefined> {
    const arePresent = await Promise.all(
      members.map(
        async ({ held }) =>
          !held || CONFIRM.ask(this.#deps.processes, held.process, held.mover, ANSWER_SECONDS).catch(() => false),
      ),
    );
    const member = arePresent.indexOf(false);
    return member < 0 ? undefined : { ...OFFLINE, member };
  }

  /** The side of the process that has a member's session. */
  listen(): void {
    const { own, processes, directory, after } = this.#deps;
    const holdOf = ({ player, move }: Mover) => {
      const hold = this.#holds.get(player);
      return hold?.move === move ? hold : undefined;
    };
    const finish = (mover: Mover & { ticket?: string }): boolean => {
      const hold = holdOf(mover);
      if (!hold) return false;
      const { session } = hold;
      hold.cancelExpiry();
      this.#holds.delete(mover.player);
      session.activeTransfer = undefined;
      const row = directory.channel(mover.channel);
      if (mover.ticket === undefined || !row || session.hasEnded) return false;
      session.moveTo(row, mover.ticket);
      return true;
    };

    APPLICATION.answer(processes, ({ player }) => own.sessionOf(player)?.applicationFor(undefined) ?? OFFLINE);
    HOLD.answer(processes, (mover) => {
      const session = own.sessionOf(mover.player);
      if (!session || (mover.unlessDropped && session.isHeld)) return OFFLINE;
      if (session.channel.id === mover.channel && !session.activeTransfer && !session.hasEnded) return null;
      const application = directory.channel(mover.channel) ? session.applicationFor(mover.channel) : UNAVAILABLE;
      if ('status' in application) return application;
      session.beginTransfer();
      this.#holds.set(mover.player, { move: mover.move, session, cancelExpiry: after(HOLD_MS, () => finish(mover)) });
      return application;
    });
    CONFIRM.answer(processes, (mover) => holdOf(mover)?.session.hasEnded === false);
    FINISH.answer(processes, finish);
  }
}
