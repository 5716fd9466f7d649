import { RealmgateError } from '../wire/index.js';
import { checkId } from './limits.js';
import type { Range } from './store.js';

/** A checked range. */
export interface Bounds {
  prefix: string;
  after: string | undefined;
  /** No id in the range comes before this one. */
  start: string;
  limit: number;
}

/** Moves surrogates above the other UTF-16 units, where their code points are. */
const weightOf = (unit: number) => (unit >= 0xd800 && unit <= 0xdfff ? unit + 0x10000 : unit);

/** Orders ids by code point, which is also the order of their UTF-8 bytes. JavaScript's `<` differs from that. */
export function compareIds(a: string, b: string): number {
  const length = Math.min(a.length, b.length);
  for (let index = 0; index < length; index++) {
    const difference = weightOf(a.charCodeAt(index)) - weightOf(b.charCodeAt(index));
    if (difference) return difference;
  }
  return a.length - b.length;
}

export function boundsOf({ prefix = '', after, limit = Infinity }: Range): Bounds {
  checkId(prefix);
  if (after !== undefined) checkId(after);
  if (limit !== Infinity && !(Number.isInteger(limit) && limit >= 0))
    throw new RealmgateError('invalid', `A limit is a whole number from 0, not ${JSON.stringify(limit)}.`);
  return { prefix, after, limit, start: after !== undefined && compareIds(after, prefix) > 0 ? after : prefix };
}

export const isInBounds = (id: string, { prefix, after }: Bounds): boolean =>
  id.startsWith(prefix) && (after === undefined || compareIds(id, after) > 0);
