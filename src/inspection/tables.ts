// The user's lookup tables: item names, map names, templates.
import { isFilled, isJsonFile, readCsv, readJsonRows } from '../sheets/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import { tableKeyOf, tableKeysOf } from './legend.js';

/** Rows by id. A row maps lower-case column names to text, and leaves out empty cells. */
export type Table = Map<string, Map<string, string>>;
type TableCells = [column: string, value: unknown][];

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
const isIdColumn = (name: string): boolean => /^\s*id\s*$/i.test(name);

const endsInId = (name: string): boolean => /[\s_.-]id\s*$/i.test(name) || /[a-z]I[Dd]\s*$/.test(name);
const isWhole = (cell: unknown): boolean => /^-?\d+$/.test(idOf(String(cell)));

/**
 * Which column holds the ids: `id`, or one named after the table such as `NPC ID`, or else the first. If the first
 * holds no numbers, any other whose name ends in `ID` comes before it.
 */
function idColumnOf(fileName: string, names: string[], firstRow: unknown[]): number {
  const keys = tableKeysOf(fileName.replace(/^.*[\\/]/, ''));
  const isTables = (name: string) =>
    /id\s*$/i.test(name) &&
    keys.includes(
      tableKeyOf(
        name
          .trim()
          .slice(0, -2)
          .replace(/[\s_.-]$/, ''),
      ),
    );
  const first = Math.max(0, names.findIndex(Boolean));
  const other = isWhole(firstRow[first]) ? -1 : names.findIndex(endsInId);
  return [names.findIndex(isIdColumn), names.findIndex(isTables), other].find((at) => at >= 0) ?? first;
}

/** One spelling for a number however a spreadsheet saved it: `0x1F`, `007`, `311,010` or `12.0`. */
function idOf(typed: string): string {
  const text = typed.trim();
  const digits = /^-?[1-9]\d{0,2}(?:[,.'\s]\d{3})+$/.test(text)
    ? text.replace(/[^-\d]/g, '')
    : text.replace(/[.,]0+$/, '');
  return /^(?:-?\d{1,20}|0x[\da-f]{1,16})$/i.test(digits) ? BigInt(digits).toString() : text;
}

function add(table: Table, typedId: unknown, columns: TableCells, where: string): void {
  const id = typeof typedId === 'string' || typeof typedId === 'number' ? idOf(String(typedId)) : '';
  if (id === '') throw new Error(`${where} has no id.`);
  if (/^\d[.,]\d+e\+?\d+$/i.test(id)) throw new Error(`${where} has the id ${id}, which a spreadsheet has rounded.`);
  const row = new Map<string, string>();
  for (const [column, value] of columns) {
    if (value === null || value === '') continue;
    row.set(column.trim().toLowerCase(), typeof value === 'string' ? value : JSON.stringify(value));
  }
  const earlier = table.get(id);
  if (earlier && JSON.stringify([...earlier]) !== JSON.stringify([...row])) {
    throw new Error(`${where} repeats the id ${id} with other values.`);
  }
  table.set(id, row);
}

function jsonTable(fileName: string, text: string): Table {
  const table: Table = new Map();
  let idName: string | undefined;
  for (const { key, value } of readJsonRows(text)) {
    const columns: TableCells = isObject(value) ? Object.entries(value) : [['name', value]];
    if (typeof key === 'string' || !isObject(value)) {
      const others = columns.filter(([name]) => !isIdColumn(name));
      add(table, key, others, `"${key}"`);
    } else {
      const names = Object.keys(value);
      idName ??= names[idColumnOf(fileName, names, Object.values(value))];
      const id = columns.find(([name]) => isIdColumn(name)) ?? columns.find(([name]) => name === idName) ?? columns[0];
      const others = columns.filter((column) => column !== id);
      add(table, id?.[1], others, `Item ${key + 1}`);
    }
  }
  return table;
}

function rateHeader(cells: string[]): number {
  if (!isFilled(cells)) return 0;
  return cells.some(isIdColumn) ? 2 : Number(cells.some(endsInId) && !cells.some(isWhole));
}

function csvTable(fileName: string, text: string): Table {
  const csv = readCsv(text, rateHeader);
  const { delimiter, headerAt } = csv;
  const rows = [...csv.rows];
  const top = headerAt >= 0 ? headerAt : rows.findIndex(isFilled);
  const first = rows[top];
  if (!first) throw new Error('A CSV table needs a column of ids and a column of text.');
  const idAt =
    headerAt < 0
      ? first.findIndex(Boolean)
      : idColumnOf(fileName, first, rows.find((cells, at) => at > top && isFilled(cells)) ?? []);
  const hasHeader = !isWhole(first[idAt]);
  const names = hasHeader ? first : first.map((_, at) => (at === idAt + 1 ? 'name' : `name${at - idAt}`));

  const table: Table = new Map();
  rows.forEach((cells, index) => {
    if (index < (hasHeader ? top + 1 : top) || !isFilled(cells)) return;
    if (cells.slice(names.length).some(Boolean)) {
      throw new Error(`Row ${index + 1} has more cells than the first. Put text that holds "${delimiter}" in quotes.`);
    }
    const columns: TableCells = names.map((name, at) => [name, cells[at] ?? '']);
    add(table, cells[idAt], columns.toSpliced(idAt, 1), `Row ${index + 1}`);
  });
  return table;
}

/** Reads a table from its file's text: JSON if its name ends in `.json`, else CSV. */
export function parseTable(fileName: string, text: string): Table {
  try {
    return isJsonFile(fileName) ? jsonTable(fileName, text) : csvTable(fileName, text);
  } catch (error) {
    throw new RealmgateError('invalid', `Cannot read the table ${fileName}. ${messageOf(error)}`, { cause: error });
  }
}
