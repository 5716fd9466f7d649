import { compareIds, isInBounds, type Bounds } from '../ranges.js';
import type { Doc } from '../store.js';
import { docOf, headOfId, headOfKey, type Row } from './rows.js';
import type { Run } from './session.js';

const PAGE = { firstRows: 128, mostRows: 1000, characters: 4_000_000 };

const NAMES = `
select relname from pg_class where relnamespace = to_regnamespace($1) and relkind = 'r'
union all select proname from pg_proc where pronamespace = to_regnamespace($1)
union all select '' where to_regnamespace($1) is not null`;

/** Reads the tables of one schema. */
export class Tables {
  readonly #schema: string;
  readonly #read: Run;

  constructor(schema: string, read: Run) {
    this.#schema = schema;
    this.#read = read;
  }

  /** The names of the schema's tables and functions, and the empty name if the schema itself exists. */
  async names(): Promise<Set<string>> {
    return new Set((await this.#read<[string]>(NAMES, [`"${this.#schema}"`])).flat());
  }

  async row(table: string, key: string): Promise<Row | undefined> {
    return (await this.#select(table, 'id = $1', [key]))[0];
  }

  rows(table: string, keys: string[]): Promise<Row[]> {
    return this.#select(table, 'id = any($1)', [keys]);
  }

  /** The rows from the key `start` on and before `end`, in order. Pages are short where rows are large. */
  async *scan(table: string, start = '', end?: string, wanted = Infinity): AsyncGenerator<Row> {
    let [from, comparison, size] = [start, '>=', Math.min(wanted, PAGE.firstRows)];
    for (;;) {
      const condition = `id ${comparison} $1 and ($2::text is null or id < $2) order by id limit $3`;
      const rows = await this.#select(table, condition, [from, end, size]);
      yield* rows;
      const last = rows[size - 1];
      if (!last) return;
      const largest = Math.max(...rows.map(([, , json]) => json.length));
      [from, comparison] = [last[0], '>'];
      size = Math.min(Math.ceil(PAGE.characters / largest), PAGE.mostRows, wanted);
    }
  }

  async range(table: string, bounds: Bounds): Promise<Doc[]> {
    const docs: Doc[] = [];
    let lastHead: string | undefined;
    // Two more rows: the one that the range comes after, and the one that shows where it ends.
    const rows = this.scan(table, headOfId(bounds.start), endOf(headOfId(bounds.prefix)), bounds.limit + 2);
    for await (const row of rows) {
      // Very long ids that begin alike are in no order among themselves, so all of those are read.
      const head = headOfKey(row[0]);
      if (docs.length >= bounds.limit && head !== lastHead) break;
      lastHead = head;
      const doc = docOf(row);
      if (isInBounds(doc.id, bounds)) docs.push(doc);
    }
    return docs.sort((a, b) => compareIds(a.id, b.id)).slice(0, bounds.limit);
  }

  #select(table: string, condition: string, values: unknown[]): Promise<Row[]> {
    return this.#read(`select id, xmin::text, doc::text from "${this.#schema}"."${table}" where ${condition}`, values);
  }
}

/** The first text after all of those that begin with a prefix, if there is one. */
function endOf(prefix: string): string | undefined {
  const points = Array.from(prefix, (character) => character.codePointAt(0) ?? 0);
  while (points.at(-1) === 0x10ffff) points.pop();
  const last = points.pop();
  return last === undefined ? undefined : String.fromCodePoint(...points, last === 0xd7ff ? 0xe000 : last + 1);
}
