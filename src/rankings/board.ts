import { SortedList } from '../store/index.js';
import type { Ranking, Score } from './rankings.js';

export interface ScoreEntry {
  id: string;
  score: number;
  /** Rises with each score that a board takes, and so decides ties. */
  sequence: number;
}

/** A `Map` copies itself as it grows, which at a million keys would stall the game. So there are many small ones. */
const MAPS = 64;

/** The scores of one ranking in one season, in memory. */
export class Board {
  readonly order: Ranking['order'];
  lastSequence = 0;
  readonly #sorted: SortedList<ScoreEntry>;
  readonly #byId: Map<string, ScoreEntry>[] = [];

  constructor(order: Ranking['order']) {
    const sign = order === 'lowest' ? 1 : -1;
    this.order = order;
    this.#sorted = new SortedList(
      (a, b) => sign * (a.score - b.score) || a.sequence - b.sequence || (a.id < b.id ? -1 : a.id > b.id ? 1 : 0),
    );
  }

  get size(): number {
    return this.#sorted.size;
  }

  get(id: string): ScoreEntry | undefined {
    return this.#mapOf(id).get(id);
  }

  /** Replaces an id's entry, or with none, removes it. */
  put(id: string, entry: ScoreEntry | undefined): void {
    const map = this.#mapOf(id);
    const old = map.get(id);
    if (old) this.#sorted.delete(old);
    if (!entry) return void map.delete(id);
    map.set(id, entry);
    this.#sorted.add(entry);
    this.lastSequence = Math.max(this.lastSequence, entry.sequence);
  }

  scoreOf(entry: ScoreEntry): Score {
    return { id: entry.id, score: entry.score, rank: this.#sorted.countBefore(entry) + 1 };
  }

  top(count: number, offset: number): Score[] {
    const scores: Score[] = [];
    for (const { id, score } of this.#sorted.from(offset)) {
      if (scores.length === count) break;
      scores.push({ id, score, rank: offset + scores.length + 1 });
    }
    return scores;
  }

  around(id: string, count: number): Score[] {
    const entry = this.get(id);
    if (!entry) return [];
    const index = this.#sorted.countBefore(entry);
    const before = Math.min(index, count);
    return this.top(before + 1 + count, index - before);
  }

  #mapOf(id: string): Map<string, ScoreEntry> {
    let hash = 0;
    for (let index = 0; index < id.length; index++) hash = (hash * 31 + id.charCodeAt(index)) | 0;
    return (this.#byId[(hash >>> 0) % MAPS] ??= new Map());
  }
}
