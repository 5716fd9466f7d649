import { z } from 'zod';
import { Game, type Channel, type Session } from '../game/index.js';
import { isRecord, requireInput, requirePacket, type EntityType, type Input, type Packet } from '../packets/index.js';
import { Operations, Ticks, type Module, type Scope, type Settings } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import { Entities, type ChannelEntities, type Place, type SpawnOptions, type ViewOptions } from './entities.js';
import { EntityObject, type EntityState } from './entity-state.js';
import { handleOperations } from './operations.js';
import { TypeRegistry, type Filter, type RegisteredType } from './type-registry.js';
import { World } from './world.js';

export const entityLimits = { rewind_ms: z.int().min(0).max(10_000).default(500) };

type TypeOf = (type: EntityType) => RegisteredType;

const objectsOf = (states: Iterable<EntityState>, type: RegisteredType) => {
  const objects = [];
  for (const state of states) if (state.type === type) objects.push(state.object);
  return objects;
};

/** A channel's entities as one plugin sees them. The types of their fields exist only for the checker. */
function channelEntities(world: World, channel: Channel, scope: Scope, typeOf: TypeOf): ChannelEntities;
function channelEntities(
  world: World,
  channel: Channel,
  scope: Scope,
  typeOf: TypeOf,
): Record<keyof ChannelEntities, unknown> {
  const { table } = world;
  return {
    spawn: (type: EntityType, values: unknown, options: SpawnOptions = {}) =>
      world.spawn(scope, type, typeOf(type), values, options),
    despawn: (entity: unknown) => world.despawn(world.stateOf(entity)),
    has(entity: unknown) {
      const state = EntityObject.stateOf(entity);
      return state !== undefined && table.byId.get(state.id) === state;
    },
    get(type: EntityType, id: number) {
      const state = table.byId.get(id);
      return typeOf(type) === state?.type ? state.object : undefined;
    },
    all: (type: EntityType) => Array.from(table.ofType(typeOf(type)), ({ object }) => object),
    near: (place: Place, radius: number, type?: EntityType) => world.near(place, radius, type && typeOf(type)),
    teleport: (entity: unknown, to: unknown) => world.teleport(world.stateOf(entity), to),
    rewind(session: Session) {
      const past = world.rewind(session);
      return {
        get: (entity: unknown) => past.copyOf(world.stateOf(entity)),
        near: (place: Place, radius: number, type: EntityType) =>
          world.nearInPast(past, place, radius, typeOf(type)).map(({ object }) => object),
      };
    },
    ownerOf: (entity: unknown) => world.stateOf(entity).owner,
    ownedBy: (session: Session, type: EntityType) => objectsOf(table.ownedBy(session), typeOf(type)),
    setOwner: (entity: unknown, owner?: Session) => world.setOwner(world.stateOf(entity), owner),
    setView: (session: Session, view: ViewOptions = {}) => world.setView(session, view),
    clearView: (session: Session) => world.clearView(session),
    seenBy: (session: Session, type: EntityType) => objectsOf(world.seenBy(session), typeOf(type)),
    broadcast(packet: Packet<unknown>, value: unknown, audience?: { seeing: unknown; except?: Session }) {
      requirePacket(packet);
      world.broadcast(channel.encode(packet, value), world.stateOf(audience?.seeing), audience?.except);
    },
  };
}

/** A filter that fails hides the entity. It runs too often to be timed, as other callbacks are. */
const guardFilter =
  (scope: Scope, filter: (entity: never, session: Session) => unknown): Filter =>
  (entity, session) => {
    try {
      const answer: unknown = Reflect.apply(filter, undefined, [entity, session]);
      if (!(answer instanceof Promise)) return Boolean(answer);
      answer.catch(() => undefined);
      throw new RealmgateError('plugin', 'A filter of entities must not be async.');
    } catch (error) {
      scope.report(error);
      return false;
    }
  };

/** A float on the wire can be NaN, which would stay in whatever a step added it to. */
const isFiniteThroughout = (value: unknown): boolean =>
  isRecord(value)
    ? [...(value instanceof Map ? value.values() : Object.values(value))].every(isFiniteThroughout)
    : typeof value !== 'number' || Number.isFinite(value);

export const entitiesModule =
  (limits: Settings<typeof entityLimits>): Module =>
  ({ provide, use }) => {
    const worlds = new Map<Channel, World>();
    const types = new TypeRegistry((type, layout) => worlds.forEach((world) => world.changeLayout(type, layout)));
    /** A game with no entities pays for no tick and no hook. */
    let isInUse = false;

    function worldOf(channel: Channel): World {
      const known = worlds.get(channel);
      if (known) return known;
      const game = use(Game);
      if (typeof channel !== 'object' || !('sessions' in channel))
        throw new RealmgateError('invalid', 'Expected a channel, such as session.channel or game.channels.get(id).');
      const world = new World(channel, limits.rewind_ms);
      worlds.set(channel, world);
      if (isInUse) return world;
      isInUse = true;
      // Later, so that plugins' own `onLeave` can still read the session's entities, or give them to another.
      game.onLeave((session) => queueMicrotask(() => worlds.get(session.channel)?.forget(session)));
      let startedAt = 0;
      use(Ticks).atStart((elapsed, now) => {
        startedAt = now;
        for (const one of worlds.values()) one.startTick(now, elapsed);
      });
      use(Ticks).atEnd(() => {
        for (const [owner, one] of worlds) {
          if (game.channels.get(owner.id) === owner) one.endTick(startedAt);
          else worlds.delete(owner);
        }
      });
      return world;
    }

    function service(scope: Scope): Entities {
      const declared = new WeakMap<EntityType, RegisteredType>();
      const ofChannel = new WeakMap<Channel, ChannelEntities>();
      const typeOf: TypeOf = (type) => {
        let registered = declared.get(type);
        if (!registered) {
          registered = types.declare(scope, type);
          declared.set(type, registered);
        }
        return registered;
      };
      return {
        of(channel) {
          const found = ofChannel.get(channel) ?? channelEntities(worldOf(channel), channel, scope, typeOf);
          ofChannel.set(channel, found);
          return found;
        },
        visible: (type, filter) => scope.keep(typeOf(type).filters, guardFilter(scope, filter)),
        accept(input: Input) {
          requireInput(input);
          const type = typeOf(input.entity);
          return scope.register(() =>
            use(Game).on(input, (steps, session) => {
              if (!isFiniteThroughout(steps.value)) return;
              const step = scope.guard((entity: object) => input.step(entity, steps.value));
              worlds.get(session.channel)?.steer(session, type, steps, input.stepMs, step);
            }),
          );
        },
        declare: (...all) => all.forEach(typeOf),
      };
    }

    function tableOf(id: string) {
      const channel = use(Game).channels.get(id);
      if (!channel) throw new RealmgateError('not_found', `There is no running channel "${id}".`);
      return worlds.get(channel)?.table;
    }

    return { awake: () => provide(Entities, service), init: () => handleOperations(use(Operations), tableOf) };
  };
