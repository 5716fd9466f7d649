import type { Channel, Session } from '../game/index.js';
import type { Entity, EntityType, Input, Packet, SpawnValues } from '../packets/index.js';
import { defineService } from '../plugins/index.js';

/** An entity, or any object with the fields of a position, such as `{ x, y }`. */
export type Place = Entity | Readonly<Record<string, unknown>>;

/** The options of `spawn`. */
export interface SpawnOptions {
  /** It gets the private fields, and always sees the entity. */
  owner?: Session;
  /** The entity stays when its owner's session ends. */
  keep?: boolean;
}

/** What a session sees besides what it owns and what is global. With no `around`, distance does not count. */
export type ViewOptions = { around: Place; radius: number } | { around?: undefined; radius?: undefined };

/** The entities as one session's client was drawing them. */
export interface Past {
  /** A copy of an entity, with the place, the angles and the other smooth numbers that the client drew. */
  get<E extends Entity>(entity: E): Readonly<E>;
  /** The entities in the session's view that it drew within `radius` of a place. They are the real ones, and no copies. */
  near<T extends EntityType>(place: Place, radius: number, type: T): Entity<T>[];
}

/** The entities of one channel. What changes here reaches the clients at the end of the tick. */
export interface ChannelEntities {
  /** Makes an entity. It throws if a value does not fit its field. */
  spawn<T extends EntityType>(type: T, values: NoInfer<SpawnValues<T>>, options?: SpawnOptions): Entity<T>;
  /** Removes an entity. Its fields can still be read, and writes to them are ignored. */
  despawn(entity: Entity): void;
  /** Whether it is in this channel and has not been despawned. */
  has(entity: Entity): boolean;
  get<T extends EntityType>(type: T, id: number): Entity<T> | undefined;
  all<T extends EntityType>(type: T): Entity<T>[];
  /** Those within `radius` of a place, in no order. An entity is near itself. */
  near<T extends EntityType>(place: Place, radius: number, type: T): Entity<T>[];
  near(place: Place, radius: number): Entity[];
  /** Assigns these fields, and has clients draw the entity there at once, with no slide. */
  teleport<E extends Entity>(entity: E, to: NoInfer<Partial<Omit<E, 'id'>>>): void;
  /** What a session was drawing when it sent its latest packet or call. Take it before a handler's first `await`. */
  rewind(session: Session): Past;

  ownerOf(entity: Entity): Session | undefined;
  /** The entities of a type that a session owns, such as its hero. */
  ownedBy<T extends EntityType>(session: Session, type: T): Entity<T>[];
  /** Gives an entity to a session, or to nobody. */
  setOwner(entity: Entity, owner: Session | undefined): void;

  /** A session sees nothing until it has a view. The view follows `around` as that moves. */
  setView(session: Session, view?: ViewOptions): void;
  /** Takes a session's view away, so that it sees nothing. */
  clearView(session: Session): void;
  /** What a session's client has been sent, as of the last tick. */
  seenBy<T extends EntityType>(session: Session, type: T): Entity<T>[];
  /** Sends a packet, at the end of the tick, to the sessions that see an entity. */
  broadcast<In>(packet: Packet<In>, value: NoInfer<In>, audience: { seeing: Entity; except?: Session }): void;
}

/** Things in a channel whose fields reach the clients by themselves. They outlast a plugin's reload. */
export interface Entities {
  /** The entities of one channel. It throws if the channel does not write DarkRift frames. */
  of(channel: Channel): ChannelEntities;
  /**
   * Hides each entity of a type from a session unless the filter gives `true`. It runs at each tick for each entity in
   * range of each session but its owner, so keep it quick. It goes when its plugin unloads.
   */
  visible<T extends EntityType>(type: T, filter: (entity: Entity<T>, session: Session) => boolean): () => void;
  /** Lets each session steer the entity of the input's type that it owns, until this plugin unloads. */
  accept(input: Input): () => void;
  /** Makes types known before they are used. The types in a plugin's own files are known already. */
  declare(...types: EntityType[]): void;
}

export const Entities = defineService<Entities>('realmgate.entities');
