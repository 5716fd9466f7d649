import { u8At } from '../bytes.js';
import type { Codec } from './codec.js';
import { checkedCount } from './length.js';
import { misfit, mustBe } from './misfit.js';
import type { Reader } from './reader.js';
import { readShortText, writeShortText } from './short-text.js';
import { isWellFormed } from './utf8.js';
import { readVaruint } from './varint.js';
import type { Writer } from './writer.js';

function readText(reader: Reader, size: number): string {
  const at = reader.take(size);
  return readShortText(reader, at, size) ?? reader.utf8.read(at, at + size) ?? misfit('is not valid UTF-8');
}

/** Gives the number of bytes written. */
function writeText(writer: Writer, text: string): number {
  const at = writer.reserve(text.length * 3);
  let written = writeShortText(text, writer.bytes, at);
  if (written === undefined) {
    if (!isWellFormed(text)) misfit('holds half of a surrogate pair, which UTF-8 lacks');
    written = writer.utf8.write(text, at);
  }
  writer.at = at + written;
  return written;
}

/** .NET takes a string's byte count in at most five bytes. */
function readByteCount(reader: Reader): number {
  const at = reader.take(1);
  const first = reader.view.getUint8(at);
  // Most text is short, and this path is small enough for the engine to inline.
  if (first < 0x80) return first;
  reader.at = at;
  const count = readVaruint(reader);
  if (reader.at - at > 5) misfit('has a length of more than 5 bytes');
  return count;
}

const varintSize = (value: number): number => (value < 0x80 ? 1 : 1 + varintSize(value >>> 7));

/** BinaryWriter's string: a 7-bit varint byte count and UTF-8. */
export const stringCodec: Codec<string> = {
  min: 1,
  size: 'variable',
  read: (reader) => readText(reader, checkedCount(reader, readByteCount(reader), 1)),
  write(writer, value) {
    if (typeof value !== 'string') mustBe('text', value);
    // The count comes first but is known last. It is rarely wider than it would be for ASCII.
    const guess = varintSize(value.length);
    writer.reserve(guess);
    let size = writeText(writer, value);
    const width = varintSize(size);
    if (width > guess) writer.widen(size, width - guess);
    let at = writer.at - size - width;
    for (; size >= 0x80; size >>>= 7) writer.bytes[at++] = size | 0x80;
    writer.bytes[at] = size;
  },
};

/** BinaryWriter's char: one UTF-16 unit as bare UTF-8. */
export const charCodec: Codec<string> = {
  min: 1,
  size: 'variable',
  read(reader) {
    const lead = reader.at < reader.end ? u8At(reader.bytes, reader.at) : 0;
    if (lead >= 0xf0) misfit('is not a character that fits a .NET char');
    return readText(reader, lead < 0x80 ? 1 : lead < 0xe0 ? 2 : 3);
  },
  write(writer, value) {
    if (typeof value !== 'string' || value.length !== 1) mustBe('one character that fits a .NET char', value);
    writeText(writer, value);
  },
};
