// A table in JSON: an array of rows, or an object of rows by their ids.
import { parseJsonFile } from '../wire/index.js';

export interface JsonRow {
  /** Its key in the object, or its index in the array. */
  key: string | number;
  value: unknown;
}

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

export const isJsonFile = (fileName: string): boolean => /\.json$/i.test(fileName);

export function readJsonRows(text: string): JsonRow[] {
  const data = parseJsonFile(text);
  if (!isObject(data)) throw new Error('A JSON table is an object keyed by id, or an array of rows.');
  if (Array.isArray(data)) return data.map((value: unknown, key) => ({ key, value }));
  return Object.entries(data).map(([key, value]: [string, unknown]) => {
    if (Array.isArray(value) && value.some(isObject))
      throw new Error(`"${key}" holds a list of rows. Save that list alone.`);
    return { key, value };
  });
}
