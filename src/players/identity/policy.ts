import { Bans } from '../../admission/index.js';
import { META_TABLE, type Change, type Doc, type Store } from '../../store/index.js';

const AUTH_ID = 'players.auth';

export interface Requirement {
  guests: boolean;
}

/** Who is kept out of the whole service: the banned, and those with no login if one is required. Reading makes no query. */
export class Policy {
  /** What some process's configuration has required of the whole service. */
  shared: Requirement | undefined;
  readonly bans: Bans;
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
    this.bans = new Bans(store, 'players.ban:');
  }

  /** Resolves once all of it is here. */
  async follow(signal: AbortSignal, onBans: () => void): Promise<void> {
    // A row that was left or imported here would bind again after a move to a shared store.
    if (!this.#isAuthStored) await this.waive();
    await this.bans.follow(signal, onBans);
    await new Promise((resolve) => {
      signal.addEventListener('abort', resolve);
      this.#store.watch(META_TABLE, (change) => resolve(this.#apply(change)));
    });
    signal.throwIfAborted();
  }

  /** Binds the other processes of the service too, if there can be any. */
  async require({ guests }: Requirement): Promise<void> {
    if (this.#isAuthStored) await this.#put({ id: AUTH_ID, guests });
  }

  waive(): Promise<void> {
    return this.#remove(AUTH_ID);
  }

  /** Other processes have other files. A process that is the whole service goes by its own alone. */
  get #isAuthStored(): boolean {
    return this.#store.shared && !this.#store.sharedByRolesOnly;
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
    if (change.type === 'reset') this.shared = undefined;
    const docs = change.type === 'put' ? [change.doc] : change.docs;
    for (const doc of docs) this.#note(doc.id, doc);
  }

  #note(key: string, doc: Doc | undefined): void {
    if (key === AUTH_ID && this.#isAuthStored) this.shared = doc && { guests: doc.guests === true };
  }
}
