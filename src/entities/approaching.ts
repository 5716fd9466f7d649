import type { EntityTable } from './entity-table.js';
import { SlotList } from './slot-list.js';

/** A rank times this, plus a slot, sorts by rank and has the slot in its low 32 bits. */
export const SLOTS = 2 ** 32;
/** Ranks below this are for what a session owns and what is global. */
const FIRST_RANK = 2;
const RANKS = 2 ** 16;
/** How far beyond a view's radius a search looks, as a share of it. */
const MARGIN = 0.25;
/** With more entities than this jumping at once, a new search is less work than a look at each. */
const MOST_JUMPS = 256;

/**
 * The entities just outside one view. Until the view and the entities together have travelled the margin, only these and
 * those that jump can enter, so most ticks need no search of the grid.
 */
export class Approaching {
  readonly #table: EntityTable;
  readonly #near = new SlotList();
  /** Those that left the view in this tick. They still carry its mark. */
  readonly #left = new SlotList();
  /** The centre and `table.travelled` at the last search. */
  #x = NaN;
  #y = NaN;
  #travelled = 0;

  constructor(table: EntityTable) {
    this.#table = table;
  }

  /** Has the next `collect` search afresh. */
  forget(): void {
    this.#x = NaN;
    this.#left.count = 0;
  }

  /** Takes a slot that has just left the view. */
  add(slot: number): void {
    this.#left.add(slot);
  }

  /** Adds each unmarked slot within the radius to `found`, ranked by its distance. */
  collect(x: number, y: number, radius: number, mark: number, found: number[]): void {
    const near = this.#near;
    const { marks, index, jumped, travelled } = this.#table;
    const margin = radius * MARGIN;
    const drift = Math.sqrt((x - this.#x) ** 2 + (y - this.#y) ** 2) + travelled - this.#travelled;
    if (drift <= margin && jumped.count <= MOST_JUMPS)
      this.#keepNear(jumped.slots, jumped.count, radius + margin, mark);
    else {
      this.#x = x;
      this.#y = y;
      this.#travelled = travelled;
      near.count = 0;
      for (const cell of index.candidates(x, y, radius + margin))
        this.#keepNear(cell, cell.length, radius + margin, mark);
    }

    const { coordinates } = index;
    const reach = radius * radius;
    const { slots, count } = near;
    let kept = 0;
    for (let next = 0; next < count; next++) {
      const slot = slots[next] ?? 0;
      if (marks[slot] === mark) continue;
      marks[slot] = mark;
      slots[kept++] = slot;
      const dx = (coordinates[2 * slot] ?? 0) - x;
      const dy = (coordinates[2 * slot + 1] ?? 0) - y;
      const distance = dx * dx + dy * dy;
      if (distance <= reach)
        found.push((FIRST_RANK + Math.floor(Math.sqrt(distance / reach || 0) * RANKS)) * SLOTS + slot);
    }
    near.count = kept;
    for (const left = this.#left; left.count > 0;) near.add(left.slots[--left.count] ?? 0);
  }

  #keepNear(slots: readonly number[], count: number, radius: number, mark: number): void {
    const { marks, index } = this.#table;
    const { coordinates } = index;
    const reach = radius * radius;
    const x = this.#x;
    const y = this.#y;
    for (let next = 0; next < count; next++) {
      const slot = slots[next] ?? 0;
      const dx = (coordinates[2 * slot] ?? 0) - x;
      const dy = (coordinates[2 * slot + 1] ?? 0) - y;
      if (dx * dx + dy * dy <= reach && marks[slot] !== mark) this.#near.add(slot);
    }
  }
}
