import { createHash } from 'node:crypto';
import { withTimeout } from '../plugins/index.js';
import { SERVERS_TABLE, type Doc, type Expected, type Fields, type Store } from '../store/index.js';
import { RealmgateError } from '../wire/index.js';
import type { Listing } from './listing.js';

const FEED_WAIT_MS = 5000;

/** Changes the `servers` table. A change resolves once it is stored and this process acts on it. */
export class RowEditor {
  readonly #store: Store;
  readonly #listing: Listing;
  /** Who waits for which row. */
  readonly #waiting = new Map<string, Set<() => void>>();
  readonly #hostsBeingAdded = new Map<string, Promise<boolean>>();

  constructor(store: Store, listing: Listing) {
    this.#store = store;
    this.#listing = listing;
  }

  /** Each of these says whether the row was as expected, and so changed. */
  patch(id: string, fields: Fields, expect?: Expected): Promise<boolean> {
    return this.#confirm(id, fields, async () => Boolean(await this.#store.patch(SERVERS_TABLE, id, fields, expect)));
  }

  add(doc: Doc): Promise<boolean> {
    return this.#confirm(doc.id, doc, async () =>
      (await this.#store.put(SERVERS_TABLE, [{ doc, expect: 'absent' }])).includes(true),
    );
  }

  remove(id: string, expect?: Expected): Promise<boolean> {
    return this.#confirm(id, undefined, async () =>
      (await this.#store.remove(SERVERS_TABLE, [{ id, expect }])).includes(true),
    );
  }

  /** Gives the id of a host's row, which is added if need be. It derives from the name, so racing processes add one. */
  async ensureHost(name: string): Promise<string> {
    const known = this.#listing.rows.hosts.get(name);
    if (known) return known.id;
    const id = `host-${createHash('sha256').update(name).digest('hex').slice(0, 16)}`;
    const adding = this.#hostsBeingAdded.get(id) ?? this.add({ id, name, parent: null, is_offline: false });
    this.#hostsBeingAdded.set(id, adding);
    await adding.finally(() => this.#hostsBeingAdded.delete(id));
    return id;
  }

  /** Called after the feed has changed a row, or with no id, any row. */
  onFeedChange(id?: string): void {
    for (const checks of id === undefined ? this.#waiting.values() : [this.#waiting.get(id) ?? []]) {
      for (const check of checks) check();
    }
  }

  async #confirm(id: string, fields: Fields | undefined, write: () => Promise<boolean>): Promise<boolean> {
    const checks = this.#waiting.get(id) ?? new Set();
    let check = () => {};
    // Watching starts before the write, since a later edit may overtake this one before its answer arrives.
    const seen = new Promise<boolean>((resolve) => {
      check = () => this.#listing.shows(id, fields) && resolve(true);
    });
    this.#waiting.set(id, checks.add(check));
    try {
      if (!(await write())) return false;
      check();
      if (await withTimeout(FEED_WAIT_MS, seen)) return await this.#listing.announced.then(() => true);
      throw new RealmgateError(
        'unavailable',
        `The change to "${id}" is stored, but the store's feed has not brought it yet.`,
      );
    } finally {
      checks.delete(check);
      if (checks.size === 0) this.#waiting.delete(id);
    }
  }
}
