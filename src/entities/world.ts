import type { Channel, Session } from '../game/index.js';
import {
  borrowWriter,
  describeValue,
  FrameFlag,
  isRecord,
  returnWriter,
  Track,
  type EntityType,
  type InputSteps,
} from '../packets/index.js';
import type { Scope } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import type { Place, SpawnOptions, ViewOptions } from './entities.js';
import { EntityObject, EntityState } from './entity-state.js';
import { EntityTable, Flag } from './entity-table.js';
import type { EntityLayout, FieldLayout } from './layout.js';
import { SeenPast } from './past.js';
import { Steering } from './steering.js';
import { emptyValuesOf, type RegisteredType } from './type-registry.js';
import { View } from './view.js';

/** A packet that waits for the end of the tick, for those who then see an entity. */
interface Broadcast {
  order: number;
  frame: Uint8Array;
  except: Session | undefined;
}

const invalid = (message: string) => new RealmgateError('invalid', message);

/** The entities and the views of one channel, and the end of its tick. */
export class World {
  readonly table = new EntityTable();
  readonly #channel: Channel;
  readonly #views = new Map<Session, View>();
  /** Those whose clients have sent steps. */
  readonly #steeringViews = new Set<View>();
  readonly #rewindMs: number;
  #frameFlags = 0;
  readonly #began = performance.now();
  #broadcasts: Map<EntityState, Broadcast[]> | undefined;
  #broadcastCount = 0;
  /** The names of the coordinates of a place that is no entity. */
  #plane: readonly [string, string] | undefined;
  #lastId = 0;
  #time = 0;
  #isSending = false;

  constructor(channel: Channel, rewindMs: number) {
    const { id, framings } = channel;
    if (framings.out !== 'darkrift')
      throw invalid(`Entities travel in DarkRift frames, and channel "${id}" writes ${framings.out}.`);
    this.#channel = channel;
    this.#rewindMs = rewindMs;
  }

  spawn(
    scope: Scope,
    declared: EntityType,
    type: RegisteredType,
    values: unknown,
    options: SpawnOptions,
  ): EntityObject {
    this.#checkIdle('spawn');
    if (!isRecord(values)) throw invalid(`A ${declared.name} is spawned from an object, not ${describeValue(values)}.`);
    const { owner, keep = false } = options;
    if (owner) this.#checkSession(owner);
    // In a reload, this declaration and the one in force may differ. `EntityState.changeLayout` evens that out.
    const isDeclared = (name: string) => Object.hasOwn(declared.fields, name) || Object.hasOwn(declared.private, name);
    const valueOf = (field: FieldLayout) => (isDeclared(field.name) ? values[field.name] : field.emptyValue());
    const state = new EntityState(this.#lastId + 1, type, valueOf, scope, this.table);
    const { object } = state;
    for (const name in values) if (!Object.hasOwn(object, name) && isDeclared(name)) object[name] = values[name];

    this.#lastId++;
    this.#plane ??= type.layout.position;
    this.table.add(state);
    state.isKept = keep;
    if (owner) this.setOwner(state, owner);
    return object;
  }

  despawn(state: EntityState): void {
    this.#checkIdle('despawn');
    if (!state.isDespawned) this.table.remove(state);
  }

  setOwner(state: EntityState, owner: Session | undefined): void {
    this.#checkIdle('give away');
    if (owner) this.#checkSession(owner);
    if (state.isDespawned) return;
    this.table.setOwner(state, owner);
    // It may have left while a handler was waiting.
    if (owner?.hasEnded) this.forget(owner);
  }

  teleport(state: EntityState, values: unknown): void {
    this.#checkIdle('teleport');
    if (!isRecord(values)) throw invalid(`An entity is teleported to an object, not ${describeValue(values)}.`);
    // Only its fields, so that the place may be another entity, or a row with more in it.
    const names = EntityObject.stateOf(values)
      ? (state.layout.position ?? [])
      : state.layout.fields.map(({ name }) => name);
    for (const name of names) if (values[name] !== undefined) state.object[name] = values[name];
    state.teleportTick = this.table.tick + 1;
    state.markChanged();
  }

  /** Keeps a client's steps until they are due. Those for an entity that it no longer owns were on their way. */
  steer(
    session: Session,
    type: RegisteredType,
    steps: InputSteps<unknown>,
    stepMs: number,
    step: (entity: object) => void,
  ): void {
    const state = this.table.byId.get(steps.entity);
    const view = this.#views.get(session);
    if (!view || state?.owner !== session || state.type !== type) return;
    const steering = view.steerings.get(state) ?? new Steering();
    view.steerings.set(state, steering);
    this.#steeringViews.add(view);
    steering.add(steps, stepMs, step, performance.now());
  }

  /** What a session was drawing when it sent its latest packet, as far back as the limit lets it claim. */
  rewind(session: Session): SeenPast {
    this.#checkSession(session);
    const now = performance.now() - this.#began;
    return new SeenPast(this.#views.get(session), Math.max(session.drawnTime ?? now, now - this.#rewindMs));
  }

  nearInPast(past: SeenPast, place: Place, radius: number, type: RegisteredType): EntityState[] {
    const state = EntityObject.stateOf(place);
    const centre = this.#positionOf(state ? past.copyOf(this.stateOf(place)) : place, state?.type ?? type);
    return past.near(centre, checkedRadius(radius), type);
  }

  /** The state of an entity that was spawned here. */
  stateOf(entity: unknown): EntityState {
    const state = EntityObject.stateOf(entity);
    if (!state) throw invalid(`Expected an entity, not ${describeValue(entity)}.`);
    if (state.isIn(this.table)) return state;
    throw invalid(`${state.layout.name} ${state.id} is not an entity of channel "${this.#channel.id}".`);
  }

  near(place: Place, radius: number, type: RegisteredType | undefined): EntityObject[] {
    const [x, y] = this.#positionOf(place, type);
    const reach = checkedRadius(radius) ** 2;
    const { index, states } = this.table;
    const { coordinates } = index;
    const found = [];
    for (const cell of index.candidates(x, y, radius)) {
      for (const slot of cell) {
        if (((coordinates[2 * slot] ?? 0) - x) ** 2 + ((coordinates[2 * slot + 1] ?? 0) - y) ** 2 > reach) continue;
        const state = states[slot];
        if (state && (!type || state.type === type)) found.push(state.object);
      }
    }
    return found;
  }

  setView(session: Session, options: ViewOptions): void {
    this.#checkSession(session);
    // A radius whose `around` is undefined by mistake must not show the whole channel.
    const centre = 'around' in options || 'radius' in options ? this.#follow(options.around) : undefined;
    const radius = centre ? checkedRadius(options.radius) : 0;
    if (session.hasEnded) return;
    // Any value is right. This one keeps a few fast entities from making every view search at every tick.
    if (radius < Infinity) this.table.jumpDistance ||= radius / 16;
    this.table.teleportDistance = Math.max(this.table.teleportDistance, radius / 2);
    const view = this.#views.get(session) ?? new View(session, this.table);
    this.#views.set(session, Object.assign(view, { centre, radius, isBlind: false, isStale: true }));
  }

  clearView(session: Session): void {
    const view = this.#views.get(session);
    if (view) view.isBlind = view.isStale = true;
  }

  seenBy(session: Session): EntityState[] {
    return this.#views.get(session)?.states() ?? [];
  }

  broadcast(frame: Uint8Array, seeing: EntityState, except: Session | undefined): void {
    this.#broadcasts ??= new Map();
    const waiting = this.#broadcasts.get(seeing) ?? [];
    waiting.push({ order: this.#broadcastCount++, frame, except });
    this.#broadcasts.set(seeing, waiting);
  }

  /** Drops the view and the entities of a session that has ended. */
  forget(session: Session): void {
    const view = this.#views.get(session);
    view?.release();
    if (view) this.#steeringViews.delete(view);
    this.#views.delete(session);
    for (const state of [...this.table.ownedBy(session)]) {
      if (state.isKept) this.table.setOwner(state, undefined);
      else this.table.remove(state);
    }
  }

  changeLayout(type: RegisteredType, layout: EntityLayout): void {
    const states = this.table.ofType(type);
    const emptyValues = states.size > 0 ? emptyValuesOf(layout) : [];
    if (this.#plane === type.layout.position) this.#plane = layout.position;
    for (const state of states) {
      state.changeLayout(layout, emptyValues);
      this.table.place(state);
    }
  }

  /** Takes the clients' steps that are due. */
  startTick(now: number, elapsed: number): void {
    for (const { steerings, session } of this.#steeringViews) {
      for (const [state, steering] of steerings) {
        if (state.owner === session) steering.advance(state.object, now, elapsed);
        else steerings.delete(state);
        this.table.hasNews ||= steering.taken !== steering.told;
      }
    }
  }

  /**
   * Encodes each change once, lets each view pick its bytes, and writes once to each session. The tick's time is its
   * start, by which plugins have moved things, however long they took.
   */
  endTick(startedAt: number): void {
    this.#channel.batch(() => this.#sendTick(startedAt));
  }

  #sendTick(startedAt: number): void {
    const { table } = this;
    const lastTime = this.#time;
    const time = (this.#time = Math.max(Math.round(startedAt - this.#began), lastTime));
    const broadcasts = this.#broadcasts;
    this.#broadcasts = undefined;
    table.beginTick();
    for (const state of table.rewinding) this.#keepPast(state, time, lastTime);
    // Shared with every other channel, so that a small room keeps no slab of its own.
    const out = borrowWriter();
    const tick = { time, lastTime, flags: this.#frameFlags, out, shared: undefined };
    const flagged = broadcasts ? [...broadcasts.keys()].filter((state) => table.states[state.slot] === state) : [];
    for (const { slot } of flagged) table.setFlag(slot, Flag.broadcast);
    const { hasNews } = table;
    table.hasNews = false;
    this.#isSending = true;
    try {
      this.#views.forEach((view, session) => {
        if (session.hasEnded) return;
        // A client hears of an entity that is despawned while it still has it, and of a new one once it has it.
        if (broadcasts) this.#sendBroadcasts(view, broadcasts, true);
        view.update(tick, hasNews);
        if (broadcasts) this.#sendBroadcasts(view, broadcasts, false);
      });
    } finally {
      this.#isSending = false;
      returnWriter(out);
      for (const { slot } of flagged) table.setFlag(slot, Flag.broadcast, false);
      table.endTick();
    }
  }

  #keepPast(state: EntityState, time: number, lastTime: number): void {
    this.#frameFlags = FrameFlag.rewinds;
    if (!state.track) return void (state.track = new Track(state.layout.smoothFields, time, state.object));
    state.track.add(time, lastTime, state.object, state.teleportTick === this.table.tick);
    state.track.forgetBefore(time - this.#rewindMs);
  }

  #sendBroadcasts(view: View, broadcasts: Map<EntityState, Broadcast[]>, ofDespawned: boolean): void {
    const { session, slots } = view;
    const due: Broadcast[] = [];
    for (const slot of slots) {
      if (!this.table.hasFlag(slot, Flag.broadcast)) continue;
      const state = this.table.states[slot];
      if (state?.isDespawned === ofDespawned && view.allows(state)) due.push(...(broadcasts.get(state) ?? []));
    }
    for (const { frame, except } of due.sort((a, b) => a.order - b.order)) if (session !== except) session.post(frame);
  }

  /** A place whose coordinates stop being numbers, or an entity that is despawned, stays where it last was. */
  #follow(place: Place = {}): () => readonly [number, number] {
    let last = this.#positionOf(place);
    return () => {
      const position = this.#readPosition(place);
      return position ? (last = position) : last;
    };
  }

  #readPosition(place: Place, type?: RegisteredType): [number, number] | undefined {
    const state = EntityObject.stateOf(place);
    if (state?.isIn(this.table) && !state.isDespawned) {
      const { coordinates } = this.table.index;
      return positionIfFinite(coordinates[2 * state.slot], coordinates[2 * state.slot + 1]);
    }
    const [first, second] = state?.layout.position ?? type?.layout.position ?? this.#plane ?? planeOf(place);
    return positionIfFinite(Reflect.get(place, first), Reflect.get(place, second));
  }

  #positionOf(place: Place, type?: RegisteredType): [number, number] {
    const position = isRecord(place) ? this.#readPosition(place, type) : undefined;
    if (position) return position;
    const names = (type?.layout.position ?? this.#plane ?? ['x', 'y']).join(' and ');
    throw invalid(`A place is an entity that is not global, or an object with the numbers ${names}.`);
  }

  #checkSession(session: Session): void {
    if (isRecord(session) && session.channel === this.#channel) return;
    throw invalid(
      `Expected a session of channel "${this.#channel.id}", and not its id, its player or another channel's.`,
    );
  }

  #checkIdle(verb: string): void {
    if (this.#isSending) throw invalid(`A filter cannot ${verb} an entity.`);
  }
}

/** Before any entity has told which plane the game uses. */
const planeOf = (place: object): [string, string] => ['x', 'y' in place ? 'y' : 'z'];

const positionIfFinite = (x: unknown, y: unknown): [number, number] | undefined =>
  typeof x === 'number' && typeof y === 'number' && Number.isFinite(x + y) ? [x, y] : undefined;

function checkedRadius(radius: unknown): number {
  if (typeof radius === 'number' && radius >= 0) return radius;
  throw invalid(`A radius is a number from 0, not ${describeValue(radius)}.`);
}
