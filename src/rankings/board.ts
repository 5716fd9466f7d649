import { setImmediate } from 'node:timers/promises';
import { compareIds, SortedList } from '../store/index.js';
import type { Ranking, Score } from './rankings.js';
import { ScoreSlots } from './score-slots.js';
import { sortInSteps } from './sort-in-steps.js';

export interface ScoreEntry {
  score: number;
  /** Rises with each score that a board takes, and so decides ties. */
  sequence: number;
}

/** So many slots are gone through between two turns of the event loop. */
const SLOTS_A_STEP = 50_000;

/** The scores of one ranking in one season, in memory. */
export class Board {
  readonly order: Ranking['order'];
  lastSequence = 0;
  readonly #slots = new ScoreSlots();
  readonly #byId = new SortedList<number>((a, b) => compareIds(this.#slots.id(a), this.#slots.id(b)));
  readonly #byRank = new SortedList<number>((a, b) => this.#keyOf(a) - this.#keyOf(b) || this.#breakTie(a, b));

  constructor(order: Ranking['order']) {
    this.order = order;
  }

  /** Takes entries in the order of their ids. Sorting them once costs far less than finding each one's place. */
  static async load(order: Ranking['order'], pages: AsyncIterable<[id: string, entry: ScoreEntry][]>): Promise<Board> {
    const board = new Board(order);
    for await (const page of pages)
      for (const [id, entry] of page) board.#byId.append(board.#fill(board.#slots.take(id), entry));
    const keys = new Float64Array(board.size);
    await inSteps(board.size, (slot) => (keys[slot] = board.#keyOf(slot)));
    const ranked = await sortInSteps(keys, (a, b) => board.#breakTie(a, b));
    await inSteps(board.size, (index) => board.#byRank.append(ranked[index] ?? 0));
    return board;
  }

  get size(): number {
    return this.#byId.size;
  }

  get(id: string): ScoreEntry | undefined {
    const slot = this.#slotOf(id);
    return slot === undefined ? undefined : { score: this.#slots.score(slot), sequence: this.#slots.sequence(slot) };
  }

  /** Replaces an id's entry, or with none, removes it. */
  put(id: string, entry: ScoreEntry | undefined): void {
    const old = this.#slotOf(id);
    if (old !== undefined) this.#byRank.delete(old);
    if (entry) {
      const slot = this.#fill(old ?? this.#slots.take(id), entry);
      this.#byRank.add(slot);
      if (old === undefined) this.#byId.add(slot);
    } else if (old !== undefined) {
      this.#byId.delete(old);
      this.#slots.free(old);
    }
  }

  top(count: number, offset: number): Score[] {
    const scores: Score[] = [];
    for (const slot of this.#byRank.from(offset)) {
      if (scores.length === count) break;
      scores.push({ id: this.#slots.id(slot), score: this.#slots.score(slot), rank: offset + scores.length + 1 });
    }
    return scores;
  }

  around(id: string, count: number): Score[] {
    const slot = this.#slotOf(id);
    if (slot === undefined) return [];
    const index = this.#byRank.countBefore(slot);
    if (count === 0) return [{ id, score: this.#slots.score(slot), rank: index + 1 }];
    const before = Math.min(index, count);
    return this.top(before + 1 + count, index - before);
  }

  #fill(slot: number, { score, sequence }: ScoreEntry): number {
    this.#slots.set(slot, score, sequence);
    this.lastSequence = Math.max(this.lastSequence, sequence);
    return slot;
  }

  /** Lower keys rank first. */
  #keyOf(slot: number): number {
    return this.order === 'lowest' ? this.#slots.score(slot) : -this.#slots.score(slot);
  }

  #breakTie(a: number, b: number): number {
    const slots = this.#slots;
    return slots.sequence(a) - slots.sequence(b) || compareIds(slots.id(a), slots.id(b));
  }

  #slotOf(id: string): number | undefined {
    return this.#byId.find((slot) => compareIds(this.#slots.id(slot), id));
  }
}

async function inSteps(count: number, task: (index: number) => unknown): Promise<void> {
  for (let index = 0; index < count; index++) {
    if (index % SLOTS_A_STEP === SLOTS_A_STEP - 1) await setImmediate();
    task(index);
  }
}
