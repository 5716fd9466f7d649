import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { RealmgateError } from '../wire/index.js';
import { KeyedQueue } from './keyed-queue.js';
import { serialize } from './limits.js';
import type { Doc, Json, Range, Store } from './store.js';
import { VALUES_TABLE } from './tables.js';

const MOST_TRIES = 200;
const LONGEST_PAUSE_MS = 50;

type Value = Json | undefined;

function idOf(plugin: string, key: string): string {
  if (typeof key === 'string') return JSON.stringify([plugin, key]);
  throw new RealmgateError('invalid', `A key is text, not ${typeof key}.`);
}

/** Every plugin's values, a document each. Its `revision` is random, so a key that was deleted never repeats one. */
export class ValueTable {
  readonly #store: Store;
  readonly #queue = new KeyedQueue();

  constructor(store: Store) {
    this.#store = store;
  }

  async get(plugin: string, key: string): Promise<Value> {
    const id = idOf(plugin, key);
    await this.#queue.pending(id);
    return (await this.#store.get(VALUES_TABLE, id))?.value;
  }

  async set(plugin: string, key: string, value: Value): Promise<void> {
    const id = idOf(plugin, key);
    // Copied now, since the caller may change it before its turn comes.
    const fields = value === undefined ? undefined : (JSON.parse(serialize(id, { value })) as { value: Json });
    await this.#queue.run(id, () =>
      fields
        ? this.#store.put(VALUES_TABLE, [{ doc: { id, plugin, key, revision: randomUUID(), ...fields } }])
        : this.#store.remove(VALUES_TABLE, [{ id }]),
    );
  }

  async update(plugin: string, key: string, change: (value: Value) => Value): Promise<Value> {
    const id = idOf(plugin, key);
    return this.#queue.run(id, async () => {
      for (let tries = 0; tries < MOST_TRIES; tries++) {
        const before = await this.#store.get(VALUES_TABLE, id);
        const value = change(before?.value);
        const after = value === undefined ? undefined : { id, plugin, key, revision: randomUUID(), value };
        if (await this.#replace(before, after)) return value;
        await sleep(Math.random() * Math.min(2 ** tries, LONGEST_PAUSE_MS));
      }
      throw new RealmgateError('conflict', `Other processes keep changing the key "${key}" of plugin "${plugin}".`);
    });
  }

  async entries(plugin: string, prefix: string, page?: Range): Promise<[string, Value][]> {
    await this.idle();
    const docs = await this.#store.range(VALUES_TABLE, {
      prefix: idOf(plugin, prefix).slice(0, -'"]'.length),
      after: page?.after === undefined ? undefined : idOf(plugin, page.after),
      limit: page?.limit,
    });
    const entries = docs.flatMap(({ key, value }): [string, Value][] =>
      typeof key === 'string' ? [[key, value]] : [],
    );
    // A page stays in the order of the ids, since the next one begins after its last key.
    return page ? entries : entries.sort(([a], [b]) => (a < b ? -1 : 1));
  }

  /** Resolves when the calls made so far are over. */
  async idle(): Promise<void> {
    await this.#queue.idle;
  }

  async #replace(before: Doc | undefined, after: Doc | undefined): Promise<boolean | undefined> {
    const expect = { revision: typeof before?.revision === 'string' ? before.revision : null };
    if (after) return (await this.#store.put(VALUES_TABLE, [{ doc: after, expect: before ? expect : 'absent' }]))[0];
    return !before || (await this.#store.remove(VALUES_TABLE, [{ id: before.id, expect }]))[0];
  }
}
