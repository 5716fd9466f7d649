import { z } from 'zod';
import { META_TABLE, type Change, type Doc, type Store } from '../store/index.js';
import { RealmgateError, refuse, type Refusal } from '../wire/index.js';

const BANNED = 'You are banned.';
const TEN_YEARS = 10 * 366 * 86_400;

export const ban = z.object({
  id: z.string(),
  message: z.string(),
  since: z.iso.datetime(),
  until: z.iso.datetime().nullable().describe('Null: for good.'),
});
export type Ban = z.output<typeof ban>;

/** What an operator says of a new ban, besides whom it is for. */
export const banTerms = {
  message: z.string().min(1).max(2000).default(BANNED),
  seconds: z.number().positive().max(TEN_YEARS).optional().describe('Left out: for good.'),
};

/** A row that was spoilt by hand still bans. */
const storedBan = z.object({
  message: z.string().catch(BANNED),
  since: z.iso.datetime().catch(new Date(0).toISOString()),
  until: z.iso.datetime().nullable().catch(null),
});

export const refusalOf = ({ message, until }: Ban): Refusal =>
  until ? { ...refuse('banned', `${message} (Until ${until}.)`), until } : refuse('banned', message);

/** The bans of one kind, which are the store's rows with one prefix. Reading makes no query. */
export class Bans {
  readonly #bans = new Map<string, Ban>();
  readonly #store: Store;
  readonly #prefix: string;
  #onAdded?: (ids: string[]) => void;

  constructor(store: Store, prefix: string) {
    this.#store = store;
    this.#prefix = prefix;
  }

  /** Resolves once all of them are here. `onAdded` hears of those, and of later ones from any process. */
  async follow(signal: AbortSignal, onAdded: (ids: string[]) => void): Promise<void> {
    this.#onAdded = onAdded;
    signal.throwIfAborted();
    await new Promise((resolve) => {
      signal.addEventListener('abort', resolve);
      this.#store.watch(META_TABLE, (change) => resolve(this.#apply(change)));
    });
    signal.throwIfAborted();
  }

  get isEmpty(): boolean {
    return this.#bans.size === 0;
  }

  /** Gives a ban only while it is in force. */
  get(id: string | undefined): Ban | undefined {
    const found = id === undefined ? undefined : this.#bans.get(id);
    return found?.until && Date.parse(found.until) <= Date.now() ? undefined : found;
  }

  list(): Ban[] {
    return [...this.#bans.keys()].flatMap((id) => this.get(id) ?? []);
  }

  async add(id: string, { message, seconds }: { message: string; seconds?: number }): Promise<Ban> {
    const until = seconds === undefined ? null : new Date(Date.now() + seconds * 1000).toISOString();
    const added = { id, message, since: new Date().toISOString(), until };
    const doc: Doc = { ...added, id: this.#prefix + id };
    await this.#store.put(META_TABLE, [{ doc }]);
    this.#apply({ type: 'put', doc });
    return added;
  }

  async lift(id: string): Promise<Ban> {
    const lifted = this.get(id);
    if (!lifted) throw new RealmgateError('not_found', `${JSON.stringify(id)} is not banned.`);
    await this.#store.remove(META_TABLE, [{ id: this.#prefix + id }]);
    this.#bans.delete(id);
    return lifted;
  }

  #apply(change: Change): void {
    const prefix = this.#prefix;
    if (change.type === 'remove') {
      if (change.id.startsWith(prefix)) this.#bans.delete(change.id.slice(prefix.length));
      return;
    }
    if (change.type === 'reset') this.#bans.clear();
    const docs = (change.type === 'put' ? [change.doc] : change.docs).filter(({ id }) => id.startsWith(prefix));
    const added = docs.map((doc) => ({ id: doc.id.slice(prefix.length), ...storedBan.parse(doc) }));
    for (const one of added) this.#bans.set(one.id, one);
    if (added.length > 0) this.#onAdded?.(added.map(({ id }) => id));
  }
}
