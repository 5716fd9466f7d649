import type { Codec } from './codec.js';
import { readOrRewind } from './containers.js';
import { misfit, throwPacketError } from './misfit.js';
import type { Reader } from './reader.js';
import type { Writer } from './writer.js';

/** Reads the byte that says whether a value follows. */
export function readPresence(reader: Reader): boolean {
  const flag = reader.view.getUint8(reader.take(1));
  if (flag <= 1) return flag === 1;
  reader.at--;
  return misfit(`must start with 0 (left out) or 1 (present), not ${flag}`);
}

/** Writes the byte that says whether `value` follows, and gives whether it must. */
export function writePresence(writer: Writer, value: unknown): boolean {
  const isPresent = value !== undefined && value !== null;
  writer.byte(isPresent ? 1 : 0);
  return isPresent;
}

export function optionalCodec<Out>(inner: Codec<Out>): Codec<Out | undefined> {
  if (inner.valueless) throwPacketError('Padding and fixed bytes have no value, so they cannot be optional.');
  if (inner.optional) throwPacketError('This field is optional already.');
  return {
    min: 1,
    size: inner.size === 'rest' ? 'rest' : 'variable',
    optional: inner,
    read: (reader) => (readPresence(reader) ? readOrRewind(reader, inner) : undefined),
    write(writer, value) {
      if (writePresence(writer, value)) inner.write(writer, value);
    },
  };
}
