import { SlotList } from './slot-list.js';

/** Cell numbers go round at this, so that a key is a small integer. Far cells may then share one, which costs only time. */
const WRAP = 0x7fff;
const NO_CELL = -1;
/** A grid that nobody has asked for so many ticks is dropped. */
const UNUSED_TICKS = 1200;

/** The slots in each square of one size. */
class Grid {
  lastUsed = 0;
  readonly #scale: number;
  readonly #cells = new Map<number, number[]>();
  /** For each slot: the key of its cell, and its place there. */
  readonly #keys: number[] = [];
  readonly #places: number[] = [];

  constructor(cellSize: number) {
    this.#scale = 1 / cellSize;
  }

  /** A slot whose `x` is NaN is in no cell. */
  put(slot: number, x: number, y: number): void {
    const key = Number.isNaN(x) ? NO_CELL : keyOf(Math.floor(x * this.#scale), Math.floor(y * this.#scale));
    while (this.#keys.length <= slot) this.#places[this.#keys.push(NO_CELL) - 1] = 0;
    const oldKey = this.#keys[slot] ?? NO_CELL;
    if (key === oldKey) return;
    const old = this.#cells.get(oldKey);
    const last = old?.pop();
    if (old && last !== undefined && last !== slot) old[(this.#places[last] = this.#places[slot] ?? 0)] = last;
    if (old?.length === 0) this.#cells.delete(oldKey);
    this.#keys[slot] = key;
    if (key === NO_CELL) return;
    const cell = this.#cells.get(key);
    this.#places[slot] = cell ? cell.push(slot) - 1 : 0;
    if (!cell) this.#cells.set(key, [slot]);
  }

  cellsAround(x: number, y: number, radius: number): number[][] {
    const scale = this.#scale;
    const [left, top] = [Math.floor((x - radius) * scale), Math.floor((y - radius) * scale)];
    const [columns, rows] = [Math.floor((x + radius) * scale) - left, Math.floor((y + radius) * scale) - top];
    // Too far out for the arithmetic, or more squares than are in use.
    if (!((columns + 1) * (rows + 1) <= this.#cells.size && Math.abs(left) + Math.abs(top) < 2 ** 52))
      return [...this.#cells.values()];
    const found = [];
    for (let column = 0; column <= columns; column++) {
      for (let row = 0; row <= rows; row++) {
        const cell = this.#cells.get(keyOf(left + column, top + row));
        if (cell) found.push(cell);
      }
    }
    return found;
  }
}

const keyOf = (column: number, row: number) => ((column & WRAP) << 15) | (row & WRAP);

/**
 * Finds the entities around a point. No one size of cell suits both a view and a sword's reach, and games differ in
 * their units, so there is a grid for each scale of radius in use. Only entities that move cost anything.
 */
export class SpatialIndex {
  /** The two coordinates of each slot in turn. They are NaN for a slot with no position. */
  coordinates = new Float64Array(0);
  /** The same as of the last tick. */
  #settled = new Float64Array(0);
  readonly #grids = new Map<number, Grid>();
  readonly #moved = new SlotList();
  #isMoved = new Uint8Array(0);
  #tick = 0;

  /** Makes room for so many slots. */
  grow(slots: number): void {
    const [coordinates, settled, isMoved] = [this.coordinates, this.#settled, this.#isMoved];
    (this.#settled = new Float64Array(2 * slots)).set(settled);
    (this.coordinates = new Float64Array(2 * slots).fill(NaN)).set(coordinates);
    (this.#isMoved = new Uint8Array(slots)).set(isMoved);
  }

  set(slot: number, axis: number, value: number): void {
    this.coordinates[2 * slot + axis] = value;
    if (this.#grids.size === 0 || this.#isMoved[slot]) return;
    this.#isMoved[slot] = 1;
    this.#moved.add(slot);
  }

  /** Gives how far a slot has moved since the last call. */
  settle(slot: number): number {
    const x = this.coordinates[2 * slot] ?? 0;
    const y = this.coordinates[2 * slot + 1] ?? 0;
    const dx = x - (this.#settled[2 * slot] ?? 0);
    const dy = y - (this.#settled[2 * slot + 1] ?? 0);
    this.#settled[2 * slot] = x;
    this.#settled[2 * slot + 1] = y;
    return Math.sqrt(dx * dx + dy * dy);
  }

  /** Lists of slots that hold all those within `radius`, and some more. They are good until something moves. */
  candidates(x: number, y: number, radius: number): number[][] {
    this.#followMoves();
    // A cell is from half of the radius to all of it.
    const scale = Math.min(Math.max(Math.ceil(Math.log2(radius)) - 1, -20), 60);
    const grid = this.#grids.get(scale) ?? this.#addGrid(scale);
    grid.lastUsed = this.#tick;
    return grid.cellsAround(x, y, radius);
  }

  endTick(): void {
    if (this.#grids.size === 0) return;
    this.#followMoves();
    this.#tick++;
    for (const [scale, { lastUsed }] of this.#grids)
      if (this.#tick - lastUsed > UNUSED_TICKS) this.#grids.delete(scale);
  }

  #addGrid(scale: number): Grid {
    const grid = new Grid(2 ** scale);
    for (let slot = 0; slot < this.#isMoved.length; slot++) this.#put(grid, slot);
    this.#grids.set(scale, grid);
    return grid;
  }

  #followMoves(): void {
    const { slots, count } = this.#moved;
    if (count === 0) return;
    for (const grid of this.#grids.values()) for (let next = 0; next < count; next++) this.#put(grid, slots[next] ?? 0);
    for (let next = 0; next < count; next++) this.#isMoved[slots[next] ?? 0] = 0;
    this.#moved.count = 0;
  }

  #put(grid: Grid, slot: number): void {
    grid.put(slot, this.coordinates[2 * slot] ?? NaN, this.coordinates[2 * slot + 1] ?? NaN);
  }
}
