// RethinkDB has no snapshots, and a scan takes time. So a snapshot announces itself in a row. A commit that finds that
// row while it holds its documents first preserves them as they were, and the scan gives the preserved versions. The
// snapshot thus lacks those commits whole, and has all earlier ones. No commit waits for it.
import { createHash, randomUUID } from 'node:crypto';
import { r, type RDatum, type RTable } from 'rethinkdb-ts';
import { RealmgateError } from '../../wire/index.js';
import { parseDoc } from '../edits.js';
import { pause } from '../retry.js';
import type { Doc } from '../store.js';
import type { Database } from './database.js';
import type { RowKey } from './rows.js';
import { orFail } from './table-queries.js';

/** A snapshot's row goes if it is not renewed for this long, as when its process was killed. */
const LAPSE_SECONDS = 300;
const PAGE_ROWS = 500;

const hashOf = (text: string) => createHash('sha256').update(text).digest('base64url').slice(0, 24);
const folderOf = (snapshot: string, table: string) => `preserved/${snapshot}/${hashOf(table)}`;
const keyOf = (snapshot: string, table: string, id: string) => `${folderOf(snapshot, table)}/${hashOf(id)}`;

/** The snapshots that are being read from a database, in any process. */
export class Snapshots {
  /** The query for their ids. */
  readonly running: RDatum;
  readonly #database: Database;
  readonly #table: RTable;

  constructor(database: Database, table: RTable) {
    this.#database = database;
    this.#table = table;
    this.running = this.#under('snapshot').getField('name').coerceTo('array');
  }

  /** Runs a job with the id of a new snapshot. Commits that have begun by then may not have seen it. */
  async during<T>(job: (snapshot: string) => Promise<T>): Promise<T> {
    const { cluster } = this.#database;
    const name = randomUUID();
    const row = this.#table.get(`snapshot/${name}`);
    const insert = this.#table.insert({ id: `snapshot/${name}`, name, renewed: r.now() }, { durability: 'hard' });
    await cluster.write(insert.do((result: RDatum) => orFail(result, null)));
    const over = new AbortController();
    void (async () => {
      while (!over.signal.aborted) {
        await cluster.run(row.update({ renewed: r.now() })).catch(() => undefined);
        await pause(over.signal, LAPSE_SECONDS * 100);
      }
    })();
    try {
      return await job(name);
    } finally {
      over.abort();
      // What fails here is left to the next sweep.
      await cluster
        .run(row.delete())
        .then(() => this.sweep())
        .catch(() => undefined);
    }
  }

  /** Keeps a document that a commit holds, for each snapshot that has no earlier version of it. */
  async preserve(snapshots: string[], commit: string, table: string, key: RowKey): Promise<void> {
    const row = await this.#database.row(table, key);
    // The commit has been aborted otherwise, and will find that out.
    if (row?.staged?.commit !== commit) return;
    const text = row.doc ? JSON.stringify(row.doc) : null;
    const copies = snapshots.map((name) => ({ id: keyOf(name, table, row.id), name, text }));
    // eslint-disable-next-line @typescript-eslint/no-unused-vars -- The server insists on three parameters.
    const conflict = (_key: RDatum, earlier: RDatum, _fresh: RDatum) => earlier;
    const insert = this.#table.insert(copies, { conflict, durability: 'hard' });
    await this.#database.cluster.write(insert.do((result: RDatum) => orFail(result, null)));
  }

  /** A table as a snapshot has it. A page is read before its preserved versions, which are written before it changes. */
  async *scan(snapshot: string, table: string, pages: AsyncIterable<Doc[]>): AsyncGenerator<Doc> {
    const { cluster } = this.#database;
    const given = new Set<string>();
    for await (const docs of pages) {
      const byKey = new Map(docs.map((doc) => [keyOf(snapshot, table, doc.id), doc]));
      const preserved = await this.#textsOf([...byKey.keys()]);
      for (const [key, doc] of byKey) {
        given.add(key);
        const text = preserved.get(key);
        if (text !== null) yield text === undefined ? doc : parseDoc(text);
      }
    }
    // The documents that commits removed before the scan came to them.
    for (let keys: string[] = []; ;) {
      const page = this.#under(folderOf(snapshot, table), keys.at(-1)).orderBy({ index: 'id' }).limit(PAGE_ROWS);
      keys = await cluster.run<string[]>(page.getField('id'));
      for (const text of (await this.#textsOf(keys.filter((key) => !given.has(key)))).values())
        if (text !== null) yield parseDoc(text);
      if (keys.length < PAGE_ROWS) break;
    }
    if (!(await cluster.run<string[]>(this.running)).includes(snapshot))
      throw new RealmgateError('unavailable', 'The export stood still for too long to be consistent. Run it again.');
  }

  /** Deletes the snapshots that have lapsed, and what was preserved for those that are over. */
  async sweep(): Promise<void> {
    const { cluster } = this.#database;
    const hasLapsed = (row: RDatum) => row('renewed').lt(r.now().sub(LAPSE_SECONDS));
    await cluster.run(this.#under('snapshot').filter(hasLapsed).delete());
    for (let after: string | undefined; ;) {
      const first = this.#under('preserved', after).orderBy({ index: 'id' }).limit(1);
      const [name] = await cluster.run<string[]>(first.getField('name'));
      if (name === undefined) return;
      if ((await cluster.run<string[]>(this.running)).includes(name)) after = `preserved/${name}0`;
      else await cluster.run(this.#under(`preserved/${name}`).limit(PAGE_ROWS).delete({ durability: 'soft' }));
    }
  }

  /** The JSON of the preserved documents among these keys. It is null for one that a commit made. */
  async #textsOf(keys: string[]): Promise<Map<string, string | null>> {
    if (keys.length === 0) return new Map();
    const copies = this.#table.getAll(r.args(r.json(JSON.stringify(keys))));
    const rows = await this.#database.cluster.run<{ id: string; text: string | null }[]>(copies);
    return new Map(rows.map(({ id, text }) => [id, text]));
  }

  /** '0' is the character after '/'. */
  #under(folder: string, after = `${folder}/`) {
    return this.#table.between(after, `${folder}0`, { leftBound: 'open' });
  }
}
