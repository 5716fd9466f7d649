import type { Logger } from 'pino';
import type { Identity, Pass } from '../../admission/index.js';
import type { Session } from '../../game/index.js';
import type { Packet } from '../../packets/index.js';
import { withTimeout, type ThrottledLog } from '../../plugins/index.js';
import { RealmgateError, type CloseReason } from '../../wire/index.js';
import type { Calendar } from '../data/calendar.js';
import type { PlayerData } from '../data/player-data.js';
import type { Feature, PlayerEvent } from '../feature.js';
import type { FeatureHooks, Player } from '../players.js';
import type { AddedFeature, Registry } from '../registry.js';
import type { PlayerLease } from '../saving/lease.js';
import { REPLACED, Saver } from '../saving/saver.js';
import type { PlayersLimits } from '../settings.js';
import type { PlayerHold } from '../transactions/player-hold.js';
import type { ChangeNotifier } from './change-notifier.js';
import { inOrder, Turns } from './turns.js';

/** One client's use of a player. It keeps the player loaded, from before it has a session until that has ended. */
export interface Login {
  readonly identity: Identity;
  /** A login during a join has only its pass so far. One by `players.login` has its session. */
  readonly client: Pass | Session;
}

export interface LoadedPlayerDeps {
  readonly registry: Registry;
  readonly calendar: Calendar;
  readonly changes: ChangeNotifier;
  readonly limits: PlayersLimits;
  readonly log: Logger;
  readonly logError: ThrottledLog;
}

/** Yields what each hook returned, so that `inOrder` can wait for those that are async. */
type HookCalls = Generator<unknown, void>;

function closeClient({ client }: Login, reason: CloseReason, message: string): void {
  if ('close' in client) client.close(reason, message);
  else client.end(reason, message);
}

function hookTookTooLong(): never {
  throw new RealmgateError('unavailable', 'A create or load hook ran past limits.turn_seconds.');
}

/** A player in this process's memory. Its life reads from top to bottom: load, log in, play, log out and unload. */
export class LoadedPlayer implements Player {
  readonly id: string;
  identity: Identity | undefined;
  session: Session | undefined;
  readonly turns: Turns;
  readonly saver: Saver;
  /** The login that has the session, and any that are about to replace it. */
  readonly logins = new Set<Login>();
  /** Its last state has been captured, so a later change would be lost. */
  isUnloading = false;
  /** The transaction that has the player just now. */
  hold?: PlayerHold;
  readonly #deps: LoadedPlayerDeps;
  #activeLogin?: Login;
  /** The features whose `load` hook has run. A reload does not run it again. */
  #loadedFeatures: string[] = [];
  /** The revision of the registry's features at the last load, and the day of the last check for resets. */
  #revision = -1;
  #day = '';

  constructor(id: string, identity: Identity, lease: PlayerLease, deps: LoadedPlayerDeps) {
    this.id = id;
    this.identity = identity;
    this.turns = new Turns(deps.limits.turn_seconds, () =>
      deps.logError({ player: id }, 'A handler ran past limits.turn_seconds, so the next one starts'),
    );
    this.saver = new Saver(lease, this, deps);
    this.#deps = deps;
  }

  get data(): PlayerData {
    return this.saver.data;
  }

  get isOnline(): boolean {
    return this.#activeLogin !== undefined;
  }

  /** Runs the `create` and `load` hooks that are due. If one fails, their changes are dropped and `giveUp` is called. */
  load(giveUp: () => void): Promise<void> {
    return this.turns.run(async () => {
      if (!this.#isLoadDue) return;
      // This save is the state that a failure goes back to.
      this.saver.saveInBackground();
      try {
        const pending = inOrder(this.#loadHooks());
        if (pending) await withTimeout(this.#deps.limits.turn_seconds * 1000, pending, hookTookTooLong);
      } catch (error) {
        this.saver.rollBack();
        giveUp();
        throw error;
      }
    });
  }

  *#loadHooks(): HookCalls {
    const { registry, calendar } = this.#deps;
    this.#revision = registry.features.revision;
    const fresh = registry.features
      .entries()
      .map(([name, added]) => ({ name, added, open: this.data.open(added.feature) }))
      .filter(({ name }) => !this.#loadedFeatures.includes(name));
    for (const { added, open } of fresh) {
      if (open.day !== null) continue;
      open.day = calendar.today;
      yield added.scope.track(added.hooks.create?.(open.data, this));
    }
    for (const { added, open } of fresh) yield added.scope.track(added.hooks.load?.(open.data, this));
    this.#loadedFeatures = this.#loadedFeatures.concat(fresh.map(({ name }) => name));
    // A feature that a reload has brought to an online player has missed the login.
    if (!this.session) return;
    yield* this.#resetHooks();
    for (const { added } of fresh) yield this.#callHook(added, 'login');
  }

  /** Gives the player a login's session, and ends the session before it. */
  startLogin(login: Login, session: Session): void {
    if (this.#activeLogin) closeClient(this.#activeLogin, ...REPLACED);
    this.#activeLogin = login;
    this.queueDueHooks();
    this.turns.add(() => inOrder(this.#loginHooks(session)));
  }

  /** Queues the hooks that a reload or a new day has made due. */
  queueDueHooks(): void {
    if (!this.isOnline) return;
    const isLoadDue = this.#isLoadDue;
    const isNewDay = this.#day !== this.#deps.calendar.today;
    if (isLoadDue) {
      this.load(() => this.disconnect('unavailable', 'Your data could not be loaded.')).catch((err: unknown) =>
        this.#deps.logError({ player: this.id, err }, 'A feature could not be loaded for an online player'),
      );
    }
    if (isLoadDue || isNewDay) this.turns.add(() => inOrder(this.#resetHooks()));
  }

  /** A feature's day moves before its hooks run, and is saved with what they change, so no reset runs twice. */
  *#resetHooks(): HookCalls {
    const { calendar } = this.#deps;
    const today = (this.#day = calendar.today);
    for (const added of this.#features()) {
      const open = this.data.opened.get(added.feature.name);
      const due = calendar.between(open?.day ?? today, today);
      if (open && due.length > 0) open.day = today;
      for (const reset of due) yield this.#callHook(added, reset);
    }
  }

  *#loginHooks(session: Session): HookCalls {
    this.session = session;
    this.identity = session.identity;
    for (const added of this.#features()) yield this.#callHook(added, 'login');
    for (const listener of [...this.#deps.registry.loginListeners]) yield listener(this);
  }

  /** Runs a handler, which must not throw, in its turn. It gives a promise unless the handler has finished by now. */
  handle(task: () => unknown): unknown {
    if (this.turns.waiting >= this.#deps.limits.waiting_turns)
      return this.disconnect('limit', 'You sent faster than this server can answer.');
    this.queueDueHooks();
    if (!this.isOnline) return undefined;
    const outcome: { hasRun?: true; result?: unknown; give?: (result: unknown) => void } = {};
    this.turns.add(() => {
      // The last save would not wait for it, and so could store half of its change.
      if (!this.turns.hasStoppedWaiting) outcome.result = task();
      outcome.hasRun = true;
      outcome.give?.(outcome.result);
      return outcome.result;
    });
    return outcome.hasRun ? outcome.result : new Promise((resolve) => (outcome.give = resolve));
  }

  get<Data extends object>(feature: Feature<Data>): Data;
  get(feature: Feature): object {
    this.#checkLoaded();
    const { data } = this;
    const { name } = feature;
    // Each plugin has its own copy of a declaration, and the one that was added counts.
    const declared = this.#deps.registry.features.get(name)?.feature ?? data.opened.get(name)?.feature ?? feature;
    const open = data.open(declared);
    this.#deps.changes.checkSoon(this, open);
    return open.data;
  }

  send<In>(packet: Packet<In>, value: In): void {
    this.session?.send(packet, value);
  }

  emit({ name }: PlayerEvent, payload: unknown): void {
    this.#checkLoaded();
    for (const listener of [...this.#deps.registry.listenersOf(name)]) this.turns.extend(() => listener(payload, this));
  }

  run<Result>(task: () => Result | Promise<Result>): Promise<Result> {
    return this.turns.run(() => {
      this.#checkLoaded();
      return task();
    });
  }

  async save(): Promise<void> {
    this.#checkLoaded();
    const { turns } = this;
    if (!turns.isHeld) return this.#saveNow();
    // A save now would be written over a transaction's commit.
    const saved = new Promise<void>((resolve, reject) =>
      turns.afterHold((error) => (error ? reject(error) : resolve(this.#saveNow()))),
    );
    // That transaction may be waiting for the very handler that asks for this save.
    if ((Turns.current?.turns ?? turns) !== turns) queueMicrotask(() => this.hold?.giveWay());
    return saved;
  }

  async #saveNow(): Promise<void> {
    const saved = this.saver.save();
    this.reportChangesSoon();
    return saved;
  }

  reportChangesSoon(): void {
    for (const open of this.data.opened.values())
      if (open.hasUnreportedChange) this.#deps.changes.checkSoon(this, open);
  }

  /** Closes the client of every login, each of which then comes to `endLogin`. */
  disconnect(reason: CloseReason, message: string): void {
    for (const login of [...this.logins]) closeClient(login, reason, message);
  }

  /** Says whether the login was one of this player's. */
  endLogin(login: Login, reason: CloseReason): boolean {
    const wasListed = this.logins.delete(login);
    if (this.#activeLogin !== login) return wasListed;
    this.#activeLogin = undefined;
    this.turns.add(() => inOrder(this.#logoutHooks(reason)));
    return wasListed;
  }

  *#logoutHooks(reason: CloseReason): HookCalls {
    for (const { feature, hooks, scope } of this.#features().reverse())
      yield scope.guard(() => hooks.logout?.(this.get(feature), this, reason))();
    this.session = undefined;
  }

  /** Closes the player to changes once its handlers have run, unless a login has come meanwhile. Says whether it did. */
  beginUnload(): Promise<boolean> {
    return new Promise((resolve) => this.turns.add(() => void resolve((this.isUnloading ||= this.logins.size === 0))));
  }

  get #isLoadDue(): boolean {
    return this.#revision !== this.#deps.registry.features.revision;
  }

  #features(): AddedFeature[] {
    const { features } = this.#deps.registry;
    return features.entries().flatMap(([name, added]) => (this.#loadedFeatures.includes(name) ? added : []));
  }

  #callHook({ feature, hooks, scope }: AddedFeature, name: Exclude<keyof FeatureHooks<object>, 'logout'>): unknown {
    return hooks[name] && scope.guard(() => hooks[name]?.(this.get(feature), this))();
  }

  #checkLoaded(): void {
    if (!this.isUnloading) return;
    const message = `The player ${JSON.stringify(this.id)} has left this process. Reach them with players.update().`;
    throw new RealmgateError('conflict', message);
  }
}
