// A table in JSON: an array of rows, or an object of rows by their ids.
import { messageOf } from '../wire/index.js';

export interface JsonRow {
  /** Its key in the object, or its index in the array. */
  key: string | number;
  value: unknown;
}

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split('\n').length;

export const isJsonFile = (fileName: string): boolean => /\.json$/i.test(fileName);

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    const message = messageOf(cause).replace(/ at position (\d+).*/, (_, at) => ` on line ${lineAt(text, Number(at))}`);
    // It may quote several lines of the file.
    throw new Error(`${message.replace(/\s+/g, ' ')}.`, { cause });
  }
}

export function readJsonRows(text: string): JsonRow[] {
  const data = parse(text);
  if (!isObject(data)) throw new Error('A JSON table is an object keyed by id, or an array of rows.');
  if (Array.isArray(data)) return data.map((value: unknown, key) => ({ key, value }));
  return Object.entries(data).map(([key, value]: [string, unknown]) => {
    if (Array.isArray(value) && value.some(isObject))
      throw new Error(`"${key}" holds a list of rows. Save that list alone.`);
    return { key, value };
  });
}
