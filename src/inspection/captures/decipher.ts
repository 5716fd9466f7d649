import { messageOf, RealmgateError } from '../../wire/index.js';
import type { Piece } from './conversation.js';

/** Runs a connection's pieces through the user's cipher. */
export type Decipher = (pieces: Iterable<Piece>) => Iterable<Piece>;

function attempt<T>(where: string, run: () => T): T {
  try {
    return run();
  } catch (cause) {
    throw new RealmgateError('invalid', `decipher failed${where}: ${messageOf(cause)}`, { cause });
  }
}

/** A module's `decipher` is called once for a connection, and gives the function that gets each of its pieces. */
export function decipherIn(module: object): Decipher {
  const start = 'decipher' in module ? module.decipher : undefined;
  if (typeof start !== 'function') throw new RealmgateError('invalid', 'It must export a function named decipher.');
  return function* (pieces) {
    const step = attempt('', (): unknown => Reflect.apply(start, undefined, []));
    if (typeof step !== 'function') {
      throw new RealmgateError('invalid', 'decipher must return a function, which then gets the bytes.');
    }
    const offsets = new Map<Piece['from'], number>();
    for (const { bytes, from, time, missing } of pieces) {
      const offset = (offsets.get(from) ?? 0) + (missing || 0);
      offsets.set(from, offset + bytes.length);
      const plain = attempt(` at byte ${offset}${from ? ` from the ${from}` : ''}`, () => {
        // A copy, since ciphers often work in place.
        const result: unknown = Reflect.apply(step, undefined, [new Uint8Array(bytes), { from, offset }]);
        if (result instanceof Uint8Array) return result;
        throw new Error('It must return a Uint8Array, which may be empty.');
      });
      yield { bytes: plain, from, time, missing };
    }
  };
}
