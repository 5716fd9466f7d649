import type { Admission, Applicant, Identity, Pass } from '../admission/index.js';
import type { Game, Session } from '../game/index.js';
import type { Context, SparingLog } from '../plugins/index.js';
import { messageOf, RealmgateError, refuse, type CloseReason, type Refusal } from '../wire/index.js';
import { playerId } from './data/document.js';
import type { EntryRules } from './guards/entry-rules.js';
import type { Reach } from './holding/reach.js';
import type { Resident, Stay } from './holding/resident.js';
import type { Roster } from './holding/roster.js';
import { identityOf, type Identities } from './identity/identities.js';
import { BAD_TOKEN } from './identity/jwt.js';
import type { Credentials, Login, Players } from './players.js';
import type { Names } from './registry.js';

const NOT_NOW = refuse('unavailable', 'You cannot be logged in just now. Try again shortly.');
const LOGGED_IN = refuse('request', 'This session is logged in already.');

type Verdict = Refusal | undefined;
export type Chooser = Parameters<Players['choose']>[0];

interface Surroundings {
  identities: Identities;
  rules: EntryRules;
  choosers: Names<Chooser>;
  roster: Roster;
  reach: Reach;
  complain: SparingLog;
}

/** The way from a client to a player: by a channel's door, or by a plugin's own login packet. */
export class Logins {
  readonly #around: Surroundings;
  /** By the ticket of their pass. */
  readonly #entered = new Map<string, { stay: Stay; resident: Resident; isSeated: boolean }>();
  /** The rules that each applicant passed, as JSON. */
  readonly #passed = new WeakMap<Applicant, string>();
  readonly #loggingIn = new WeakSet<Session>();

  constructor(surroundings: Surroundings) {
    this.#around = surroundings;
  }

  /** Other plugins' checks see the identity and may supply one, and have all passed before an old session is ended. */
  guard(admission: Admission): void {
    admission.check((applicant) => this.#identify(applicant));
    admission.check((applicant) => this.#check(applicant), 'last');
    admission.enter((pass) => this.#enter(pass), 'last');
  }

  follow(game: Game, after: Context['after'], loginSeconds: number): void {
    const deadlines = new Map<Session, () => void>();
    game.onJoin((session) => {
      this.residentOf(session);
      const giveUp = () => session.isRestricted && session.close('kicked', 'You did not log in in time.');
      if (session.isRestricted) deadlines.set(session, after(loginSeconds * 1000, giveUp));
    });
    game.onLeave((session, reason) => {
      this.#leave(session.ticket, reason);
      deadlines.get(session)?.();
      deadlines.delete(session);
    });
  }

  /** Seats the login the first time that its session is seen. */
  residentOf(session: Session): Resident | undefined {
    const entered = this.#entered.get(session.ticket);
    if (entered && !entered.isSeated && !session.hasEnded) {
      entered.isSeated = true;
      entered.resident.seat(entered.stay, session);
    }
    return entered?.resident;
  }

  async logIn(session: Session, who: Credentials | string): Promise<Verdict> {
    if (this.#entered.has(session.ticket) || this.#loggingIn.has(session)) return LOGGED_IN;
    this.#loggingIn.add(session);
    return this.#logIn(session, who)
      .catch(this.#fail)
      .finally(() => this.#loggingIn.delete(session));
  }

  async #logIn(session: Session, who: Credentials | string): Promise<Verdict> {
    const { identities, rules } = this.#around;
    const { address, channel, request } = session;
    const identity =
      typeof who === 'string'
        ? ((await identities.identify({ address, exempt: false, request: { token: who } })) ?? BAD_TOKEN)
        : { ...identityOf(who), guest: session.identity?.id === who.id && session.identity.guest };
    if ('status' in identity) return identity;
    const unfit = identities.screen(identity);
    if (unfit) return unfit;
    const player = await this.#choose({ identity, channel, request });
    const refusal =
      identities.screenBan(player) ??
      (await rules.screen(rules.of(channel.id), identity, player)) ??
      (await this.#hold(
        session.ticket,
        player,
        stayOf(identity, session, (...why) => session.close(...why)),
      ));
    if (refusal) return refusal;
    session.letIn(identity);
    this.residentOf(session);
    return undefined;
  }

  #identify(applicant: Applicant): Promise<Verdict> | undefined {
    const { identities } = this.#around;
    if (applicant.identity ?? (applicant.isOpenAdmission || !identities.hasClue(applicant))) return undefined;
    return identities.identify(applicant).then((found) => {
      if (found && 'status' in found) return found;
      applicant.identity = found;
      return undefined;
    }, this.#fail);
  }

  /** It also runs again before entering, since a ticket or a place in a queue may be older than a ban or a rule. */
  #check(applicant: Applicant): Promise<Verdict> | Verdict {
    const { identities } = this.#around;
    const { identity } = applicant;
    const rules = this.#around.rules.of(applicant.channel.id);
    applicant.ruled = true;
    if (applicant.isOpenAdmission && !identity) {
      if (identities.isRequired || rules.length > 0) applicant.restricted = true;
      return undefined;
    }
    const refusal = identities.screen(identity);
    if (refusal ?? (!identity && rules.length === 0)) return refusal;
    return this.#checkPlayer(applicant, rules).catch(this.#fail);
  }

  async #checkPlayer(applicant: Applicant, rules: ReturnType<EntryRules['of']>): Promise<Verdict> {
    const { identity, channel, request } = applicant;
    const passed = this.#passed.get(applicant);
    if (identity && passed === undefined)
      applicant.player ??= await this.#choose({ identity, request, channel: { id: channel.id, host: channel.parent } });
    const banned = this.#around.identities.screenBan(applicant.player);
    const text = JSON.stringify(rules);
    if (banned ?? text === passed) return banned;
    this.#passed.set(applicant, text);
    return this.#around.rules.screen(rules, identity, applicant.player);
  }

  #enter(pass: Pass): Promise<Verdict> | Verdict {
    const { applicant, ticket } = pass;
    const { identity, player } = applicant;
    const checked = this.#check(applicant);
    if (!identity) return checked;
    pass.onEnd((reason) => this.#leave(ticket, reason));
    const stay = stayOf(identity, pass, (...why) => pass.end(...why));
    return Promise.resolve(checked).then((refusal) => refusal ?? this.#hold(ticket, player, stay).catch(this.#fail));
  }

  async #choose(login: Login): Promise<string | undefined> {
    const chooser = this.#around.choosers.get('player');
    const id = chooser ? await chooser(login) : login.identity.id;
    if (id === undefined || playerId.safeParse(id).success) return id;
    throw new RealmgateError('plugin', "A player's id must be text of 1 to 256 characters.");
  }

  async #hold(ticket: string, id: string | undefined, stay: Stay): Promise<Verdict> {
    const { roster, reach, identities } = this.#around;
    if (id === undefined) return stay.hasEnded ? NOT_NOW : undefined;
    const resident = await roster.enter(id, stay, () => reach.takeLease(id, stay));
    const refusal = stay.hasEnded ? NOT_NOW : (identities.screenBan(stay.identity.id) ?? identities.screenBan(id));
    if (refusal) roster.leave(stay, 'dropped');
    else this.#entered.set(ticket, { stay, resident, isSeated: false });
    return refusal;
  }

  #leave(ticket: string, reason: CloseReason): void {
    const stay = this.#entered.get(ticket)?.stay;
    if (!stay) return;
    this.#around.roster.leave(stay, reason);
    // Later, so that other plugins' `onLeave` still find the session's player.
    queueMicrotask(() => this.#entered.delete(ticket));
  }

  readonly #fail = (error: unknown): Refusal => {
    const details = error instanceof RealmgateError ? { cause: messageOf(error) } : { err: error };
    this.#around.complain(details, 'A login failed');
    return NOT_NOW;
  };
}

const stayOf = (identity: Identity, owner: { readonly hasEnded: boolean }, end: Stay['end']): Stay => ({
  identity,
  end,
  get hasEnded() {
    return owner.hasEnded;
  },
});
