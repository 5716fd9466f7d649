import { setImmediate } from 'node:timers/promises';
import type { SingletonLease } from '../cluster/index.js';
import type { TransactionKeys } from '../players/index.js';
import { pagesOf, SCORES_TABLE, type CommitWrite, type Doc, type Fields, type Store } from '../store/index.js';
import { RealmgateError } from '../wire/index.js';
import { Board, type ScoreEntry } from './board.js';
import { rankingSchema, type Ranking, type Score } from './rankings.js';

/** So many scores are written, or read, at a time, which keeps each step to a few milliseconds. */
export const SCORES_A_STEP = 200;
const SCORES_A_READ = 1000;

/** Marks the documents of a ranking with `players: false`, since a deletion has no declarations to go by. */
const NOT_A_PLAYER = { player: false };

/** What each score's document says of its ranking, so that an operator can read one that no running code has named. */
const marksOf = ({ order, players }: Ranking): Fields => ({
  ...(!players && NOT_A_PLAYER),
  ...(order === 'lowest' && { order }),
});

/** A ranking's declaration as of the time when this score was written. */
export function declarationIn({ id, order, player }: Doc): Ranking | undefined {
  const [, name, seasons] = /^([^/]*)\/(?:(\w+):)?/.exec(id) ?? [];
  return rankingSchema.safeParse({ name, order, seasons, players: player }).data;
}

/** Gives an id's new score from its old one. Nothing stands for no score. */
type ScoreChange = (old: number | undefined) => number | undefined;

interface Waiting {
  id: string;
  change: ScoreChange;
  /** The change is made only if no other has used this key. */
  key: string | undefined;
  resolve(score: Score | undefined): void;
  reject(error: unknown): void;
}

/** A board and its documents. A change is made in the store first, so memory never shows what a kill could lose. */
export class StoredBoard {
  readonly #prefix: string;
  readonly #store: Store;
  readonly #lease: SingletonLease;
  readonly #keys: TransactionKeys;
  #board?: Board;
  /** The ids of a commit that failed, and may have landed all the same. */
  readonly #inDoubt = new Set<string>();
  readonly #waiting: Waiting[] = [];
  #lastStep: Promise<unknown> = Promise.resolve();

  /** The id of each document is `prefix` and then the id of its score. */
  constructor(prefix: string, store: Store, lease: SingletonLease, keys: TransactionKeys) {
    this.#prefix = prefix;
    this.#store = store;
    this.#lease = lease;
    this.#keys = keys;
  }

  /** It knows nothing that a new one would not. */
  get isEmpty(): boolean {
    return !this.#board?.size && this.#inDoubt.size === 0;
  }

  /** The board, which the first call loads. */
  async read(order: Ranking['order']): Promise<Board> {
    if (this.#board?.order !== order) return this.#inTurn(() => this.#load(order));
    const board = this.#board;
    // While the store is down, the last that is known for certain is still served.
    if (this.#inDoubt.size) await this.#inTurn(() => this.#settleDoubts()).catch(() => undefined);
    return board;
  }

  /** Changes that come while a commit is under way share the next one. */
  change(ranking: Ranking, id: string, change: ScoreChange, key?: string): Promise<Score | undefined> {
    return new Promise((resolve, reject) => {
      if (this.#waiting.push({ id, change, key, resolve, reject }) % SCORES_A_STEP === 1)
        void this.#inTurn(() => this.#writeBatch(ranking));
    });
  }

  /** Removes a score without loading the board, unless it belongs to something else that has the player's id. */
  removePlayer(id: string): Promise<void> {
    return this.#inTurn(async () => {
      await this.#settleDoubts();
      const doc = await this.#store.get(SCORES_TABLE, this.#prefix + id);
      if (!doc || doc.player === NOT_A_PLAYER.player) return;
      await this.#commit(new Map([[id, undefined]]));
      this.#board?.put(id, undefined);
    });
  }

  #inTurn<T>(step: () => Promise<T>): Promise<T> {
    const result = this.#lastStep.then(step);
    this.#lastStep = result.catch(() => undefined);
    return result;
  }

  async #load(order: Ranking['order']): Promise<Board> {
    await this.#settleDoubts();
    if (this.#board?.order === order) return this.#board;
    return (this.#board = await Board.load(order, this.#storedEntries()));
  }

  async *#storedEntries(): AsyncGenerator<[string, ScoreEntry][]> {
    for await (const docs of pagesOf(this.#store, SCORES_TABLE, SCORES_A_READ, { prefix: this.#prefix })) {
      if (this.#lease.signal.aborted) throw new RealmgateError('unavailable', 'The rankings have left this process.');
      const entries: [string, ScoreEntry][] = [];
      for (const doc of docs) {
        const entry = entryOf(doc);
        if (entry) entries.push([doc.id.slice(this.#prefix.length), entry]);
      }
      yield entries;
      await setImmediate();
    }
  }

  async #writeBatch(ranking: Ranking): Promise<void> {
    const batch = this.#waiting.splice(0, SCORES_A_STEP);
    try {
      const board = await this.#load(ranking.order);
      const unused = await this.#unusedKeys(batch);
      const keyWrites: CommitWrite[] = [];
      const changed = new Map<string, ScoreEntry | undefined>();
      const results = batch.flatMap((waiting) => {
        const { id, key } = waiting;
        const old = changed.has(id) ? changed.get(id) : board.get(id);
        const score = key === undefined || unused.delete(key) ? waiting.change(old?.score) : old?.score;
        if (score === old?.score) return { waiting, entry: old };
        if (score !== undefined && !Number.isFinite(score)) {
          waiting.reject(new RealmgateError('invalid', `The score of "${id}" would be too large for a number.`));
          return [];
        }
        const entry = score === undefined ? undefined : { score, sequence: ++board.lastSequence };
        changed.set(id, entry);
        if (key !== undefined) keyWrites.push(...this.#keys.writes(key, null));
        return { waiting, entry };
      });
      if (changed.size) await this.#commit(changed, marksOf(ranking), keyWrites);
      if (keyWrites.length) this.#keys.pruneIfDue();
      for (const { waiting, entry } of results) {
        board.put(waiting.id, entry);
        waiting.resolve(board.around(waiting.id, 0)[0]);
      }
    } catch (error) {
      for (const waiting of batch) waiting.reject(error);
    }
    // A store in memory answers at once, and a long line of batches would then hold the event loop.
    if (this.#waiting.length) await setImmediate();
  }

  async #unusedKeys(batch: Waiting[]): Promise<Set<string>> {
    const keys = batch.flatMap(({ key }) => key ?? []);
    const found = await Promise.all(keys.map((key) => this.#keys.find(key)));
    return new Set(keys.filter((_, index) => !found[index]));
  }

  async #commit(
    entries: Map<string, ScoreEntry | undefined>,
    fields: Fields = {},
    more: CommitWrite[] = [],
  ): Promise<void> {
    const writes = Array.from(entries, ([scoreId, entry]): CommitWrite => {
      const id = this.#prefix + scoreId;
      if (!entry) return { table: SCORES_TABLE, id, remove: true };
      return { table: SCORES_TABLE, doc: { id, score: entry.score, sequence: entry.sequence, ...fields } };
    });
    const isDone = await this.#lease.commit([...writes, ...more]).catch((error: unknown) => {
      for (const id of entries.keys()) this.#inDoubt.add(id);
      throw error;
    });
    if (!isDone) throw new RealmgateError('unavailable', 'The season before has just used a key. Try again.');
  }

  async #settleDoubts(): Promise<void> {
    if (this.#inDoubt.size === 0) return;
    // Both commits write the lease, so once this one has landed the failed one no longer can.
    await this.#lease.commit([]);
    const ids = [...this.#inDoubt];
    const docs = await Promise.all(ids.map((id) => this.#store.get(SCORES_TABLE, this.#prefix + id)));
    for (const [index, id] of ids.entries()) this.#board?.put(id, entryOf(docs[index]));
    this.#inDoubt.clear();
  }
}

/** A document that someone has spoilt by hand counts as no score. */
function entryOf(doc: Doc | undefined): ScoreEntry | undefined {
  const { score, sequence } = doc ?? { score: null, sequence: null };
  return typeof score === 'number' && typeof sequence === 'number' ? { score, sequence } : undefined;
}
