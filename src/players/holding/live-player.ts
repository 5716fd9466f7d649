import type { Identity } from '../../admission/index.js';
import type { Session } from '../../game/index.js';
import type { Packet } from '../../packets/index.js';
import { RealmgateError, type CloseReason } from '../../wire/index.js';
import type { Calendar } from '../data/calendar.js';
import type { Part, PlayerData } from '../data/player-data.js';
import type { Feature, PlayerEvent } from '../feature.js';
import type { Player } from '../players.js';
import type { AddedFeature, Registry } from '../registry.js';
import { inOrder, type Turns } from './turns.js';

/** What a live player needs from whatever holds it. */
export interface Holder {
  readonly data: PlayerData;
  readonly turns: Turns;
  /** Its last state has been captured, so a later change would be lost. */
  readonly isGone: boolean;
  /** This part may be about to change. */
  touch(part: Part): void;
  save(): Promise<void>;
}

/** A player in this process, and the running of its features' hooks. */
export class LivePlayer implements Player {
  session: Session | undefined;
  readonly #holder: Holder;
  readonly #registry: Registry;
  readonly #calendar: Calendar;
  /** The features whose `load` has run. A reload does not run it again. */
  readonly #loaded = new Set<string>();
  #caughtUp = { revision: -1, day: '' };

  constructor(
    readonly id: string,
    public identity: Identity | undefined,
    holder: Holder,
    { registry, calendar }: { registry: Registry; calendar: Calendar },
  ) {
    this.#holder = holder;
    this.#registry = registry;
    this.#calendar = calendar;
  }

  get<Data extends object>(feature: Feature<Data>): Data;
  get(feature: Feature): object {
    const { data } = this.#present();
    const { name } = feature;
    // Each plugin has its own copy of a declaration, and the one that was added counts.
    const part = data.open(this.#registry.features.get(name)?.feature ?? data.declarationOf(name) ?? feature);
    this.#holder.touch(part);
    return part.data;
  }

  send<In>(packet: Packet<In>, value: In): void {
    this.session?.send(packet, value);
  }

  emit({ name }: PlayerEvent, payload: unknown): void {
    const { turns } = this.#present();
    for (const listener of [...this.#registry.listenersOf(name)]) turns.extend(listener(payload, this));
  }

  async save(): Promise<void> {
    return this.#present().save();
  }

  run<Result>(task: () => Result | Promise<Result>): Promise<Result> {
    const attempt = async () => (this.#present(), task());
    return new Promise((resolve) => {
      this.#holder.turns.add(() => {
        const result = attempt();
        resolve(result);
        return result;
      });
    });
  }

  /** A new day has begun, or the features have changed. */
  get isBehind(): boolean {
    return this.#caughtUp.revision !== this.#registry.features.revision || this.#caughtUp.day !== this.#calendar.today;
  }

  /** Loads the features that it lacks and runs the resets that are due. Fails if a feature cannot be loaded. */
  catchUp(): unknown {
    const { features } = this.#registry;
    const day = this.#calendar.today;
    this.#caughtUp = { revision: features.revision, day };
    const all = features.entries().map(([, added]) => ({ ...added, part: this.#holder.data.open(added.feature) }));
    const fresh = all.filter(({ feature }) => !this.#loaded.has(feature.name));
    const unborn = fresh.filter(({ part }) => part.day === null);
    return inOrder([
      ...unborn.map(({ hooks, part }) => () => {
        part.day = day;
        return hooks.create?.(part.data, this);
      }),
      ...fresh.map(({ feature, hooks, part }) => () => {
        this.#loaded.add(feature.name);
        return hooks.load?.(part.data, this);
      }),
      ...all.map((added) => () => this.#reset(added, added.part, day)),
      ...(this.session ? fresh : []).map((added) => () => this.#call(added, added.hooks.login)),
    ]);
  }

  logIn(session: Session): unknown {
    this.session = session;
    this.identity = session.identity;
    return inOrder([
      ...this.#features().map((added) => () => this.#call(added, added.hooks.login)),
      ...[...this.#registry.logins].map((listener) => () => listener(this)),
    ]);
  }

  logOut(reason: CloseReason): unknown {
    const logouts = this.#features()
      .toReversed()
      .map((added) => () => this.#call(added, (data) => added.hooks.logout?.(data, this, reason)));
    return inOrder([...logouts, () => (this.session = undefined)]);
  }

  #features(): AddedFeature[] {
    return this.#registry.features.entries().flatMap(([name, added]) => (this.#loaded.has(name) ? added : []));
  }

  /** The day moves first and is saved with what the hooks change, so no reset runs twice. */
  #reset(added: AddedFeature, part: Part, today: string): unknown {
    const due = this.#calendar.between(part.day ?? today, today);
    if (due.length > 0) part.day = today;
    return inOrder(due.map((reset) => () => this.#call(added, added.hooks[reset])));
  }

  #call({ feature, scope }: AddedFeature, hook: ((data: object, player: Player) => unknown) | undefined): unknown {
    return hook && scope.guard(() => hook(this.get(feature), this))();
  }

  #present(): Holder {
    if (!this.#holder.isGone) return this.#holder;
    const message = `The player ${JSON.stringify(this.id)} has left this process. Reach them with players.update().`;
    throw new RealmgateError('conflict', message);
  }
}
