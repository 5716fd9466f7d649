// Turns a cell into the kind of value that its column's schema expects. The schema then judges that value.
import { z } from 'zod';
import { spellNumber, type NumberStyle } from './numbers.js';

/** It throws the rest of a sentence that begins with the cell, such as "is not a number." */
export type CellReader = (cell: unknown, style: NumberStyle) => unknown;
type TextReader = (text: string, style: NumberStyle) => unknown;
type Schema = z.core.$ZodType;

/** A spreadsheet saves TRUE and FALSE in the language of its menus. */
const TRUE = new Set('true yes y on 1 wahr vrai verdadero verdadeiro vero waar prawda истина'.split(' '));
const FALSE = new Set('false no n off 0 falsch faux falso onwaar fałsz ложь'.split(' '));
const FORMULA_ERROR = /^#(?:N\/A|REF!|VALUE!|DIV\/0!|NAME\?|NUM!|NULL!|SPILL!|ERROR!)$/;
const ROUNDED = /^-?\d(?:[.,]\d+)?E\+\d\d$/;
const DATE = /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ](\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[-+]\d\d:\d\d)?)?$/;

/** A Chinese or Japanese keyboard types wide digits, letters and punctuation. */
const narrow = (text: string): string => text.replace(/[\uFF01-\uFF5E]/g, (wide) => wide.normalize('NFKC'));

/** The schema inside `optional`, `default`, `transform` and the like. */
function innerOf(schema: Schema): Schema {
  const { def } = schema._zod;
  if (schema instanceof z.core.$ZodPipe) return innerOf(schema._zod.def.in);
  return 'innerType' in def && def.innerType instanceof z.core.$ZodType ? innerOf(def.innerType) : schema;
}

export const takesNumbers = (schema: Schema): boolean => ['number', 'bigint'].includes(innerOf(schema)._zod.def.type);

const isWhole = (schema: Schema): boolean =>
  schema instanceof z.core.$ZodBigInt || (schema instanceof z.ZodNumber && Boolean(schema.format?.includes('int')));

function wholeNumber(text: string, style: NumberStyle): string {
  if (ROUNDED.test(text)) throw new Error('has been rounded by a spreadsheet. Format the column as text.');
  const spelled = spellNumber(text, style).replace(/\.0*$/, '');
  if (/^(?:[-+]?\d+|0x[\da-f]+)$/i.test(spelled)) return spelled;
  throw new Error('is not a whole number.');
}

function anyNumber(text: string, style: NumberStyle): number {
  if (text.endsWith('%')) return Number(`${spellNumber(text.slice(0, -1).trimEnd(), style)}e-2`);
  const spelled = spellNumber(text, style);
  if (/^-?\d{16,}$/.test(spelled) && !Number.isSafeInteger(Number(spelled)))
    throw new Error('has too many digits for a number. Declare the column as z.bigint().');
  return Number(spelled);
}

function boolean(text: string): boolean {
  const word = text.toLowerCase();
  if (TRUE.has(word) || FALSE.has(word)) return TRUE.has(word);
  throw new Error('is neither TRUE nor FALSE.');
}

function date(text: string): Date {
  const [, year, month = '', day = '', hour = '0', rest = ':00', zone = 'Z'] = DATE.exec(text) ?? [];
  const calendarDay = `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;
  const value = new Date(`${calendarDay}T${hour.padStart(2, '0')}${rest}${zone}`);
  if (z.iso.date().safeParse(calendarDay).success && !Number.isNaN(value.getTime())) return value;
  throw new Error(
    'is not a date with the year first, such as 2030-01-31 18:00. Format the column as yyyy-mm-dd hh:mm.',
  );
}

function json(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error('is not JSON.');
  }
}

function choiceOf(values: unknown[]): TextReader {
  return (text) => {
    if (values.includes(text)) return text;
    const alike = values.filter((value) => String(value).toLowerCase() === narrow(text).toLowerCase());
    return alike.length === 1 ? alike[0] : text;
  };
}

function listOf(element: Schema): TextReader {
  const read = cellReader(element);
  const isNumeric = takesNumbers(element);
  const hasFractions = isNumeric && !isWhole(innerOf(element));
  function split(typed: string, { declared }: NumberStyle): string[] {
    const text = typed.replace(/[｜；，]/g, narrow);
    const separator = ['|', ';', '\n'].find((one) => text.includes(one));
    if (separator) return text.split(separator);
    if (hasFractions && declared === ',') return [text];
    if (isNumeric && (hasFractions && !declared ? /\d,\d/ : /\d,0\d/).test(text))
      throw new Error('could be one number or several. Put | between the items of a list, or after a lone one.');
    return text.split(',');
  }
  return (text, style) => {
    const items: unknown = text.startsWith('[') ? json(text) : split(text, style).flatMap((item) => item.trim() || []);
    return Array.isArray(items) ? items.map((item) => read(item, style)) : items;
  };
}

/** Text fits `z.string()` as it is, so that choice comes last. */
function unionOf(options: readonly Schema[]): TextReader {
  const isText = (option: Schema) => Number(innerOf(option) instanceof z.core.$ZodString);
  const readers = options.toSorted((a, b) => isText(a) - isText(b)).map((one) => [one, cellReader(one)] as const);
  return (text, style) => {
    for (const [option, read] of readers) {
      try {
        const value = read(text, style);
        if (z.safeParse(option, value).success) return value;
      } catch {
        // The next choice may fit.
      }
    }
    return text;
  };
}

function textReader(schema: Schema): TextReader {
  if (schema instanceof z.core.$ZodBigInt) return (text, style) => BigInt(wholeNumber(text, style));
  if (isWhole(schema)) return (text, style) => Number(wholeNumber(text, style));
  if (schema instanceof z.core.$ZodNumber) return anyNumber;
  if (schema instanceof z.core.$ZodBoolean) return boolean;
  if (schema instanceof z.core.$ZodDate) return date;
  if (schema instanceof z.core.$ZodEnum) return choiceOf(z.core.util.getEnumValues(schema._zod.def.entries));
  if (schema instanceof z.core.$ZodLiteral) return choiceOf(schema._zod.def.values);
  if (schema instanceof z.core.$ZodArray) return listOf(schema._zod.def.element);
  if (schema instanceof z.core.$ZodUnion) return unionOf(schema._zod.def.options);
  if (['object', 'record', 'tuple'].includes(schema._zod.def.type)) return json;
  return (text) => {
    if (FORMULA_ERROR.test(text)) throw new Error("is a spreadsheet's error.");
    if (ROUNDED.test(text)) throw new Error('has been rounded by a spreadsheet. Format the column as text.');
    return text;
  };
}

/** What an empty cell stands for: nothing, or else `null` or an empty list where only that fits. */
function emptyValue(schema: Schema): () => unknown {
  if (schema._zod.optin) return () => undefined;
  if (innerOf(schema) instanceof z.core.$ZodArray) return () => [];
  const value = schema instanceof z.core.$ZodNullable ? null : undefined;
  return () => value;
}

export function cellReader(schema: Schema): CellReader {
  const inner = innerOf(schema);
  const { type } = inner._zod.def;
  const read = textReader(inner);
  const empty = emptyValue(schema);
  const readItem = inner instanceof z.core.$ZodArray ? cellReader(inner._zod.def.element) : undefined;
  const isNarrowed = ['number', 'bigint', 'boolean', 'date'].includes(type);
  // A program that exports a sheet as JSON may write numbers as text, and text as numbers.
  const takesNumberAsText = ['string', 'bigint', 'boolean', 'array'].includes(type);
  return (cell, style) => {
    if (cell === undefined || cell === null) return empty();
    if (typeof cell === 'string') {
      if (type === 'string') return read(cell, style);
      const text = (isNarrowed ? narrow(cell) : cell).trim();
      return text === '' ? empty() : read(text, style);
    }
    if (readItem && Array.isArray(cell)) return cell.map((item) => readItem(item, style));
    if (typeof cell !== 'number' || !takesNumberAsText) return cell;
    if (Math.abs(cell) > Number.MAX_SAFE_INTEGER) throw new Error('has too many digits for JSON. Put it in quotes.');
    return read(String(cell), style);
  };
}
