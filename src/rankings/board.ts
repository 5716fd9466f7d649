import { SortedList } from '../store/index.js';
import type { Ranking, Score } from './rankings.js';
import { ScoreSlots } from './score-slots.js';

export interface ScoreEntry {
  score: number;
  /** Rises with each score that a board takes, and so decides ties. */
  sequence: number;
}

const compareText = (a: string, b: string) => (a < b ? -1 : a > b ? 1 : 0);

/** The scores of one ranking in one season, in memory. */
export class Board {
  readonly order: Ranking['order'];
  lastSequence = 0;
  readonly #slots = new ScoreSlots();
  readonly #byId = new SortedList<number>((a, b) => compareText(this.#slots.id(a), this.#slots.id(b)));
  readonly #byRank: SortedList<number>;

  constructor(order: Ranking['order']) {
    const slots = this.#slots;
    const sign = order === 'lowest' ? 1 : -1;
    this.order = order;
    this.#byRank = new SortedList(
      (a, b) =>
        sign * (slots.score(a) - slots.score(b)) ||
        slots.sequence(a) - slots.sequence(b) ||
        compareText(slots.id(a), slots.id(b)),
    );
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
      const slot = old ?? this.#slots.take(id);
      this.#slots.set(slot, entry.score, entry.sequence);
      this.#byRank.add(slot);
      if (old === undefined) this.#byId.add(slot);
      this.lastSequence = Math.max(this.lastSequence, entry.sequence);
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

  #slotOf(id: string): number | undefined {
    return this.#byId.find((slot) => compareText(this.#slots.id(slot), id));
  }
}
