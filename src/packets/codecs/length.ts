import type { Length } from '../description.js';
import type { Codec, LengthCodec } from './codec.js';
import { throwPacketError, byteCount, misfit, describeValue } from './misfit.js';
import { numberCodec, rangeOf } from './numbers.js';
import type { Reader } from './reader.js';
import { readVaruint, writeVaruint } from './varint.js';

/** A size in a layout is at most this, which is far above any real frame. */
export const MAX_DECLARED_SIZE = 2 ** 24;

export function checkedSize(size: number): number {
  if (Number.isInteger(size) && size >= 0 && size <= MAX_DECLARED_SIZE) return size;
  return throwPacketError(`A size is a whole number from 0 to ${MAX_DECLARED_SIZE}, not ${describeValue(size)}.`);
}

/** A count that came from the wire, once it is known that the body can hold so many. */
export function checkedCount(reader: Reader, count: number, unit: number): number {
  const left = reader.end - reader.at;
  if (count < 0 || count * unit > left)
    misfit(`claims a length of ${count}, with ${byteCount(Math.max(0, left))} left`);
  return count;
}

export function lengthCodec(length: Length): LengthCodec {
  if (length === 'rest') {
    return {
      kind: 'rest',
      min: () => 0,
      read: (reader, unit) => Math.max(0, Math.floor((reader.end - reader.at) / unit)),
      write() {},
    };
  }
  if (typeof length === 'number') {
    checkedSize(length);
    return {
      kind: 'fixed',
      min: (unit) => length * unit,
      read: (reader, unit) => (reader.at + length * unit > reader.end ? reader.failShort(length * unit) : length),
      write(_writer, count) {
        if (count !== length) misfit(`must have a length of ${length}, not ${count}`);
      },
    };
  }
  if (length.kind === 'varuint') {
    return {
      kind: 'counted',
      min: () => 1,
      read: (reader, unit) => checkedCount(reader, readVaruint(reader), unit),
      write: writeVaruint,
    };
  }
  if (length.bytes > 4) throwPacketError('A count is an integer of 1 to 4 bytes, or a varuint.');
  const { read, write } = numberCodec(length);
  const max = Number(rangeOf(length)[1]);
  return {
    kind: 'counted',
    min: () => length.bytes,
    read: (reader, unit) => checkedCount(reader, read(reader), unit),
    write(writer, count) {
      if (count > max) misfit(`has a length of ${count}, but its count holds at most ${max}`);
      write(writer, count);
    },
  };
}

/** The size of a run of fixed-size things. */
export const sizeOfRun = ({ kind }: LengthCodec): Codec['size'] =>
  kind === 'counted' ? 'variable' : kind === 'rest' ? 'rest' : 'fixed';
