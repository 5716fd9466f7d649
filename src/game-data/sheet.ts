// Finds a table's columns in a CSV or JSON file.
import { z } from 'zod';
import { isJsonFile, readCsv, readJsonRows } from '../sheets/index.js';
import { lineAt, suggest } from '../wire/index.js';
import { inBatches } from './batches.js';
import type { TableDeclaration } from './declaration.js';

/** A file as a header and rows of cells. An empty cell is `undefined`. */
export interface Sheet {
  header: string[];
  rows: unknown[][];
  /** Where the row at an index is in the file, such as `row 7`. */
  placeOf: (index: number) => string;
  prefersPoint: boolean;
}

const STRING_OR_BRACE = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]/g;

/** `Max HP`, `max_hp` and `maxHp` are one column. */
const plain = (name: string): string =>
  name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_\p{Cf}-]/gu, '');

async function csvSheet(text: string, { schema }: TableDeclaration): Promise<Sheet> {
  const names = Object.keys(schema.shape);
  const wanted = new Set(names.map(plain));
  const rate = (cells: string[]) => new Set(cells.map(plain).filter((cell) => wanted.has(cell))).size;
  const { delimiter, rows: all, headerAt } = readCsv(text, rate);
  if (headerAt < 0) throw new Error(`It has no header row with the columns ${names.join(', ')}.`);
  let header: string[] = [];
  const isHeader = (cells: string[]) => header.every((name, at) => name === cells[at]);
  const rows: unknown[][] = [];
  const numbers: number[] = [];
  let width = Infinity;
  await inBatches(all, (cells, index) => {
    if (index === headerAt) header = cells;
    if (index <= headerAt || !cells.some(Boolean) || isHeader(cells)) return;
    width = Math.min(width, cells.length);
    numbers.push(index + 1);
    rows.push(cells.map((cell) => cell || undefined));
  });
  // Some programs end every row with a delimiter. In one row alone, it means that the cells have shifted.
  const longest = Math.max(header.length, width);
  const long = rows.findIndex((cells) => cells.length > longest || cells.findLastIndex(Boolean) >= header.length);
  if (long >= 0)
    throw new Error(
      `Row ${numbers[long]} has more cells than the header. Put a cell that holds "${delimiter}" in quotes.`,
    );
  return { header, rows, placeOf: (index) => `row ${numbers[index]}`, prefersPoint: delimiter === ',' };
}

/** `JSON.parse` keeps the last of two equal keys without a word, which would hide a repeated id. */
function refuseRepeatedKeys(text: string): Promise<void> {
  const open: Set<string>[] = [];
  return inBatches(text.matchAll(STRING_OR_BRACE), ({ 0: token, 1: key = '', 2: colon, index }) => {
    if (token === '{') open.push(new Set());
    else if (token === '}') open.pop();
    else if (colon) {
      if (open.at(-1)?.has(key)) throw new Error(`Line ${lineAt(text, index)} repeats the key ${key}.`);
      open.at(-1)?.add(key);
    }
  });
}

async function jsonSheet(text: string, { key: idColumn }: TableDeclaration): Promise<Sheet> {
  const entries = readJsonRows(text);
  await refuseRepeatedKeys(text);
  const placeOf = (index: number) => {
    const key = entries[index]?.key;
    return typeof key === 'string' ? `row ${JSON.stringify(key)}` : `row ${index + 1}`;
  };
  const header: string[] = [];
  const positions = new Map<string, number>();
  function positionOf(name: string): number {
    const known = positions.get(name);
    if (known !== undefined) return known;
    const alike = header.findIndex((other) => plain(other) === plain(name));
    const position = alike >= 0 ? alike : header.push(name) - 1;
    positions.set(name, position);
    return position;
  }
  const rows: unknown[][] = [];
  await inBatches(entries, ({ key, value }, index) => {
    const fault = (what: string) => new Error(`Its ${placeOf(index)} ${what}.`);
    if (typeof value !== 'object' || value === null || Array.isArray(value))
      throw fault('is not an object with a key for each column');
    const cells: unknown[] = [];
    for (const [name, cell] of Object.entries(value)) {
      if (positionOf(name) in cells) throw fault(`has the column "${name}" twice`);
      cells[positionOf(name)] = cell;
    }
    if (typeof key === 'string') {
      const id = (cells[positionOf(idColumn)] ??= key);
      if ((typeof id === 'number' ? String(id) : id) !== key) throw fault(`has another value in "${idColumn}"`);
    }
    rows.push(cells);
  });
  return { header, rows, placeOf, prefersPoint: true };
}

export const readSheet = (text: string, declaration: TableDeclaration): Promise<Sheet> =>
  (isJsonFile(declaration.file) ? jsonSheet : csvSheet)(text, declaration);

/** Each column that the schema wants, with its position in the sheet, or -1 for an optional one that is left out. */
export function findColumns(
  { header, rows }: Sheet,
  { schema }: TableDeclaration,
): [string, z.core.$ZodType, number][] {
  const shape = Object.entries<z.core.$ZodType>(schema.shape);
  const others = header.filter((name) => name && !shape.some(([column]) => plain(column) === plain(name)));
  const columns = shape.map(([column, type]): [string, z.core.$ZodType, number] => {
    const isIt = (name: string) => plain(name) === plain(column);
    const at = header.findIndex(isIt);
    if (at !== header.findLastIndex(isIt)) throw new Error(`It has the column "${column}" twice.`);
    // An empty JSON array has no header.
    if (at >= 0 || header.length + rows.length === 0) return [column, type, at];
    const hint = suggest(column, others).replace(/Did you mean (.*)\?/, 'Is $1 a misspelling of it?');
    if (!type._zod.optin) throw new Error(`It has no column "${column}".${hint}`);
    // A misspelt header would give every row the default.
    if (hint) throw new Error(`It has no column "${column}".${hint} If not, add an empty column "${column}".`);
    return [column, type, at];
  });
  const { catchall } = schema.def;
  if (!catchall) return columns;
  if (catchall instanceof z.core.$ZodNever && others[0])
    throw new Error(`It has the column "${others[0]}", which the schema lacks.`);
  return [...columns, ...others.map((name): (typeof columns)[number] => [name, catchall, header.indexOf(name)])];
}
