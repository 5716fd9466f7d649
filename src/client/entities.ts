import { EntityDecoder, requireEntityType, requireInput, typeText } from '../packets/index.js';
import type {
  EntityCopy,
  EntityType,
  Input,
  LeaveReason,
  ResolveType,
  SeenEntity,
  SentType,
} from '../packets/index.js';
import { RealmgateError } from '../wire/index.js';
import { callSafely } from './handlers.js';
import { Motion } from './motion.js';

/** What a game does when its copy of an entity appears, changes or goes. */
export interface EntityHandlers<Copy> {
  enter?: (entity: Copy) => unknown;
  change?: (entity: Copy) => unknown;
  /** The server disagrees with what this client predicted for an entity that it steers. */
  correct?: (entity: Copy) => unknown;
  /** `hidden`: it has left the view. `closed`: the session has ended. `incompatible`: its declaration has changed. */
  leave?: (entity: Copy, reason: LeaveReason) => unknown;
}

/** The entities that the server lets this client see. Each copy is one object, which changes in place. */
export interface ClientEntities {
  /** `enter` also runs at once for those that are here already. The returned function removes the handlers. */
  on<T extends EntityType>(type: T, handlers: EntityHandlers<EntityCopy<T>>): () => void;
  all<T extends EntityType>(type: T): EntityCopy<T>[];
  /** Those that this client owns. */
  mine<T extends EntityType>(type: T): EntityCopy<T>[];
  get<T extends EntityType>(type: T, id: number): EntityCopy<T> | undefined;
  /** An entity as it should be drawn now: smoothly and a little in the past, or predicted if this client steers it. */
  drawn<Copy extends { readonly id: number }>(entity: Copy): Copy;
  /** Steers this client's entity of the input's type, or the one that is given. Call it at each frame, before `drawn`. */
  input<In>(input: Input<In>, value: NoInfer<In>, entity?: { readonly id: number }): void;
}

interface EntityDeps {
  report: (error: Error) => void;
  /** Sends an input's frame. */
  send: (frame: Uint8Array) => void;
}

type Handlers = EntityHandlers<never>;

/** Why a declaration cannot read what the server sends. The server may have more fields, in any order. */
function mismatchOf(declared: EntityType, sent: SentType): string | undefined {
  if (declared.name !== sent.name || declared.type !== sent.type) return `its type ${sent.type} is ${sent.name}`;
  for (const [isPrivate, fields] of [declared.fields, declared.private].entries()) {
    for (const [name, { type }] of Object.entries(fields)) {
      const index = sent.fields.findIndex((field) => field.name === name);
      const theirs = sent.fields[index]?.typeText;
      if (theirs === undefined && type.kind === 'optional') continue;
      if (theirs === undefined) return `it has no field "${name}"`;
      if (theirs !== typeText(type)) return `its field "${name}" has the type ${theirs}`;
      if (!isPrivate && index >= sent.sharedCount) return `its field "${name}" is private`;
    }
  }
  return undefined;
}

/** Keeps a client's copies, and tells the game's handlers. The handlers outlast any session. */
export class EntityCopies implements ClientEntities {
  /** By the type's number. A list of handlers is replaced and never changed, so one may add or remove others. */
  readonly #declared = new Map<number, { type: EntityType; handlers: readonly Handlers[] }>();
  readonly #seenTypes = new WeakSet<EntityType>();
  readonly #reported = new WeakSet<SentType>();
  readonly #deps: EntityDeps;
  #decoder: EntityDecoder;
  motion: Motion;

  constructor(deps: EntityDeps) {
    this.#deps = deps;
    this.motion = new Motion(deps.send);
    this.#decoder = new EntityDecoder(this.#resolve);
  }

  on<T extends EntityType>(type: T, handlers: EntityHandlers<EntityCopy<T>>): () => void;
  on(type: EntityType, given: EntityHandlers<never>): () => void {
    const declared = this.#declare(type);
    const handlers = {
      enter: given.enter?.bind(given),
      change: given.change?.bind(given),
      correct: given.correct?.bind(given),
      leave: given.leave?.bind(given),
    };
    declared.handlers = [...declared.handlers, handlers];
    if (handlers.enter) for (const values of this.all(type)) callSafely(handlers.enter, [values]);
    return () => void (declared.handlers = declared.handlers.filter((other) => other !== handlers));
  }

  all<T extends EntityType>(type: T): EntityCopy<T>[];
  all(type: EntityType): object[] {
    return this.#select(type, false);
  }

  mine<T extends EntityType>(type: T): EntityCopy<T>[];
  mine(type: EntityType): object[] {
    return this.#select(type, true);
  }

  get<T extends EntityType>(type: T, id: number): EntityCopy<T> | undefined;
  get(type: EntityType, id: number): object | undefined {
    this.#declare(type);
    const entity = this.#decoder.byId.get(id);
    return entity?.type.type === type.type ? entity.values : undefined;
  }

  drawn<Copy extends { readonly id: number }>(entity: Copy): Copy;
  drawn(copy: { readonly id: number }): object {
    const entity = this.#decoder.byId.get(copy.id);
    const declared = entity && this.#declared.get(entity.type.type);
    // One that has left stays where it last was.
    return declared && entity.values === copy ? this.motion.draw(entity, entity.values, declared.type) : copy;
  }

  input<In>(input: Input<In>, value: NoInfer<In>, entity?: { readonly id: number }): void;
  input(input: Input<unknown>, value: unknown, copy?: { readonly id: number }): void {
    requireInput(input);
    this.#declare(input.entity);
    const isSteered = ({ isOwn, type }: SeenEntity) => isOwn && type.type === input.entity.type;
    const entity = copy ? this.#decoder.byId.get(copy.id) : this.#decoder.entities.find(isSteered);
    if (entity?.values && isSteered(entity)) this.motion.steer(entity, entity.values, input, value);
  }

  /** Applies a whole frame before any handler runs, so that handlers see one moment. */
  receive(frame: Uint8Array): void {
    const update = this.#decoder.apply(frame);
    if (!update) return;
    const corrected = this.motion.follow(update);
    // Taken now, since `on` tells handlers that are added meanwhile by itself.
    const handlers = new Map(Array.from(this.#declared, ([number, declared]) => [number, declared.handlers]));
    const tell = (event: keyof Handlers, { type, values }: SeenEntity, ...rest: [] | [object, LeaveReason]) => {
      for (const { [event]: handler } of handlers.get(type.type) ?? [])
        if (handler) callSafely(handler, rest.length > 0 ? rest : [values]);
    };
    for (const { entity, values, reason } of update.left) tell('leave', entity, values, reason);
    for (const entity of update.entered) tell('enter', entity);
    for (const entity of update.changed) tell('change', entity);
    for (const entity of corrected) tell('correct', entity);
  }

  /** The session has ended. */
  clear(): void {
    const { entities } = this.#decoder;
    this.motion.stop();
    this.motion = new Motion(this.#deps.send);
    this.#decoder = new EntityDecoder(this.#resolve);
    for (const { type, values } of entities)
      for (const { leave } of this.#declared.get(type.type)?.handlers ?? [])
        if (values && leave) callSafely(leave, [values, 'closed']);
  }

  #select(type: EntityType, onlyOwn: boolean): object[] {
    this.#declare(type);
    const selected = [];
    for (const { type: sent, values, isOwn } of this.#decoder.entities)
      if (values && sent.type === type.type && (isOwn || !onlyOwn)) selected.push(values);
    return selected;
  }

  #declare(type: EntityType): { handlers: readonly Handlers[] } {
    const known = this.#seenTypes.has(type) ? undefined : (requireEntityType(type), this.#declared.get(type.type));
    if (known && JSON.stringify(known.type.description) !== JSON.stringify(type.description))
      throw new RealmgateError(
        'packet',
        `This client has another declaration of type ${type.type}, ${known.type.name}.`,
      );
    this.#seenTypes.add(type);
    let declared = this.#declared.get(type.type);
    if (declared) return declared;
    this.#declared.set(type.type, (declared = { type, handlers: [] }));
    this.#decoder.resolveAgain();
    return declared;
  }

  readonly #resolve: ResolveType = (sent) => {
    const types = Array.from(this.#declared.values(), ({ type }) => type);
    const declared = this.#declared.get(sent.type)?.type ?? types.find(({ name }) => name === sent.name);
    if (!declared) return undefined;
    const mismatch = mismatchOf(declared, sent);
    if (mismatch === undefined) {
      const fields = new Map(Object.entries({ ...declared.fields, ...declared.private }));
      return (name) => fields.get(name);
    }
    const message = `The server declares ${declared.name} differently: ${mismatch}. This client sees none of them.`;
    // Not in the middle of a frame, whose reader a handler could disturb.
    if (!this.#reported.has(sent)) queueMicrotask(() => this.#deps.report(new RealmgateError('packet', message)));
    this.#reported.add(sent);
    return undefined;
  };
}
