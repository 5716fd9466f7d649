import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Data, definePlugin, LocalStore, RealmgateError, storeModule, type Doc, type Texts } from 'realmgate';

type Table = Map<string, string>;

/**
 * A store in plain files, with a line of JSON for each document. It rewrites a whole table for each batch, so it suits
 * small worlds. `LocalStore` judges conditions, batches writes and feeds watchers.
 */
export class JsonStore extends LocalStore {
  readonly shared = false;
  readonly #folder: string;
  readonly #tables = new Map<string, Table>();

  private constructor(folder: string) {
    super();
    this.#folder = folder;
  }

  static async open(folder: string): Promise<JsonStore> {
    const store = new JsonStore(folder);
    await mkdir(folder, { recursive: true });
    for (const file of (await readdir(folder)).filter((name) => name.endsWith('.jsonl'))) {
      const lines = (await readFile(join(folder, file), 'utf8')).split('\n').filter(Boolean);
      store.#tables.set(file.replace('.jsonl', ''), new Map(lines.map((line) => [parse(line).id, line])));
    }
    return store;
  }

  scan(table: string): Doc[] {
    return Array.from(this.#tables.get(table)?.values() ?? [], parse);
  }

  protected read(table: string, id: string): string | undefined {
    return this.#tables.get(table)?.get(id);
  }

  protected async write(table: string, texts: Texts): Promise<void> {
    const rows: Table = new Map(this.#tables.get(table));
    for (const [id, text] of texts) {
      if (text === undefined) rows.delete(id);
      else rows.set(id, text);
    }
    const path = join(this.#folder, `${table}.jsonl`);
    try {
      // Renamed into place, so that a crash leaves the old table or the new one.
      await writeFile(`${path}.new`, [...rows.values()].join('\n'), { flush: true });
      await rename(`${path}.new`, path);
    } catch (cause) {
      throw new RealmgateError('unavailable', `Cannot write ${path}.`, { cause });
    }
    this.#tables.set(table, rows);
  }

  protected release(): void {
    this.#tables.clear();
  }
}

const parse = (line: string) => JSON.parse(line) as Doc;

// Its name makes it replace the built-in store.
export default definePlugin({
  name: 'store',
  modules: [
    storeModule(({ use }) => {
      const { folder } = use(Data);
      if (!folder) throw new RealmgateError('config', 'The JSON store lives in `data`. Leave `store` out.');
      return JsonStore.open(join(folder, 'json'));
    }),
  ],
});
