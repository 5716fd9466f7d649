import { inspect } from 'node:util';
import type { Session } from '../game/index.js';
import {
  FIRST_MASK_FIELDS,
  MASK_FIELDS,
  packetError,
  writeVaruint,
  type Track,
  type Writer,
} from '../packets/index.js';
import type { Scope } from '../plugins/index.js';
import { isSameSent, type EntityLayout, type FieldLayout, type SentValue } from './layout.js';
import type { RegisteredType } from './type-registry.js';
import { watchedCopy } from './watched-copy.js';

/** What an entity tells its world. */
export interface EntityListener {
  /** Once for each tick in which something is assigned. */
  changed(state: EntityState): void;
  moved(state: EntityState, axis: number, value: number): void;
  /** Code has been handed bytes of its, which it may change at any time. */
  exposed(state: EntityState): void;
}

/** The fields of one entity that have changed since the last tick, in order. One object serves each entity in turn. */
export class FieldChanges {
  count = 0;
  readonly indexes: number[] = [];
  readonly befores: SentValue[] = [];
}

const accessors = new WeakMap<EntityLayout, PropertyDescriptorMap>();

/** An entity as plugins see it. Its fields are accessors of its own, so that spreading it or making JSON of it works. */
export class EntityObject {
  [field: string]: unknown;
  declare readonly id: number;
  readonly #state: EntityState;

  constructor(state: EntityState) {
    this.#state = state;
    Object.defineProperty(this, 'id', { value: state.id, enumerable: true });
  }

  static stateOf(value: unknown): EntityState | undefined {
    return typeof value === 'object' && value !== null && #state in value ? value.#state : undefined;
  }

  /** All entities of a layout share them, and so have one shape for the engine. */
  static accessorsOf(layout: EntityLayout): PropertyDescriptorMap {
    const known = accessors.get(layout);
    if (known) return known;
    const map: PropertyDescriptorMap = {};
    layout.fields.forEach(({ name, isOpaque }, index) => {
      map[name] = {
        enumerable: true,
        configurable: true,
        get(this: EntityObject) {
          if (isOpaque) this.#state.expose(index);
          return this.#state.values[index];
        },
        set(this: EntityObject, value: unknown) {
          this.#state.assign(index, value);
        },
      };
    });
    accessors.set(layout, map);
    return map;
  }

  [inspect.custom](): object {
    return Object.fromEntries(Object.entries(this));
  }
}

/** One entity: the values that the game has assigned, and those that clients have been sent. */
export class EntityState {
  readonly id: number;
  /** Its place in the world's table. */
  slot = -1;
  readonly type: RegisteredType;
  readonly object: EntityObject;
  layout: EntityLayout;
  values: unknown[];
  owner: Session | undefined;
  /** The owner as of the last tick. */
  sentOwner: Session | undefined;
  isKept = false;
  isDespawned = false;
  /** A change would not do, since its owner or its layout is new. */
  needsWhole = false;
  /** The last tick in which it changed for everyone, and for its owner. */
  changedTick = 0;
  ownerChangedTick = 0;
  /** The last tick in which it was teleported. */
  teleportTick = 0;
  /** Its last moments, if its type rewinds. */
  track: Track | undefined;
  /** Whoever spawned it, who is told of values that do not fit. */
  scope: Scope;
  readonly #listener: EntityListener;
  #sent: SentValue[];
  /** A bit for each field that was assigned since the last tick. Fields that are 32 apart share one. */
  #assigned = 0;
  #exposed = 0;
  #isListed = false;
  #onPartChange?: (() => void)[];

  /** Throws a `packet` error if a value does not fit. */
  constructor(
    id: number,
    type: RegisteredType,
    valueOf: (field: FieldLayout) => unknown,
    scope: Scope,
    listener: EntityListener,
  ) {
    this.id = id;
    this.type = type;
    this.layout = type.layout;
    this.scope = scope;
    this.#listener = listener;
    // Made at their size, since an array that grows keeps room for 16 more.
    this.values = this.layout.fields.map(() => undefined);
    this.#sent = this.layout.fields.map((field, index) => {
      const value = this.#keep(field, index, valueOf(field));
      try {
        return field.toSent(value);
      } catch (error) {
        throw packetError(`${this.layout.name}.${field.name}`, error);
      }
    });
    this.object = Object.defineProperties(new EntityObject(this), EntityObject.accessorsOf(this.layout));
  }

  isIn(listener: EntityListener): boolean {
    return listener === this.#listener;
  }

  /** Its id and its fields as a plain object. Changing that, or any part of it, changes nothing here. */
  copy(): Record<string, unknown> {
    const copy: Record<string, unknown> = { id: this.id };
    this.layout.fields.forEach((field, index) => {
      copy[field.name] = field.hasParts ? watchedCopy(field.type, this.values[index], () => {}) : this.values[index];
    });
    return copy;
  }

  assign(index: number, value: unknown): void {
    const field = this.layout.fields[index];
    if (!field || this.isDespawned) return;
    this.#keep(field, index, value);
    this.markChanged(1 << index);
    if (field.axis >= 0 && typeof value === 'number') this.#listener.moved(this, field.axis, value);
  }

  /** Has the next tick look at these fields. */
  markChanged(fields = this.#exposed): void {
    this.#assigned |= fields;
    if (this.#isListed || this.isDespawned) return;
    this.#isListed = true;
    this.#listener.changed(this);
  }

  expose(index: number): void {
    if (this.#exposed === 0 && !this.isDespawned) this.#listener.exposed(this);
    this.#exposed |= 1 << index;
  }

  /** Takes the assigned values for the ones to send, and notes those that differ. Clients keep a value that does not fit. */
  commit(changes: FieldChanges): void {
    const { fields } = this.layout;
    const assigned = this.#assigned;
    changes.count = this.#assigned = 0;
    this.#isListed = false;
    for (let index = 0; index < fields.length; index++) {
      const field = fields[index];
      if (!field || (assigned & (1 << index)) === 0) continue;
      const before = this.#sent[index];
      try {
        if (isSameSent((this.#sent[index] = field.toSent(this.values[index])), before)) continue;
        changes.indexes[changes.count] = index;
        changes.befores[changes.count++] = before;
      } catch (error) {
        this.#report(field, error);
      }
    }
  }

  /** Writes a mask of the changed fields that come before `end`, and then their values. */
  writeChanges(writer: Writer, { count, indexes, befores }: FieldChanges, end: number): void {
    let mask = 1;
    let first = -1;
    let width = FIRST_MASK_FIELDS + 1;
    let taken = 0;
    for (let index; taken < count && (index = indexes[taken] ?? end) < end; taken++) {
      for (; index >= first + width; first += width, width = MASK_FIELDS, mask = 0) writer.byte(mask | 0x80);
      mask |= 1 << (index - first);
    }
    writer.byte(mask);
    for (let next = 0; next < taken; next++) {
      const index = indexes[next] ?? 0;
      this.layout.fields[index]?.write(writer, this.#sent[index], befores[next]);
    }
  }

  writeWhole(writer: Writer, isForOwner: boolean): void {
    const { number, fields, sharedCount } = this.layout;
    writeVaruint(writer, this.id);
    writeVaruint(writer, number * 2 + (isForOwner ? 1 : 0));
    const count = isForOwner ? fields.length : sharedCount;
    for (let index = 0; index < count; index++) fields[index]?.write(writer, this.#sent[index]);
  }

  /**
   * Follows a new declaration. A field that is gone stays as a plain property, and a new one takes the value of such a
   * property. So a reload that is taken back loses nothing.
   */
  changeLayout(layout: EntityLayout, emptyValues: unknown[]): void {
    const { object } = this;
    this.layout.fields.forEach(({ name }, index) => {
      Object.defineProperty(object, name, { value: this.values[index], writable: true });
    });
    const values = layout.fields.map(({ name }, index) =>
      Object.hasOwn(object, name) ? object[name] : emptyValues[index],
    );
    this.layout = layout;
    this.values = [];
    this.#onPartChange = this.track = undefined;
    this.#sent = layout.fields.map((field, index) => field.toSent(emptyValues[index]));
    Object.defineProperties(object, EntityObject.accessorsOf(layout));
    values.forEach((value, index) => this.assign(index, value));
    this.needsWhole = true;
    this.markChanged();
  }

  #keep(field: FieldLayout, index: number, value: unknown): unknown {
    if (!field.hasParts) return (this.values[index] = value);
    const onChange = ((this.#onPartChange ??= [])[index] ??= () => this.markChanged(1 << index));
    return (this.values[index] = watchedCopy(field.type, value, onChange));
  }

  #report({ name }: FieldLayout, error: unknown): void {
    this.scope.report(packetError(`Entity ${this.id}: ${this.layout.name}.${name}`, error));
  }
}
