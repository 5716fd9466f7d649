import type { Session } from '../game/index.js';
import { Writer } from '../packets/index.js';
import type { EntityListener, EntityState } from './entity-state.js';
import { SpatialIndex } from './spatial-index.js';
import type { RegisteredType } from './type-registry.js';

/** Why a view must look at an entity itself, and cannot just copy its change. */
export const Flag = { despawned: 1, filtered: 2, whole: 4, ownerChange: 8, broadcast: 16 } as const;
const FLAGS_OF_ONE_TICK = Flag.whole | Flag.ownerChange;

/** The numbers that the table has for each slot, side by side so that one fetch from memory brings them all. */
export const Column = { flags: 0, changeAt: 1, changeSize: 2, mark: 3 } as const;
export const COLUMNS = 4;

/** Where some bytes lie in `records`. */
interface Span {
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
  rows = new Int32Array(0);
  tick = 0;
  /** Something has happened since the last tick that a view might show. */
  hasNews = false;
  readonly #byType = new Map<RegisteredType, { states: Set<EntityState>; isFiltered: boolean }>();
  readonly #byOwner = new Map<Session, Set<EntityState>>();
  readonly #wholes = new Map<number, Span>();
  /** How many views list each slot. It is free only when they have all dropped it. */
  readonly #viewers: number[] = [];
  readonly #free: number[] = [];
  readonly #exposed = new Set<EntityState>();
  #changed: EntityState[] = [];
  #committed: EntityState[] = [];
  #lastMark = 0;

  ofType(type: RegisteredType): ReadonlySet<EntityState> {
    return this.#byType.get(type)?.states ?? NONE;
  }

  ownedBy(session: Session): ReadonlySet<EntityState> {
    return this.#byOwner.get(session) ?? NONE;
  }

  add(state: EntityState): void {
    const slot = (state.slot = this.#free.pop() ?? this.#viewers.push(0) - 1);
    if (slot * COLUMNS === this.rows.length) this.#grow(Math.max(16, 2 * slot));
    const group = this.#byType.get(state.type) ?? { states: new Set(), isFiltered: false };
    this.#byType.set(state.type, group);
    group.states.add(state);
    this.states[slot] = state;
    this.byId.set(state.id, state);
    this.rows.fill(0, slot * COLUMNS, (slot + 1) * COLUMNS);
    if (group.isFiltered) this.setFlag(slot, Flag.filtered);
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

  /** A number that no row's `mark` holds yet. */
  newMark(): number {
    if (this.#lastMark < 2 ** 30) return ++this.#lastMark;
    for (let at = Column.mark; at < this.rows.length; at += COLUMNS) this.rows[at] = 0;
    return (this.#lastMark = 1);
  }

  /** Encodes what has changed since the last tick. */
  beginTick(): void {
    this.tick++;
    for (const state of this.#exposed) state.markChanged();
    [this.#committed, this.#changed] = [this.#changed, []];
    for (const state of this.#committed) if (!state.isDespawned) this.#encode(state);
    for (const [type, group] of this.#byType) {
      const isFiltered = type.filters.size > 0;
      if (isFiltered !== group.isFiltered)
        for (const { slot } of group.states) this.setFlag(slot, Flag.filtered, isFiltered);
      // A filter may give another answer at any time.
      this.hasNews ||= group.states.size > 0 && (isFiltered || group.isFiltered);
      group.isFiltered = isFiltered;
    }
    // Views copy four bytes at a time.
    this.records.reserve(3);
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
    for (const { slot, isDespawned } of this.#committed) {
      if (isDespawned) continue;
      this.rows[slot * COLUMNS + Column.changeSize] = 0;
      this.setFlag(slot, FLAGS_OF_ONE_TICK, false);
    }
    this.#committed = [];
    this.records.at = 0;
    this.ownerChanges.clear();
    this.#wholes.clear();
    this.index.endTick();
  }

  #encode(state: EntityState): void {
    const { slot, layout, owner } = state;
    const changes = state.commit();
    const isWhole = state.needsWhole || owner !== state.sentOwner;
    const [first] = changes;
    if (!isWhole && !first) return;
    this.hasNews = true;
    state.needsWhole = false;
    state.sentOwner = owner;
    state.ownerChangedTick = this.tick;
    const isShared = isWhole || (first !== undefined && first.index < layout.sharedCount);
    if (isShared) state.changedTick = this.tick;
    if (isWhole) return this.setFlag(slot, Flag.whole);
    if (this.#viewers[slot] === 0) return;

    const { records, rows } = this;
    if (isShared) {
      const at = (rows[slot * COLUMNS + Column.changeAt] = records.at);
      state.writeChanges(records, changes, layout.sharedCount);
      rows[slot * COLUMNS + Column.changeSize] = records.at - at;
    }
    if (!owner || (changes.at(-1)?.index ?? 0) < layout.sharedCount) return;
    const { at } = records;
    state.writeChanges(records, changes, layout.fields.length);
    this.ownerChanges.set(slot, { at, size: records.at - at });
    this.setFlag(slot, Flag.ownerChange);
  }

  hasFlag(slot: number, flag: number): boolean {
    return ((this.rows[slot * COLUMNS + Column.flags] ?? 0) & flag) !== 0;
  }

  setFlag(slot: number, flags: number, isSet = true): void {
    const old = this.rows[slot * COLUMNS + Column.flags] ?? 0;
    this.rows[slot * COLUMNS + Column.flags] = isSet ? old | flags : old & ~flags;
  }

  #grow(slots: number): void {
    const { rows } = this;
    (this.rows = new Int32Array(slots * COLUMNS)).set(rows);
    this.index.grow(slots);
  }
}
