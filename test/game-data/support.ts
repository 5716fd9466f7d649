import { defineTable, z } from 'realmgate';
import { readTables } from '../../src/game-data/read-tables.ts';

/** The rows of the first table, from files that are given as text or bytes. */
export async function rowsOf(files, ...tables) {
  const read = await readTables(tables, new Map(), async (file) => Buffer.from(files[file]));
  return read.get(tables[0]).list;
}

export const tableOf = (file, columns, more) =>
  defineTable({ file, schema: z.object({ id: z.int(), ...columns }), ...more });

/** What a column of this type makes of these cells. */
export async function columnOf(type, cells, { delimiter = ';', ...more } = {}) {
  const lines = cells.map((cell, id) => [id, `"${cell.replaceAll('"', '""')}"`].join(delimiter));
  const text = [`id${delimiter}value`, ...lines].join('\n');
  return (await rowsOf({ 'a.csv': text }, tableOf('a.csv', { value: type }, more))).map(({ value }) => value);
}
