// What the host's functions give is checked here, on every read, so that a rule never answers from a wrong value.
import { fitsInt64, toBigInt, narrow, type Int } from './int64.js';
import { quote, RuleError, textAt, type TextRange } from './rule-error.js';

export type Scalar = Int | string;

/** What a reader gives for something that is not there. It is 0 among numbers and `''` among strings. */
export const MISSING = Symbol.for('realmgate.rules.missing');

type Comparable = Scalar | typeof MISSING;

const isBlank = (value: Comparable) => value === MISSING || value === 0 || value === '';

/** An input where only a number will do. */
export function toInt(input: unknown, place: TextRange): Int {
  if (typeof input === 'number' && Number.isSafeInteger(input)) return input;
  if (typeof input === 'bigint' && fitsInt64(input)) return narrow(input);
  if (typeof input === 'boolean') return input ? 1 : 0;
  if (input === MISSING) return 0;
  throw refusal(input, place);
}

/** An input where a number or a string will do. */
export const toScalar = (input: unknown, place: TextRange): Scalar =>
  typeof input === 'string' ? input : toInt(input, place);

/** An input where only a string will do. */
export function toText(input: unknown, place: TextRange): string {
  if (typeof input === 'string') return input;
  if (input === MISSING) return '';
  toInt(input, place);
  throw mismatch('string', place);
}

export function toRows(input: unknown, place: TextRange): unknown {
  if (Array.isArray(input)) return input;
  if (typeof input === 'object' && input !== null && Symbol.iterator in input) return input;
  throw faulty(place, `gave ${describe(input)} where its rows are needed`);
}

/** An input that is compared with another, whose type is not known either. */
export const toComparable = (input: unknown, place: TextRange): Comparable =>
  input === MISSING ? input : toScalar(input, place);

/** Equality where neither type is known before the rule runs. `place` is that of `b`. */
export function equals(a: Comparable, b: Comparable, place: TextRange): boolean {
  if (a === MISSING || b === MISSING) return isBlank(a) && isBlank(b);
  if ((typeof a === 'string') === (typeof b === 'string')) return a === b;
  throw mismatch(typeof a === 'string' ? 'string' : 'number', place);
}

/** A value in the form that the host sees. */
export const widen = (value: Scalar): bigint | string => (typeof value === 'string' ? value : toBigInt(value));

export const mismatch = (wanted: 'number' | 'string', place: TextRange): RuleError =>
  faulty(place, `is a ${wanted === 'number' ? 'string' : 'number'} where a ${wanted} is needed`);

function refusal(input: unknown, place: TextRange): RuleError {
  if (typeof input === 'string') return mismatch('number', place);
  const gave = `gave ${describe(input)}`;
  if (typeof input === 'bigint') return faulty(place, `${gave}, which does not fit a signed 64-bit integer`);
  if (Number.isInteger(input)) return faulty(place, `${gave}, which may have been rounded: past 2^53, give a bigint`);
  return faulty(place, `${gave}, but rules take only whole numbers, booleans and strings`);
}

function describe(input: unknown): string {
  if (input instanceof Promise) return 'a promise';
  if (Array.isArray(input)) return 'an array';
  if (typeof input === 'object') return input === null ? 'null' : 'an object';
  if (typeof input === 'number' || typeof input === 'bigint' || input === undefined) return String(input);
  return `a ${typeof input}`;
}

const faulty = (place: TextRange, fault: string) => new RuleError('type', `${quote(textAt(place))} ${fault}.`, place);
