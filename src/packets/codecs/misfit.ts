import { RealmgateError } from '../../wire/index.js';

/** Why bytes or a value do not fit a layout. It is not an `Error`, because stack traces would slow down variants. */
export class Misfit {
  readonly reason: string;
  /** From the packet down to the field, as in `.path[2].x`. */
  path = '';

  constructor(reason: string) {
    this.reason = reason;
  }
}

export function misfit(reason: string): never {
  // eslint-disable-next-line @typescript-eslint/only-throw-error -- every public call turns it into a RealmgateError
  throw new Misfit(reason);
}

/** What was caught, if it is a misfit. Anything else is thrown again. */
export function asMisfit(error: unknown): Misfit {
  if (error instanceof Misfit) return error;
  throw error;
}

/** Throws a misfit again, with one more step at the front of its path. */
export function rethrowAt(step: string, error: unknown): never {
  const inner = asMisfit(error);
  inner.path = step + inner.path;
  throw error;
}

/** The error that users see for a misfit in `subject`. */
export function packetError(subject: string, error: unknown): RealmgateError {
  const { path, reason } = asMisfit(error);
  return new RealmgateError('packet', `${subject}${path} ${reason}.`);
}

/** Throws a `packet` error for a mistake that is not in a value, such as one in a declaration. */
export function throwPacketError(message: string): never {
  throw new RealmgateError('packet', message);
}

/** A value, briefly, for a message. */
export function describeValue(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 30 ? `${value.slice(0, 30)}…` : value);
  if (typeof value === 'function') return 'a function';
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? 'an array' : 'an object';
  return typeof value === 'bigint' ? `${value}n` : String(value);
}

export function mustBe(expected: string, value: unknown): never {
  return misfit(
    value === undefined ? `is missing: it must be ${expected}` : `must be ${expected}, not ${describeValue(value)}`,
  );
}

export const byteCount = (count: number): string => (count === 1 ? '1 byte' : `${count} bytes`);
