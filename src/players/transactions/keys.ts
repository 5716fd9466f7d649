import { PLAYER_META_TABLE, type CommitWrite, type Store } from '../../store/index.js';
import { decode, encode } from '../data/values.js';

const WEEK_MS = 7 * 86_400_000;
const PRUNE_MS = 3_600_000;
const PAGE = 200;
const table = PLAYER_META_TABLE;

/** The ids of a second document for each key sort by time, so that finding the expired keys reads no others. */
const expiryId = (expires: string, key: string) => `expiry/${expires}/${key}`;
const keyId = (key: string) => `key/${key}`;

/** The keys of the last week's transactions, each with its result. A key is written in its transaction's commit. */
export class TransactionKeys {
  readonly #store: Store;
  #nextPrune = 0;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Gives the result of the transaction that has used a key, if one has. */
  async find(key: string): Promise<{ result: unknown } | undefined> {
    const doc = await this.#store.get(table, keyId(key));
    if (!doc) return undefined;
    const { expires, result = null } = doc;
    if (typeof expires !== 'string' || Date.parse(expires) > Date.now()) return { result: decode(result) };
    await this.#store.remove(table, [{ id: doc.id, expect: { expires } }]);
    return undefined;
  }

  writes(key: string, result: unknown): CommitWrite[] {
    const expires = new Date(Date.now() + WEEK_MS).toISOString();
    const doc = { id: keyId(key), expires, result: encode(result, undefined, "A transaction's result") };
    return [
      { table, doc, expect: 'absent' },
      { table, doc: { id: expiryId(expires, key), key, expires } },
    ];
  }

  /** Starts to remove the expired keys, at most once an hour. What fails is left for the next time. */
  pruneIfDue(): void {
    if (Date.now() < this.#nextPrune) return;
    this.#nextPrune = Date.now() + PRUNE_MS;
    this.#prune().catch(() => undefined);
  }

  async #prune(): Promise<void> {
    const now = new Date().toISOString();
    for (let count = PAGE; count === PAGE;) {
      const page = await this.#store.range(table, { prefix: 'expiry/', limit: PAGE });
      const expired = page.flatMap(({ id, key, expires }) =>
        typeof key === 'string' && typeof expires === 'string' && expires < now ? { id, key, expires } : [],
      );
      await this.#store.remove(
        table,
        expired.map(({ key, expires }) => ({ id: keyId(key), expect: { expires } })),
      );
      await this.#store.remove(
        table,
        expired.map(({ id }) => ({ id })),
      );
      count = expired.length;
    }
  }
}
