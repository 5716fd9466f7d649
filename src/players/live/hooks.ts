import type { Session } from '../../game/index.js';
import type { CloseReason } from '../../wire/index.js';
import type { Calendar } from '../data/calendar.js';
import type { PlayerData } from '../data/player-data.js';
import type { FeatureHooks } from '../players.js';
import type { AddedFeature, Registry } from '../registry.js';
import type { LivePlayer } from './live-player.js';

/** What each hook gave, for `inOrder` to wait for. */
type Steps = Generator<unknown, void>;

/** Which of the features' hooks run for one player, and in what order. Only `load` can fail. */
export class Hooks {
  readonly #player: LivePlayer;
  readonly #registry: Registry;
  readonly #calendar: Calendar;
  /** The features whose `load` has run. A reload does not run it again. */
  #loaded: string[] = [];
  #revision = -1;
  #day = '';

  constructor(player: LivePlayer, registry: Registry, calendar: Calendar) {
    this.#player = player;
    this.#registry = registry;
    this.#calendar = calendar;
  }

  /** The features have changed since `load`. */
  get isLoadDue(): boolean {
    return this.#revision !== this.#registry.features.revision;
  }

  /** A day has begun since `reset`. */
  get isResetDue(): boolean {
    return this.#day !== this.#calendar.today;
  }

  /** Upgrades the data, and runs `create` and `load` for the features that are new here. */
  *load(data: PlayerData): Steps {
    const { features } = this.#registry;
    this.#revision = features.revision;
    const fresh = features
      .entries()
      .map(([name, added]) => ({ name, added, part: data.open(added.feature) }))
      .filter(({ name }) => !this.#loaded.includes(name));
    for (const { added, part } of fresh) {
      if (part.day !== null) continue;
      part.day = this.#calendar.today;
      yield added.scope.track(added.hooks.create?.(part.data, this.#player));
    }
    for (const { added, part } of fresh) yield added.scope.track(added.hooks.load?.(part.data, this.#player));
    this.#loaded = this.#loaded.concat(fresh.map(({ name }) => name));
    // A feature that a reload has brought to an online player has missed the login.
    if (!this.#player.session) return;
    yield* this.reset(data);
    for (const { added } of fresh) yield this.#call(added, 'login');
  }

  /** The day moves first and is saved with what the hooks change, so no reset runs twice. */
  *reset(data: PlayerData): Steps {
    const today = (this.#day = this.#calendar.today);
    for (const added of this.#features()) {
      const part = data.parts.get(added.feature.name);
      const due = this.#calendar.between(part?.day ?? today, today);
      if (part && due.length > 0) part.day = today;
      for (const reset of due) yield this.#call(added, reset);
    }
  }

  *logIn(session: Session): Steps {
    this.#player.session = session;
    this.#player.identity = session.identity;
    for (const added of this.#features()) yield this.#call(added, 'login');
    for (const listener of [...this.#registry.logins]) yield listener(this.#player);
  }

  *logOut(reason: CloseReason): Steps {
    const player = this.#player;
    for (const { feature, hooks, scope } of this.#features().reverse())
      yield scope.guard(() => hooks.logout?.(player.get(feature), player, reason))();
    player.session = undefined;
  }

  #features(): AddedFeature[] {
    return this.#registry.features.entries().flatMap(([name, added]) => (this.#loaded.includes(name) ? added : []));
  }

  #call({ feature, hooks, scope }: AddedFeature, name: Exclude<keyof FeatureHooks<object>, 'logout'>): unknown {
    return hooks[name] && scope.guard(() => hooks[name]?.(this.#player.get(feature), this.#player))();
  }
}
