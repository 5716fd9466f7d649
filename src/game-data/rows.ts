// Checks the rows of a sheet against their table's schema, and against the tables that they refer to.
import { z } from 'zod';
import { messageOf } from '../wire/index.js';
import { inBatches } from './batches.js';
import { cellReader, takesNumbers } from './cells.js';
import type { TableDeclaration } from './declaration.js';
import { markShownBy, type NumberStyle } from './numbers.js';
import { findColumns, type Sheet } from './sheet.js';

export type Row = Readonly<Record<string, unknown>>;

export interface Rows {
  list: readonly Row[];
  byId: Map<unknown, Row>;
  placeOf: Sheet['placeOf'];
}

/** Takes one line that names the file, the row and the column. It throws when it has had enough. */
export type ReportFault = (line: string) => void;

const LONGEST_QUOTE = 60;

function quoted(cell: unknown): string {
  const text = typeof cell === 'bigint' ? String(cell) : JSON.stringify(cell);
  return text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text;
}

/** Rows are shared by every player, so a handler that changes one by mistake must hear of it. */
function freeze<T>(value: T): T {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value) || Object.isFrozen(value)) return value;
  const isPlain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
  if (isPlain) Object.values(Object.freeze(value)).forEach(freeze);
  return value;
}

async function numberStyleOf(sheet: Sheet, positions: number[], declared: NumberStyle['declared']) {
  const style: NumberStyle = { declared, shown: new Set(), prefersPoint: sheet.prefersPoint };
  await inBatches(sheet.rows, (cells) => {
    for (const at of positions) {
      const mark = typeof cells[at] === 'string' && markShownBy(cells[at]);
      if (mark) style.shown.add(mark);
    }
  });
  return style;
}

export async function checkRows(sheet: Sheet, declaration: TableDeclaration, report: ReportFault): Promise<Rows> {
  const { file, schema, key, decimal } = declaration;
  const { placeOf } = sheet;
  const columns = findColumns(sheet, declaration).map(([name, type, at]) => ({
    name,
    type,
    at,
    read: cellReader(type),
  }));
  const numeric = columns.flatMap(({ type, at }) => (takesNumbers(type) ? at : []));
  const style = await numberStyleOf(sheet, numeric, decimal);
  const list: Row[] = [];
  const byId = new Map<unknown, Row>();
  const indexes: number[] = [];

  function rowOf(cells: unknown[], fault: (column: PropertyKey | undefined, text: string) => void): Row | undefined {
    const input: Record<string, unknown> = {};
    let isRead = true;
    for (const { name, at, read } of columns) {
      try {
        const value = read(cells[at], style);
        if (value !== undefined) input[name] = value;
      } catch (error) {
        fault(name, `${quoted(cells[at])} ${messageOf(error)}`);
        isRead = false;
      }
    }
    if (!isRead) return undefined;
    const { data, error } = schema.safeParse(input);
    for (const { path, message, code } of error?.issues ?? []) {
      const cell = cells[columns.find(({ name }) => name === path[0])?.at ?? -1];
      const inside = path.length > 1 ? ` at ${z.core.toDotPath(path.slice(1))}` : '';
      if (cell !== undefined && cell !== null) fault(path[0], `${quoted(cell)} does not fit${inside}. ${message}`);
      else fault(path[0], code === 'custom' ? message : 'It is empty.');
    }
    return data;
  }

  await inBatches(sheet.rows, (cells, index) => {
    const fault = (column: PropertyKey | undefined, text: string) =>
      report(`${file}, ${placeOf(index)}${column === undefined ? '' : `, column ${String(column)}`}: ${text}`);
    const row = rowOf(cells, fault);
    if (!row) return;
    const id = row[key];
    if (id === undefined || id === '' || typeof id === 'object') return fault(key, 'An id is a number or text.');
    const earlier = byId.get(id);
    if (earlier) return fault(key, `${quoted(id)} is also the id of ${placeOf(indexes[list.indexOf(earlier)] ?? 0)}.`);
    byId.set(id, freeze(row));
    list.push(row);
    indexes.push(index);
  });
  return { list: Object.freeze(list), byId, placeOf };
}

/** Each id in a column, alone or in a list, must be a row of `target`. An empty cell refers to nothing. */
export function checkReference(
  from: { file: string; rows: Rows; column: string },
  target: { file: string; rows: Rows },
  report: ReportFault,
): Promise<void> {
  const { file, rows, column } = from;
  return inBatches(rows.list, (row, index) => {
    for (const id of [row[column] ?? []].flat()) {
      if (id === '' || target.rows.byId.has(id)) continue;
      report(`${file}, ${rows.placeOf(index)}, column ${column}: ${target.file} has no row with the id ${quoted(id)}.`);
    }
  });
}
