import { createHash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import type { SingletonLease } from '../cluster/index.js';
import { TransactionKeys, type Calendar } from '../players/index.js';
import { firstOfEachGroup, SCORES_TABLE, type Range, type Store } from '../store/index.js';
import type { Ranking, SeasonChoice } from './rankings.js';
import type { RankingRequest } from './requests.js';
import { declarationIn, SCORES_A_STEP, StoredBoard } from './stored-board.js';

export const firstDayOf = (calendar: Calendar, { seasons }: Ranking, { season }: SeasonChoice): string | undefined =>
  seasons && calendar.firstDay(seasons, season === 'last' ? 1 : 0);

/** How the ids of a ranking's documents begin, such as `arena/weekly:`. A season's first day and `/` follow. */
const stemOf = ({ name, seasons }: Ranking) => `${name}/${seasons ? `${seasons}:` : 'all'}`;

/** A key counts for one ranking and id, in any season. With the id, it could be too long to name a document. */
function keyOf({ ranking, id, key }: { ranking: Ranking; id: string; key?: string }): string | undefined {
  if (key === undefined) return undefined;
  return `realmgate.rankings/${createHash('sha256')
    .update(JSON.stringify([ranking.name, id, key]))
    .digest('base64url')}`;
}

/** Every ranking, in the one process that holds their lease. */
export class Boards {
  readonly #store: Store;
  readonly #lease: SingletonLease;
  readonly #calendar: Calendar;
  readonly #keys: TransactionKeys;
  /** By the prefix of their documents, with the number of requests that each is serving, and its last declaration. */
  readonly #open = new Map<string, { board: StoredBoard; requests: number; ranking?: Ranking }>();
  /** For each ranking with seasons, the prefix before which its documents have been deleted. */
  readonly #pruned = new Map<string, string>();

  constructor(store: Store, lease: SingletonLease, calendar: Calendar) {
    this.#store = store;
    this.#lease = lease;
    this.#calendar = calendar;
    this.#keys = new TransactionKeys(store);
  }

  handle(request: RankingRequest): Promise<unknown> {
    if (request.call === 'removePlayer') return this.#removePlayer(request.id);
    if (request.call === 'declarations') return this.#declarations(request);
    const { ranking } = request;
    const { order } = ranking;
    if (ranking.seasons) this.#pruneOnce(ranking);
    return this.#withBoard(this.#prefixOf(ranking, request), ranking, async (board) => {
      switch (request.call) {
        case 'set':
          return board.change(ranking, request.id, () => request.score);
        case 'add':
          return board.change(ranking, request.id, (old = 0) => old + request.score, keyOf(request));
        case 'keepBest':
          return board.change(ranking, request.id, (old = request.score) =>
            order === 'lowest' ? Math.min(old, request.score) : Math.max(old, request.score),
          );
        case 'remove':
          return board.change(ranking, request.id, () => undefined);
        case 'top':
          return (await board.read(order)).top(request.count, request.offset);
        case 'around':
          return (await board.read(order)).around(request.id, request.count);
        case 'size':
          return (await board.read(order)).size;
      }
    });
  }

  #prefixOf(ranking: Ranking, choice: SeasonChoice): string {
    return `${stemOf(ranking)}${firstDayOf(this.#calendar, ranking, choice) ?? ''}/`;
  }

  /** An empty board is not kept, so reading rankings that nobody plays costs no memory. */
  async #withBoard<T>(
    prefix: string,
    ranking: Ranking | undefined,
    job: (board: StoredBoard) => Promise<T>,
  ): Promise<T> {
    const open = this.#open.get(prefix) ?? {
      board: new StoredBoard(prefix, this.#store, this.#lease, this.#keys),
      requests: 0,
    };
    this.#open.set(prefix, open);
    open.requests++;
    if (ranking) open.ranking = ranking;
    try {
      return await job(open.board);
    } finally {
      if (--open.requests === 0 && open.board.isEmpty && this.#open.get(prefix) === open) this.#open.delete(prefix);
    }
  }

  /** The boards are found in the store, since this process may never have heard of some. */
  async #removePlayer(id: string): Promise<void> {
    const prefixes = new Set(this.#open.keys());
    for await (const [board] of firstOfEachGroup(this.#store, SCORES_TABLE, 2)) prefixes.add(`${board}/`);
    await Promise.all(
      [...prefixes].map((prefix) => this.#withBoard(prefix, undefined, (board) => board.removePlayer(id))),
    );
  }

  /** The rankings that have a score: as they were last asked for, or else as they were stored. */
  async #declarations({ prefix, after, limit }: Range): Promise<Ranking[]> {
    const inUse = new Map([...this.#open.values()].map(({ ranking }) => [ranking?.name, ranking]));
    const found = [];
    for await (const [name, doc] of firstOfEachGroup(this.#store, SCORES_TABLE, 1, { prefix, after, limit }))
      found.push(inUse.get(name) ?? declarationIn(doc));
    return found.filter((ranking) => ranking !== undefined);
  }

  /** Deletes the seasons before the last, in the background. If that fails, the next request tries again. */
  #pruneOnce(ranking: Ranking): void {
    const stem = stemOf(ranking);
    const last = this.#prefixOf(ranking, { season: 'last' });
    if (this.#pruned.get(stem) === last) return;
    this.#pruned.set(stem, last);
    for (const prefix of this.#open.keys()) if (prefix.startsWith(stem) && prefix < last) this.#open.delete(prefix);
    this.#prune(stem, last).catch(() => this.#pruned.delete(stem));
  }

  async #prune(stem: string, last: string): Promise<void> {
    while (!this.#lease.signal.aborted) {
      const docs = await this.#store.range(SCORES_TABLE, { prefix: stem, limit: SCORES_A_STEP });
      const old = docs.filter(({ id }) => id < last);
      if (old.length === 0) return;
      await this.#store.remove(
        SCORES_TABLE,
        old.map(({ id }) => ({ id })),
      );
      await setImmediate();
    }
  }
}
