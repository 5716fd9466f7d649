import { z } from 'zod';
import { applyChange, followRows, META_TABLE, type Doc, type FollowedRows, type Store } from '../store/index.js';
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

/** In words that hold in any time zone. A game that wants a date has `until`. */
function timeUntil(end: string): string {
  const minutes = Math.max(1, Math.ceil((Date.parse(end) - Date.now()) / 60_000));
  const words = new Intl.RelativeTimeFormat('en');
  if (minutes < 120) return words.format(minutes, 'minute');
  return minutes < 48 * 60
    ? words.format(Math.ceil(minutes / 60), 'hour')
    : words.format(Math.ceil(minutes / 1440), 'day');
}

export const refusalOf = ({ message, until }: Ban): Refusal =>
  until ? { ...refuse('banned', `${message} (The ban ends ${timeUntil(until)}.)`), until } : refuse('banned', message);

/** The bans of one kind, which are the store's rows with one prefix. Reading makes no query. */
export class Bans {
  readonly #bans = new Map<string, Ban>();
  readonly #store: Store;
  readonly #rows: FollowedRows<Ban>;

  constructor(store: Store, prefix: string) {
    this.#store = store;
    this.#rows = { prefix, into: this.#bans, read: (id, doc) => ({ id, ...storedBan.parse(doc) }) };
  }

  /** Resolves once all of them are here. `onAdded` hears of those, and of later ones from any process. */
  follow(signal: AbortSignal, onAdded: (ids: string[]) => void): Promise<void> {
    this.#rows.onAdded = onAdded;
    return followRows(this.#store, signal, this.#rows);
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
    const doc: Doc = { ...added, id: this.#rows.prefix + id };
    await this.#store.put(META_TABLE, [{ doc }]);
    applyChange({ type: 'put', doc }, this.#rows);
    return added;
  }

  async lift(id: string): Promise<Ban> {
    const lifted = this.get(id);
    if (!lifted) throw new RealmgateError('not_found', `${JSON.stringify(id)} is not banned.`);
    await this.#store.remove(META_TABLE, [{ id: this.#rows.prefix + id }]);
    this.#bans.delete(id);
    return lifted;
  }
}
