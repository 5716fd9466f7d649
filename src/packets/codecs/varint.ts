// LEB128: seven bits a byte, lowest first, with the top bit set on every byte but the last. Values under 2^28 take a
// fast path of 32-bit operations. Larger ones need floating-point arithmetic, which is exact for safe integers.
import type { Codec } from './codec.js';
import { misfit, mustBe } from './misfit.js';
import type { Reader } from './reader.js';
import type { Writer } from './writer.js';

const MAX_BYTES = 8;
const VARUINT = 'a whole number from 0 to 9007199254740991';
const VARINT = 'a whole number from -9007199254740991 to 9007199254740991';

/** A value of up to four bytes. For anything else it gives -1 and consumes nothing. */
function readShort(reader: Reader): number {
  const { bytes, end } = reader;
  let value = 0;
  for (let at = reader.at, shift = 0; shift < 28 && at < end; shift += 7) {
    const byte = bytes[at++] ?? 0;
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) {
      reader.at = at;
      return value;
    }
  }
  return -1;
}

/** A value of any length, without its lowest `skippedBits` bits. The caller checks that it is a safe integer. */
function readLong(reader: Reader, skippedBits: number): number {
  let value = 0;
  for (let index = 0, scale = 2 ** -skippedBits; index < MAX_BYTES; index++, scale *= 0x80) {
    const byte = reader.view.getUint8(reader.take(1));
    value += Math.floor((byte & 0x7f) * scale);
    if (byte < 0x80) return value;
  }
  return misfit(`is a varint of more than ${MAX_BYTES} bytes`);
}

const checkedSafe = (value: number, expected: string): number =>
  Number.isSafeInteger(value) ? value : misfit(`must be ${expected}, but its bytes hold a larger one`);

/** Reads a safe integer from 0. */
export function readVaruint(reader: Reader): number {
  const value = readShort(reader);
  return value >= 0 ? value : checkedSafe(readLong(reader, 0), VARUINT);
}

/** Zigzag order is 0, -1, 1, -2 and so on. This takes up to 32 bits. */
export const fromZigzag = (zigzag: number): number => (zigzag >>> 1) ^ -(zigzag & 1);

/** Reads a safe integer in zigzag order. */
export function readVarint(reader: Reader): number {
  const zigzag = readShort(reader);
  if (zigzag >= 0) return fromZigzag(zigzag);
  // A zigzag value has up to 54 bits, one more than a number holds, so its sign bit is read apart.
  const { at } = reader;
  const half = readLong(reader, 1);
  return checkedSafe(reader.view.getUint8(at) & 1 ? -half - 1 : half, VARINT);
}

function writeShort(writer: Writer, value: number): void {
  let at = writer.reserve(4);
  const { bytes } = writer;
  for (; value >= 0x80; value >>>= 7) bytes[at++] = value | 0x80;
  bytes[at] = value;
  writer.at = at + 1;
}

/** Writes a safe integer from 0. Any other value is a misfit. */
export function writeVaruint(writer: Writer, value: unknown): void {
  if (typeof value === 'number' && (value & 0xfff_ffff) === value) return writeShort(writer, value);
  if (typeof value !== 'number' || !Number.isSafeInteger(value) || value < 0) mustBe(VARUINT, value);
  writer.byte((value % 0x80) | 0x80);
  writeVaruint(writer, Math.floor(value / 0x80));
}

/** Writes a safe integer. Any other value is a misfit. */
export function writeVarint(writer: Writer, value: unknown): void {
  if (typeof value === 'number' && (value << 4) >> 4 === value) return writeShort(writer, (value << 1) ^ (value >> 31));
  if (typeof value !== 'number' || !Number.isSafeInteger(value)) mustBe(VARINT, value);
  const half = value < 0 ? -value - 1 : value;
  writer.byte(((half % 0x40) << 1) | (value < 0 ? 1 : 0) | 0x80);
  writeVaruint(writer, Math.floor(half / 0x40));
}

export const varuintCodec: Codec<number> = {
  min: 1,
  size: 'variable',
  fromSmall: (value) => value,
  read: readVaruint,
  write: writeVaruint,
};
export const varintCodec: Codec<number> = {
  min: 1,
  size: 'variable',
  fromSmall: fromZigzag,
  read: readVarint,
  write: writeVarint,
};
