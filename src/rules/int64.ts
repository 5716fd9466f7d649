import { RuleError, type TextRange } from './rule-error.js';

/**
 * A signed 64-bit integer: a number whenever that is exact, and a bigint only beyond. Everyday arithmetic thus
 * allocates nothing, and since each integer has one form, `===` and `<` compare any two.
 */
export type Int = number | bigint;

export const INT64_MAX = 2n ** 63n - 1n;

export const fitsInt64 = (value: bigint): boolean => BigInt.asIntN(64, value) === value;

// Converting through these views takes a fraction of the time of `Number(bigint)` and `BigInt(number)`.
const whole = BigInt64Array.of(1n);
const halves = new Int32Array(whole.buffer);
const LOW = halves.indexOf(1);
const HIGH = 1 - LOW;

/** The `Int` form of a bigint that fits 64 bits. */
export function narrow(value: bigint): Int {
  whole[0] = value;
  const low = halves[LOW] ?? 0;
  const high = halves[HIGH] ?? 0;
  // A small integer must not pass through a float, or the engine would do all rules' arithmetic in floats.
  if (high === low >> 31) return low;
  const rounded = high * 2 ** 32 + (low >>> 0);
  return Number.isSafeInteger(rounded) ? rounded : value;
}

const wrap = (value: bigint) => narrow(BigInt.asIntN(64, value));

/** Both forms leave through the view, which lets the engine keep the result in a register. */
export function toBigInt(value: Int): bigint {
  if (typeof value === 'bigint') {
    whole[0] = value;
  } else {
    halves[LOW] = value;
    halves[HIGH] = Math.floor(value / 2 ** 32);
  }
  return whole[0] ?? 0n;
}

export function add(a: Int, b: Int): Int {
  if (typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(a + b)) return a + b;
  return wrap(toBigInt(a) + toBigInt(b));
}

export function subtract(a: Int, b: Int): Int {
  if (typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(a - b)) return a - b;
  return wrap(toBigInt(a) - toBigInt(b));
}

export function multiply(a: Int, b: Int): Int {
  if (typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(a * b)) return a * b;
  return wrap(toBigInt(a) * toBigInt(b));
}

export function divide(a: Int, b: Int, place: TextRange): Int {
  if (b === 0) throw divisionByZero(place);
  // Below 2^53, rounding never carries a quotient up to the next whole number.
  return typeof a === 'number' && typeof b === 'number' ? Math.trunc(a / b) : wrap(toBigInt(a) / toBigInt(b));
}

export function remainder(a: Int, b: Int, place: TextRange): Int {
  if (b === 0) throw divisionByZero(place);
  return typeof a === 'number' && typeof b === 'number' ? a % b : narrow(toBigInt(a) % toBigInt(b));
}

/** By repeated squaring, so that any exponent takes at most 63 rounds. */
export function power(base: Int, exponent: Int, place: TextRange): Int {
  if (exponent < 0) {
    if (base === 0) throw new RuleError('arithmetic', 'Zero has no negative power.', place);
    if (base !== 1 && base !== -1) return 0;
    return remainder(exponent, 2, place) === 0 ? 1 : base;
  }
  let result: Int = 1;
  for (;;) {
    if (remainder(exponent, 2, place) === 1) result = multiply(result, base);
    exponent = divide(exponent, 2, place);
    if (exponent === 0) return result;
    base = multiply(base, base);
  }
}

const divisionByZero = (place: TextRange) => new RuleError('arithmetic', 'Division by zero.', place);
