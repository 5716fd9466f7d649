import type { ClusterConnection, Timing } from './cluster-connection.js';
import { keyOf, numberOf, parseRow, type ParsedRow, type RowKey } from './rows.js';
import { TableQueries, type Span } from './table-queries.js';

const PAGE_ROWS = { first: 64, most: 1000 };
const PAGE_CHARACTERS = 8_000_000;

/** One database of a cluster, read as the rows that it holds. */
export class Database {
  readonly name: string;
  readonly cluster: ClusterConnection;
  readonly timing: Timing;
  readonly #tables = new Map<string, TableQueries>();

  constructor(name: string, cluster: ClusterConnection, timing: Timing) {
    this.name = name;
    this.cluster = cluster;
    this.timing = timing;
  }

  table(name: string): TableQueries {
    const table = this.#tables.get(name) ?? new TableQueries(this.name, name);
    this.#tables.set(name, table);
    return table;
  }

  async row(table: string, key: RowKey): Promise<ParsedRow | undefined> {
    const text = await this.cluster.run(this.table(table).row(key));
    return text === null ? undefined : parseRow(text);
  }

  /** The rows of a span in order, in pages of at most `most`. Large rows make short pages, since each has a deadline. */
  async *pages(table: string, span: Span = { index: 'id' }, most = Infinity): AsyncGenerator<ParsedRow[]> {
    let last: string | undefined;
    for (let fitting = PAGE_ROWS.first; ;) {
      const limit = Math.min(fitting, most, PAGE_ROWS.most);
      const texts = await this.cluster.run(this.table(table).page(span, last, limit));
      yield texts.map(parseRow);
      if (texts.length < limit) return;
      last = texts.at(-1);
      fitting = Math.ceil((PAGE_CHARACTERS * limit) / texts.reduce((sum, text) => sum + text.length, 0));
    }
  }

  /** The id "7" means the row whose key is the number 7, if someone has written one. */
  async keysFor(table: string, ids: string[]): Promise<(id: string) => RowKey> {
    const numbers = ids.flatMap((id) => numberOf(table, id) ?? []);
    const taken = numbers.length ? await this.cluster.run(this.table(table).keysAmong(numbers)) : [];
    const keys = new Map(taken.map((key) => [String(key), key]));
    return (id) => keys.get(id) ?? keyOf(id);
  }
}
