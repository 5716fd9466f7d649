import { META_TABLE, type Change, type Doc, type Store } from '../../store/index.js';

const AUTH_ID = 'players.auth';

export interface AuthRequirement {
  guests: boolean;
  /** Set if there are accounts. */
  accounts?: object | true;
}

/** The login that one process's `auth` requires of every process of the service. Reading it makes no query. */
export class SharedAuth {
  requirement: AuthRequirement | undefined;
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Stores this process's own requirement, if it has one, and resolves once the service's is known. */
  async start(own: AuthRequirement | undefined, signal: AbortSignal): Promise<void> {
    // A row that was left or imported here would bind again after a move to a shared store.
    if (!this.#isStored) await this.waive();
    else if (own) await this.#put({ id: AUTH_ID, guests: own.guests, ...(own.accounts && { accounts: true }) });
    signal.throwIfAborted();
    await new Promise((resolve) => {
      signal.addEventListener('abort', resolve);
      this.#store.watch(META_TABLE, (change) => resolve(this.#apply(change)));
    });
    signal.throwIfAborted();
  }

  async waive(): Promise<void> {
    await this.#store.remove(META_TABLE, [{ id: AUTH_ID }]);
    this.#apply({ type: 'remove', id: AUTH_ID });
  }

  /** Where one configuration speaks for the whole service, it alone decides. */
  get #isStored(): boolean {
    return this.#store.shared;
  }

  async #put(doc: Doc): Promise<void> {
    await this.#store.put(META_TABLE, [{ doc }]);
    this.#apply({ type: 'put', doc });
  }

  #apply(change: Change): void {
    if (change.type === 'remove') return void this.#note(change.id, undefined);
    if (change.type === 'reset') this.requirement = undefined;
    const docs = change.type === 'put' ? [change.doc] : change.docs;
    for (const doc of docs) this.#note(doc.id, doc);
  }

  #note(key: string, doc: Doc | undefined): void {
    if (key === AUTH_ID && this.#isStored)
      this.requirement = doc && { guests: doc.guests === true, accounts: doc.accounts === true || undefined };
  }
}
