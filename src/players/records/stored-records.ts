import { z } from 'zod';
import type { Cluster } from '../../cluster/index.js';
import { RECORDS_TABLE, whenAvailable, type Doc, type Range, type Store } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';
import { parseStored, playerDocument } from '../data/document.js';
import { PlayerData } from '../data/player-data.js';
import type { Feature } from '../feature.js';
import { keyOf, type OpenParty, type RecordParty } from '../transactions/parties.js';

const PAGE = { usual: 100, most: 1000 };

/** A record is stored like a player with one feature and no holder. Its id is its type's name, a slash and its own. */
export const recordDocument = playerDocument.pick({ id: true, stamp: true, saved_at: true, features: true });

/** The topic under which the ids of a type's changed records are published. */
export const topicOf = ({ name }: Feature): string => `realmgate.records.${name}`;

const pageRange = z.strictObject({
  prefix: z.string().default(''),
  after: z.string().optional(),
  limit: z.int().min(0).max(PAGE.most).default(PAGE.usual),
});

/** Nothing checks that stored data has the type of its declaration. */
function dataOf<Data extends object>(type: Feature<Data>, doc: Doc): Data;
function dataOf(type: Feature, doc: Doc): object {
  return new PlayerData(parseStored(recordDocument, doc, 'record').features).open(type).data;
}

/** Records in the store. No process holds one: a commit expects the stamp that its transaction has read. */
export class StoredRecords {
  readonly #store: Store;
  readonly #cluster: Pick<Cluster, 'publish'>;
  readonly #signal: AbortSignal;

  constructor(store: Store, cluster: Pick<Cluster, 'publish'>, signal: AbortSignal) {
    this.#store = store;
    this.#cluster = cluster;
    this.#signal = signal;
  }

  async read<Data extends object>(type: Feature<Data>, id: string): Promise<Data | undefined> {
    if (typeof id !== 'string') throw new RealmgateError('invalid', `A record's id is text, not ${typeof id}.`);
    const doc = await this.#store.get(RECORDS_TABLE, keyOf({ type, id, action: 'ref' }));
    return doc && dataOf(type, doc);
  }

  async page<Data extends object>(type: Feature<Data>, range: Range = {}): Promise<{ id: string; data: Data }[]> {
    const { data } = pageRange.safeParse(range);
    if (!data) {
      const message = `A page of records takes "prefix" and "after" as text, and a "limit" of up to ${PAGE.most}.`;
      throw new RealmgateError('invalid', message);
    }
    const start = keyOf({ type, id: '', action: 'ref' });
    const after = data.after === undefined ? undefined : start + data.after;
    const docs = await this.#store.range(RECORDS_TABLE, { prefix: start + data.prefix, after, limit: data.limit });
    return docs.map((doc) => ({ id: doc.id.slice(start.length), data: dataOf(type, doc) }));
  }

  /** Reads a record for one attempt at a transaction. */
  async open(party: RecordParty, stamp: string): Promise<OpenParty> {
    const { type, action } = party;
    const id = keyOf(party);
    const stored = await this.#store.get(RECORDS_TABLE, id);
    const found = stored && parseStored(recordDocument, stored, 'record');
    const shown = `${type.name} ${JSON.stringify(party.id)}`;
    if (found && action === 'create') throw new RealmgateError('conflict', `There is a ${shown} already.`);
    if (!found && (action === 'ref' || action === 'delete'))
      throw new RealmgateError('not_found', `There is no ${shown}.`);

    const copy = new PlayerData(found?.features ?? {});
    const target = { table: RECORDS_TABLE, expect: found ? { stamp: found.stamp } : ('absent' as const) };
    let hasChanged = true;
    const announce = () => hasChanged && this.#cluster.publish(topicOf(type), party.id);
    return {
      value: copy.open(type).data,
      writes() {
        if (action === 'delete') return [{ ...target, id, remove: true }];
        // One that was only read is written too, so that the commit fails if it has changed since.
        const features = copy.capture();
        hasChanged = features !== found?.features;
        return [{ ...target, doc: { id, stamp, saved_at: new Date().toISOString(), features } }];
      },
      close: (outcome) => {
        if (outcome === 'committed') announce();
        // The commit may have landed, so listeners are told once they can read the record again.
        else if (outcome === 'unknown')
          whenAvailable(() => this.#store.get(RECORDS_TABLE, id), this.#signal).then(announce, () => undefined);
      },
    };
  }
}
