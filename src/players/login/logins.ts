import type { Applicant, Identity, LoginSteps, Pass, StepResult } from '../../admission/index.js';
import type { Game, Session } from '../../game/index.js';
import type { Context, ThrottledLog } from '../../plugins/index.js';
import { messageOf, RealmgateError, refuse, type CloseReason, type Refusal } from '../../wire/index.js';
import { playerId } from '../data/document.js';
import type { ChannelRules } from '../guards/channel-rules.js';
import type { LoadedPlayer, Login } from '../loaded/loaded-player.js';
import type { LoadedPlayers } from '../loaded/loaded-players.js';
import type { Credentials, LoginRequest } from '../players.js';
import type { Registry } from '../registry.js';
import type { Identities } from './identities.js';
import { BAD_TOKEN } from './jwt.js';

const NOT_NOW = refuse('unavailable', 'You cannot be logged in just now. Try again shortly.');
const LOGGED_IN = refuse('request', 'This session is logged in already.');

const isRefusal = (value: unknown): value is Refusal =>
  typeof value === 'object' && value !== null && 'status' in value && value.status === 0;

interface LoginDeps {
  identities: Identities;
  channelRules: ChannelRules;
  registry: Registry;
  loaded: LoadedPlayers;
  logError: ThrottledLog;
}

/**
 * The steps from a client to a player, in order: identify, authorize, load, start and end. Only `load` disturbs the
 * player's old session, so every check comes before it.
 */
export class Logins {
  readonly #deps: LoginDeps;
  /** The logins whose player is loaded, by the ticket that a pass and its session share. */
  readonly #byTicket = new Map<string, { login: Login; player: LoadedPlayer; hasStarted: boolean }>();
  /** The rules that each applicant was last tested on, as JSON. */
  readonly #testedRules = new WeakMap<Applicant, string>();
  readonly #loggingIn = new WeakSet<Session>();

  constructor(deps: LoginDeps) {
    this.#deps = deps;
  }

  /** The steps that admission runs during a join. */
  readonly steps: LoginSteps = {
    identify: (applicant) => this.#refuseOnError(this.#identify(applicant)),
    authorize: (applicant) => this.#refuseOnError(this.#authorize(applicant)),
    prepare: (pass) => this.#refuseOnError(this.#prepareTransfer(pass)),
    load: (pass) => this.#refuseOnError(this.#load(pass)),
  };

  /** Starts and ends each login with its session, and ends a restricted session that does not log in in time. */
  followSessions(game: Game, after: Context['after'], loginSeconds: number): void {
    const deadlines = new Map<Session, () => void>();
    game.onJoin((session) => {
      this.start(session);
      if (!session.isRestricted) return;
      const giveUp = () => session.isRestricted && session.close('kicked', 'You did not log in in time.');
      deadlines.set(session, after(loginSeconds * 1000, giveUp));
    });
    game.onLeave((session, reason) => {
      this.#end(session.ticket, reason);
      deadlines.get(session)?.();
      deadlines.delete(session);
    });
  }

  /** Step 1 fills in `applicant.identity`. */
  #identify(applicant: Applicant): StepResult {
    const { identities } = this.#deps;
    if (applicant.identity ?? (applicant.isOpenAdmission || !identities.mayIdentify(applicant))) return undefined;
    return identities.identify(applicant).then((found) => {
      if (found && 'status' in found) return found;
      applicant.identity = found;
      return undefined;
    });
  }

  /** Step 2 fills in `applicant.player`, and applies bans and rules. */
  #authorize(applicant: Applicant): StepResult {
    const { identity, request, channel } = applicant;
    if (!identity || applicant.player !== undefined) return this.#checkBansAndRules(applicant);
    return (
      this.#deps.identities.check(identity) ??
      this.#choosePlayer({ identity, request, channel: { id: channel.id, host: channel.parent } }).then((player) => {
        if (typeof player === 'object') return player;
        applicant.player = player;
        return this.#checkBansAndRules(applicant);
      })
    );
  }

  async #choosePlayer(request: LoginRequest): Promise<string | Refusal | undefined> {
    const choose = this.#deps.registry.choosers.get('player');
    if (!choose) return request.identity.id;
    const id = await choose(request);
    if (id === undefined || isRefusal(id) || playerId.safeParse(id).success) return id;
    throw new RealmgateError('plugin', "A player's id must be text of 1 to 256 characters.");
  }

  #checkBansAndRules(applicant: Applicant): StepResult {
    const { identities, channelRules } = this.#deps;
    const { identity, player, channel } = applicant;
    const rules = channelRules.of(channel.id);
    applicant.ruled = true;
    if (applicant.isOpenAdmission && !identity) {
      if (identities.isRequired || rules.length > 0) applicant.restricted = true;
      return undefined;
    }
    const refusal = identities.check(identity, player);
    if (refusal ?? rules.length === 0) return refusal;
    const text = JSON.stringify(rules);
    if (this.#testedRules.get(applicant) === text) return undefined;
    this.#testedRules.set(applicant, text);
    return channelRules.check(rules, identity, player);
  }

  /**
   * A transfer does what it can of step 3 while the old session goes on. A player who is online here stays loaded, and
   * one who is offline is loaded now. One whom another process holds is only tested, since taking them ends that session.
   */
  #prepareTransfer(pass: Pass): StepResult {
    const { loaded } = this.#deps;
    const { identity, player: id, from } = pass.applicant;
    if (!identity || id === undefined) return undefined;
    pass.onEnd((reason) => this.#end(pass.ticket, reason));
    const login = { identity, client: pass };
    const online = loaded.keepOnline(id, login, from);
    if (online) return this.#register(login, id, online);
    return loaded.load(id, login, 'unless held').then((player) => this.#register(login, id, player));
  }

  /** Step 3 loads the player. It checks again first, since a ticket or a place in a queue may be older than a ban. */
  #load(pass: Pass): StepResult {
    const { applicant, ticket } = pass;
    const { identity, player: id } = applicant;
    // A transfer has been promised its seat, so rules no longer count.
    const checked = pass.isTransfer ? this.#deps.identities.check(identity, id) : this.#checkBansAndRules(applicant);
    if (!identity || this.#byTicket.has(ticket)) return checked;
    // The pass may end before it has a session.
    if (!pass.isTransfer) pass.onEnd((reason) => this.#end(ticket, reason));
    return Promise.resolve(checked).then((refusal) => refusal ?? this.#loadPlayer({ identity, client: pass }, id));
  }

  async #loadPlayer(login: Login, id: string | undefined): Promise<Refusal | undefined> {
    return this.#register(login, id, id === undefined ? undefined : await this.#deps.loaded.load(id, login));
  }

  /** Lists the login under its ticket, unless its client has left or has been banned while the player loaded. */
  #register(login: Login, id: string | undefined, player: LoadedPlayer | undefined): Refusal | undefined {
    const { identities, loaded } = this.#deps;
    const { ticket, hasEnded } = login.client;
    const refusal = hasEnded ? NOT_NOW : identities.check(login.identity, id);
    // A transferred client's second attempt can overlap a first that ran out of time.
    if (player && (refusal ?? this.#byTicket.has(ticket))) loaded.endLogin(player, login, 'dropped');
    else if (player) this.#byTicket.set(ticket, { login, player, hasStarted: false });
    return refusal;
  }

  /**
   * Step 4 gives the player its session, once, and returns the player. Whoever needs a session's player calls this,
   * because another plugin's `onJoin` may run before the one above.
   */
  start(session: Session): LoadedPlayer | undefined {
    const listed = this.#byTicket.get(session.ticket);
    if (listed && !listed.hasStarted && !session.hasEnded) {
      listed.hasStarted = true;
      listed.player.startLogin(listed.login, session);
    }
    return listed?.player;
  }

  /** Step 5 comes when the session ends, or the pass if it never had one. */
  #end(ticket: string, reason: CloseReason): void {
    const listed = this.#byTicket.get(ticket);
    if (!listed) return;
    this.#deps.loaded.endLogin(listed.player, listed.login, reason);
    // It stays listed a moment longer, so that other plugins' `onLeave` still find the session's player.
    queueMicrotask(() => this.#byTicket.delete(ticket));
  }

  /** `players.login`: steps 1 to 4 for a client that has its session already. */
  async logInSession(session: Session, who: Credentials | string): Promise<Refusal | undefined> {
    if (this.#byTicket.has(session.ticket) || this.#loggingIn.has(session)) return LOGGED_IN;
    this.#loggingIn.add(session);
    const refusal = await this.#refuseOnError(this.#runStepsFor(session, who));
    this.#loggingIn.delete(session);
    return refusal;
  }

  async #runStepsFor(session: Session, who: Credentials | string): Promise<Refusal | undefined> {
    const { identities, channelRules } = this.#deps;
    const { channel, request } = session;
    const identity = await this.#identifySession(session, who);
    if ('status' in identity) return identity;
    const unfit = identities.check(identity);
    if (unfit) return unfit;
    const id = await this.#choosePlayer({ identity, channel, request });
    if (typeof id === 'object') return id;
    const refusal =
      identities.check(identity, id) ??
      (await channelRules.check(channelRules.of(channel.id), identity, id)) ??
      (await this.#loadPlayer({ identity, client: session }, id));
    if (refusal) return refusal;
    session.letIn(identity);
    this.start(session);
    return undefined;
  }

  async #identifySession({ address, identity }: Session, who: Credentials | string): Promise<Identity | Refusal> {
    const { identities } = this.#deps;
    if (typeof who === 'string')
      return (await identities.identify({ address, exempt: false, request: { token: who } })) ?? BAD_TOKEN;
    // A session that joined with no player keeps what it has proved.
    const isSame = identity?.id === who.id && (!who.account || who.account.login === identity.account?.login);
    return identity && isSame ? { ...identity, claims: who.claims ?? {} } : identities.identityOf(who);
  }

  #refuseOnError(result: StepResult): StepResult {
    if (!(result instanceof Promise)) return result;
    return result.catch((error: unknown) => {
      const details = error instanceof RealmgateError ? { cause: messageOf(error) } : { err: error };
      this.#deps.logError(details, 'A login failed');
      return NOT_NOW;
    });
  }
}
