import { z } from 'zod';
import { META_TABLE, type Change, type Doc, type Store } from '../../store/index.js';

const AUTH_ID = 'players.auth';
const BAN_PREFIX = 'players.ban:';

export const ban = z.object({
  id: z.string(),
  message: z.string(),
  since: z.iso.datetime(),
  until: z.iso.datetime().nullable().describe('Null: for good.'),
});
export type Ban = z.output<typeof ban>;

export const BANNED = 'You are banned.';

/** A row that was spoilt by hand still bans. */
const storedBan = z.object({
  message: z.string().catch(BANNED),
  since: z.iso.datetime().catch(new Date(0).toISOString()),
  until: z.iso.datetime().nullable().catch(null),
});

export interface Requirement {
  guests: boolean;
}

/** Who is kept out of the whole service: the banned, and those with no login if one is required. Reading makes no query. */
export class Policy {
  /** What some process's configuration has required of the whole service. */
  shared: Requirement | undefined;
  readonly #bans = new Map<string, Ban>();
  readonly #store: Store;
  #onBans?: () => void;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Resolves once all of it is here. */
  async follow(signal: AbortSignal, onBans: () => void): Promise<void> {
    this.#onBans = onBans;
    signal.throwIfAborted();
    await new Promise((resolve) => {
      signal.addEventListener('abort', resolve);
      this.#store.watch(META_TABLE, (change) => resolve(this.#apply(change)));
    });
    signal.throwIfAborted();
  }

  banOf(id: string | undefined): Ban | undefined {
    const found = id === undefined ? undefined : this.#bans.get(id);
    return found?.until && Date.parse(found.until) <= Date.now() ? undefined : found;
  }

  bans(): Ban[] {
    return [...this.#bans.keys()].flatMap((id) => this.banOf(id) ?? []);
  }

  ban(added: Ban): Promise<void> {
    return this.#put({ ...added, id: BAN_PREFIX + added.id });
  }

  unban(id: string): Promise<void> {
    return this.#remove(BAN_PREFIX + id);
  }

  require({ guests }: Requirement): Promise<void> {
    return this.#put({ id: AUTH_ID, guests });
  }

  waive(): Promise<void> {
    return this.#remove(AUTH_ID);
  }

  async #put(doc: Doc): Promise<void> {
    await this.#store.put(META_TABLE, [{ doc }]);
    this.#apply({ type: 'put', doc });
  }

  async #remove(id: string): Promise<void> {
    await this.#store.remove(META_TABLE, [{ id }]);
    this.#apply({ type: 'remove', id });
  }

  #apply(change: Change): void {
    if (change.type === 'remove') return void this.#note(change.id, undefined);
    if (change.type === 'reset') {
      this.#bans.clear();
      this.shared = undefined;
    }
    const docs = change.type === 'put' ? [change.doc] : change.docs;
    for (const doc of docs) this.#note(doc.id, doc);
    if (docs.some(({ id }) => id.startsWith(BAN_PREFIX))) this.#onBans?.();
  }

  #note(key: string, doc: Doc | undefined): void {
    // With a store of its own, a process is the whole service, and its file has the last word.
    if (key === AUTH_ID && this.#store.shared) this.shared = doc && { guests: doc.guests === true };
    if (!key.startsWith(BAN_PREFIX)) return;
    const id = key.slice(BAN_PREFIX.length);
    if (doc) this.#bans.set(id, { id, ...storedBan.parse(doc) });
    else this.#bans.delete(id);
  }
}
