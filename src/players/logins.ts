import type { LoginSteps, Pass } from '../admission/index.js';
import type { Game, Session } from '../game/index.js';
import type { Context, ThrottledLog } from '../plugins/index.js';
import { messageOf, RealmgateError, refuse, type CloseReason, type Refusal } from '../wire/index.js';
import type { Screening, Verdict } from './guards/screening.js';
import type { Resident } from './holding/resident.js';
import type { Roster } from './holding/roster.js';
import { Stay } from './holding/stay.js';
import type { Credentials } from './players.js';
import type { Reach } from './reaching/reach.js';

const NOT_NOW = refuse('unavailable', 'You cannot be logged in just now. Try again shortly.');
const LOGGED_IN = refuse('request', 'This session is logged in already.');

interface Surroundings {
  screening: Screening;
  roster: Roster;
  reach: Reach;
  complain: ThrottledLog;
}

/**
 * The way from a client to a player, by a channel's door or by a plugin's own login packet: screen the client, hold the
 * player, seat the session, and leave when it ends.
 */
export class Logins {
  readonly #around: Surroundings;
  /** The logins that hold a player, by the ticket that a pass and its session share. */
  readonly #held = new Map<string, { stay: Stay; resident: Resident; isSeated: boolean }>();
  readonly #loggingIn = new WeakSet<Session>();

  constructor(surroundings: Surroundings) {
    this.#around = surroundings;
  }

  readonly steps: LoginSteps = {
    identify: (applicant) => this.#orNotNow(this.#around.screening.identify(applicant)),
    authorize: (applicant) => this.#orNotNow(this.#around.screening.choose(applicant)),
    prepare: (pass) => this.#orNotNow(this.#prepare(pass)),
    load: (pass) => this.#orNotNow(this.#enter(pass)),
  };

  follow(game: Game, after: Context['after'], loginSeconds: number): void {
    const deadlines = new Map<Session, () => void>();
    game.onJoin((session) => {
      this.residentOf(session);
      if (!session.isRestricted) return;
      const giveUp = () => session.isRestricted && session.close('kicked', 'You did not log in in time.');
      deadlines.set(session, after(loginSeconds * 1000, giveUp));
    });
    game.onLeave((session, reason) => {
      this.#leave(session.ticket, reason);
      deadlines.get(session)?.();
      deadlines.delete(session);
    });
  }

  /** Seats the login the first time that its session is seen. */
  residentOf(session: Session): Resident | undefined {
    const held = this.#held.get(session.ticket);
    if (held && !held.isSeated && !session.hasEnded) {
      held.isSeated = true;
      held.resident.seat(held.stay, session);
    }
    return held?.resident;
  }

  async logIn(session: Session, who: Credentials | string): Promise<Refusal | undefined> {
    if (this.#held.has(session.ticket) || this.#loggingIn.has(session)) return LOGGED_IN;
    this.#loggingIn.add(session);
    const refusal = await this.#orNotNow(this.#logIn(session, who));
    this.#loggingIn.delete(session);
    return refusal;
  }

  async #logIn(session: Session, who: Credentials | string): Promise<Refusal | undefined> {
    const login = await this.#around.screening.checkSession(session, who);
    if ('status' in login) return login;
    const refusal = await this.#hold(session.ticket, new Stay(login.identity, session), login.player);
    if (refusal) return refusal;
    session.letIn(login.identity);
    this.residentOf(session);
    return undefined;
  }

  /**
   * A player who moves within this process stays loaded, with no call to the store. One who is offline is loaded now.
   * One whom another process holds is only tried out, since taking them would end the session that they still have.
   */
  #prepare(pass: Pass): Verdict {
    const { roster, reach } = this.#around;
    const { identity, player } = pass.applicant;
    if (!identity || player === undefined) return undefined;
    pass.onEnd((reason) => this.#leave(pass.ticket, reason));
    const stay = new Stay(identity, pass);
    const resident = roster.share(player, stay);
    if (resident) return this.#keep(pass.ticket, stay, player, resident);
    return roster
      .enter(player, stay, () => reach.takeLease(player, stay, 'unless held'))
      .then((loaded) => this.#keep(pass.ticket, stay, player, loaded));
  }

  #enter(pass: Pass): Verdict {
    const { applicant, ticket } = pass;
    const { identity, player } = applicant;
    const { screening } = this.#around;
    // A transfer has been promised its seat, so only a ban still counts.
    const checked = pass.isTransfer ? screening.screen(identity, player) : screening.check(applicant);
    if (!identity || this.#held.has(ticket)) return checked;
    // The pass may end before it has a session.
    if (!pass.isTransfer) pass.onEnd((reason) => this.#leave(ticket, reason));
    return Promise.resolve(checked).then((refusal) => refusal ?? this.#hold(ticket, new Stay(identity, pass), player));
  }

  async #hold(ticket: string, stay: Stay, id: string | undefined): Promise<Refusal | undefined> {
    const { roster, reach } = this.#around;
    const resident = id === undefined ? undefined : await roster.enter(id, stay, () => reach.takeLease(id, stay));
    return this.#keep(ticket, stay, id, resident);
  }

  /** Loading may have taken long enough for the client to go, or for a ban. */
  #keep(ticket: string, stay: Stay, id: string | undefined, resident: Resident | undefined): Refusal | undefined {
    const { screening, roster } = this.#around;
    const refusal = stay.hasEnded ? NOT_NOW : screening.screen(stay.identity, id);
    // A transferred client's second attempt can overlap a first that ran out of time.
    if (resident && (refusal ?? this.#held.has(ticket))) roster.leave(resident, stay, 'dropped');
    else if (resident) this.#held.set(ticket, { stay, resident, isSeated: false });
    return refusal;
  }

  #leave(ticket: string, reason: CloseReason): void {
    const held = this.#held.get(ticket);
    if (!held) return;
    this.#around.roster.leave(held.resident, held.stay, reason);
    // Later, so that other plugins' `onLeave` still find the session's player.
    queueMicrotask(() => this.#held.delete(ticket));
  }

  #orNotNow(verdict: Verdict): Verdict {
    return verdict instanceof Promise ? verdict.catch(this.#fail) : verdict;
  }

  readonly #fail = (error: unknown): Refusal => {
    const details = error instanceof RealmgateError ? { cause: messageOf(error) } : { err: error };
    this.#around.complain(details, 'A login failed');
    return NOT_NOW;
  };
}
