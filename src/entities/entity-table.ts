import type { Session } from '../game/index.js';
import { Writer } from '../packets/index.js';
import { FieldChanges, type EntityListener, type EntityState } from './entity-state.js';
import { SlotList } from './slot-list.js';
import { SpatialIndex } from './spatial-index.js';
import type { RegisteredType } from './type-registry.js';

/** Why a view must look at an entity itself, and cannot just copy its change. */
export const Flag = { despawned: 1, filtered: 2, whole: 4, ownerChange: 8, broadcast: 16 } as const;
const FLAGS_OF_ONE_TICK = Flag.whole | Flag.ownerChange;

/** A change of up to so many bytes lies in `changes` itself. */
export const SHORT_BYTES = 8;

/** Where some bytes lie in `records`. */
export interface Span {
  at: number;
  size: number;
}

const NONE: ReadonlySet<never> = new Set();

/**
 * The entities of one channel, each in a numbered slot. What makes a tick fast: each change is encoded once into
 * `records`, and all that a view needs to know of an entity lies in typed arrays.
 */
export class EntityTable implements EntityListener {
  readonly states: (EntityState | undefined)[] = [];
  readonly byId = new Map<number, EntityState>();
  readonly globals = new Set<EntityState>();
  readonly index = new SpatialIndex();
  /** This tick's encoded changes and whole entities. */
  readonly records = new Writer();
  /** This tick's changes for owners, where those differ from what others get. */
  readonly ownerChanges = new Map<number, Span>();
  /** For each slot: its flags, and the size of this tick's change. */
  flags = new Uint8Array(0);
  changeSizes = new Int32Array(0);
  /** Two words for each slot: the change itself if it is short, and else its place in `records`. */
  changes = new Int32Array(0);
  /** Each view in turn writes a number of its own here, for the entities that it has. */
  marks = new Int32Array(0);
  tick = 0;
  /** The sessions that have been given an entity in this tick. */
  readonly newOwners = new Set<Session>();
  /** Something has happened since the last tick that a view might show. */
  hasNews = false;
  /** Some of its types have a filter. */
  isFiltered = false;
  /** The slots that were spawned or have moved more than `jumpDistance` in this tick. */
  readonly jumped = new SlotList();
  jumpDistance = 0;
  /** A longer move in one tick is a teleport, whether the game says so or not. 0 stands for no such length. */
  teleportDistance = 0;
  /** The entities that keep their past and are new or have changed in this tick. */
  readonly rewinding: EntityState[] = [];
  /** The sum over all ticks of the longest move that was no jump. No entity has come further without one. */
  travelled = 0;
  #longestMove = 0;
  readonly #byType = new Map<RegisteredType, { states: Set<EntityState>; isFiltered: boolean }>();
  readonly #byOwner = new Map<Session, Set<EntityState>>();
  /** The owners who get an entity whole in this tick, or a private change. */
  readonly #toldOwners = new Set<Session>();
  readonly #wholes = new Map<number, Span>();
  /** How many views list each slot. It is free only when they have all dropped it. */
  readonly #viewers: number[] = [];
  readonly #free: number[] = [];
  readonly #exposed = new Set<EntityState>();
  #changed: EntityState[] = [];
  /** The slots that have a change in this tick. */
  readonly #encoded = new SlotList();
  readonly #fieldChanges = new FieldChanges();
  #lastMark = 0;

  ofType(type: RegisteredType): ReadonlySet<EntityState> {
    return this.#byType.get(type)?.states ?? NONE;
  }

  ownedBy(session: Session): ReadonlySet<EntityState> {
    return this.#byOwner.get(session) ?? NONE;
  }

  add(state: EntityState): void {
    const slot = (state.slot = this.#free.pop() ?? this.#viewers.push(0) - 1);
    if (slot === this.flags.length) this.#grow(Math.max(16, 2 * slot));
    const group = this.#byType.get(state.type) ?? { states: new Set(), isFiltered: false };
    this.#byType.set(state.type, group);
    group.states.add(state);
    this.states[slot] = state;
    this.byId.set(state.id, state);
    this.flags[slot] = group.isFiltered ? Flag.filtered : 0;
    this.place(state);
  }

  /** Reads an entity's position afresh, or that it has none. */
  place(state: EntityState): void {
    const { slot, layout, values } = state;
    this.hasNews = true;
    if (layout.position) this.globals.delete(state);
    else this.globals.add(state);
    for (const axis of [0, 1]) {
      const value = values[layout.fields.findIndex((field) => field.axis === axis)];
      this.index.set(slot, axis, !layout.position ? NaN : Number.isFinite(value) ? Number(value) : 0);
    }
    this.index.settle(slot);
    this.jumped.add(slot);
    if (layout.rewinds) this.rewinding.push(state);
  }

  remove(state: EntityState): void {
    const { slot } = state;
    this.setOwner(state, undefined);
    state.isDespawned = this.hasNews = true;
    this.byId.delete(state.id);
    this.#byType.get(state.type)?.states.delete(state);
    this.globals.delete(state);
    this.#exposed.delete(state);
    this.index.set(slot, 0, NaN);
    this.setFlag(slot, Flag.despawned);
    this.countViewer(slot, 0);
  }

  setOwner(state: EntityState, owner: Session | undefined): void {
    const old = state.owner;
    if (owner === old) return;
    const others = old && this.#byOwner.get(old);
    if (old && others?.delete(state) && others.size === 0) this.#byOwner.delete(old);
    if (owner) this.#byOwner.set(owner, (this.#byOwner.get(owner) ?? new Set<EntityState>()).add(state));
    if (owner) this.newOwners.add(owner);
    state.owner = owner;
    state.markChanged();
  }

  countViewer(slot: number, change: 1 | 0 | -1): void {
    const viewers = (this.#viewers[slot] = (this.#viewers[slot] ?? 0) + change);
    if (viewers > 0 || !this.states[slot]?.isDespawned) return;
    this.states[slot] = undefined;
    this.#free.push(slot);
  }

  changed(state: EntityState): void {
    this.#changed.push(state);
  }

  moved({ slot }: EntityState, axis: number, value: number): void {
    if (!Number.isFinite(value)) return;
    this.index.set(slot, axis, value);
    this.hasNews = true;
  }

  exposed(state: EntityState): void {
    this.#exposed.add(state);
  }

  /** A number that is in no slot of `marks` yet. */
  newMark(): number {
    if (this.#lastMark < 2 ** 30) return ++this.#lastMark;
    this.marks.fill(0);
    return (this.#lastMark = 1);
  }

  /** Encodes what has changed since the last tick. */
  beginTick(): void {
    this.tick++;
    for (const state of this.#exposed) state.markChanged();
    const changed = this.#changed;
    this.#changed = [];
    for (const state of changed) if (!state.isDespawned) this.#encode(state);
    this.travelled += this.#longestMove;
    this.#longestMove = 0;
    this.isFiltered = false;
    for (const [type, group] of this.#byType) {
      const isFiltered = type.filters.size > 0;
      this.isFiltered ||= isFiltered && group.states.size > 0;
      if (isFiltered !== group.isFiltered)
        for (const { slot } of group.states) this.setFlag(slot, Flag.filtered, isFiltered);
      // A filter may give another answer at any time.
      this.hasNews ||= group.states.size > 0 && (isFiltered || group.isFiltered);
      group.isFiltered = isFiltered;
    }
    // Views copy four bytes at a time.
    this.records.reserve(3);
  }

  /** Whether this tick holds nothing that a session gets, or is denied, because of who it is. */
  isSameForAll(session: Session): boolean {
    return !this.isFiltered && !this.newOwners.has(session) && !this.#toldOwners.has(session);
  }

  /** An entity as anyone but its owner gets it, encoded once in a tick. */
  wholeOf(state: EntityState): Span {
    let record = this.#wholes.get(state.slot);
    if (record) return record;
    const { at } = this.records;
    state.writeWhole(this.records, false);
    this.#wholes.set(state.slot, (record = { at, size: this.records.at - at }));
    this.records.reserve(3);
    return record;
  }

  endTick(): void {
    for (const encoded = this.#encoded; encoded.count > 0;) {
      const slot = encoded.slots[--encoded.count] ?? 0;
      this.changeSizes[slot] = 0;
      this.setFlag(slot, FLAGS_OF_ONE_TICK, false);
    }
    this.records.at = this.jumped.count = 0;
    // Clearing allocates, even if there is nothing to clear, and a process may have thousands of tables.
    if (this.rewinding.length > 0) this.rewinding.length = 0;
    if (this.ownerChanges.size > 0) this.ownerChanges.clear();
    if (this.newOwners.size > 0) this.newOwners.clear();
    if (this.#toldOwners.size > 0) this.#toldOwners.clear();
    if (this.#wholes.size > 0) this.#wholes.clear();
    this.index.endTick();
  }

  #encode(state: EntityState): void {
    const { slot, layout, owner } = state;
    const distance = this.index.settle(slot);
    if (distance > this.jumpDistance) this.jumped.add(slot);
    else if (distance > this.#longestMove) this.#longestMove = distance;
    if (distance > this.teleportDistance && this.teleportDistance > 0) state.teleportTick = this.tick;
    const changes = this.#fieldChanges;
    state.commit(changes);
    const isWhole = state.needsWhole || state.teleportTick === this.tick || owner !== state.sentOwner;
    if (!isWhole && changes.count === 0) return;
    this.hasNews = true;
    this.#encoded.add(slot);
    if (layout.rewinds) this.rewinding.push(state);
    state.needsWhole = false;
    state.sentOwner = owner;
    state.ownerChangedTick = this.tick;
    const isShared = isWhole || (changes.indexes[0] ?? 0) < layout.sharedCount;
    if (isShared) state.changedTick = this.tick;
    if (isWhole && owner) this.#toldOwners.add(owner);
    if (isWhole) return this.setFlag(slot, Flag.whole);
    if (this.#viewers[slot] === 0) return;

    const { records } = this;
    if (isShared) {
      const { at } = records;
      state.writeChanges(records, changes, layout.sharedCount);
      const size = (this.changeSizes[slot] = records.reserve(SHORT_BYTES) - at);
      const isShort = size <= SHORT_BYTES;
      this.changes[2 * slot] = isShort ? records.view.getInt32(at, true) : at;
      this.changes[2 * slot + 1] = records.view.getInt32(at + 4, true);
      records.at = isShort ? at : at + size;
    }
    if (!owner || (changes.indexes[changes.count - 1] ?? 0) < layout.sharedCount) return;
    this.#toldOwners.add(owner);
    const { at } = records;
    state.writeChanges(records, changes, layout.fields.length);
    this.ownerChanges.set(slot, { at, size: records.at - at });
    this.setFlag(slot, Flag.ownerChange);
  }

  hasFlag(slot: number, flag: number): boolean {
    return ((this.flags[slot] ?? 0) & flag) !== 0;
  }

  setFlag(slot: number, flags: number, isSet = true): void {
    const old = this.flags[slot] ?? 0;
    this.flags[slot] = isSet ? old | flags : old & ~flags;
  }

  #grow(slots: number): void {
    const { flags } = this;
    (this.flags = new Uint8Array(slots)).set(flags);
    // These hold nothing between ticks.
    this.changeSizes = new Int32Array(slots);
    this.changes = new Int32Array(2 * slots);
    this.marks = new Int32Array(slots);
    this.index.grow(slots);
  }
}
