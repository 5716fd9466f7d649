// The only file that reaches iconv-lite. Nothing that `t` or `definePacket` needs may import it, or every browser
// bundle would carry the tables.
import iconv from 'iconv-lite';
import type { LeafType, Length } from '../description.js';
import type { Codec } from './codec.js';
import { lengthCodec, sizeOfRun } from './length.js';
import { misfit, mustBe, packetError } from './misfit.js';
import { i32, u32, u8 } from './numbers.js';

const FATAL = { fatal: true };

function textOf(bytes: Uint8Array): string {
  try {
    return iconv.decode(bytes, 'gbk', FATAL);
  } catch {
    return misfit('is not valid GBK');
  }
}

const PRIVATE_USE = /[\ue000-\uf8ff]/;

/** For what GBK lacks, iconv-lite writes `?`, or a look-alike of a private-use character. A round trip shows both. */
function exactBytes(text: string): Uint8Array | undefined {
  const bytes = iconv.encode(text, 'gbk');
  const isSuspect = bytes.includes(0x3f) || PRIVATE_USE.test(text);
  return !isSuspect || iconv.decode(bytes, 'gbk') === text ? bytes : undefined;
}

function bytesOf(text: unknown, replacement?: string): Uint8Array {
  if (typeof text !== 'string') mustBe('text', text);
  const standIn = (character: string) => {
    if (exactBytes(character)) return character;
    const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
    return replacement ?? misfit(`holds ${JSON.stringify(character)} (U+${code}), which GBK lacks`);
  };
  return exactBytes(text) ?? bytesOf(Array.from(text, standIn).join(''));
}

/** The text of GBK bytes. Bytes that are not GBK are a `packet` error. */
export function decodeGbk(bytes: Uint8Array): string {
  try {
    return textOf(bytes);
  } catch (error) {
    throw packetError('The text', error);
  }
}

/** The GBK bytes of text. A character that GBK lacks is a `packet` error, unless it has a `replacement`. */
export function encodeGbk(text: string, { replacement }: { replacement?: string } = {}): Uint8Array {
  try {
    return bytesOf(text, replacement);
  } catch (error) {
    throw packetError('The text', error);
  }
}

export function gbkCodec(declared: Length, replacement?: string): Codec<string> {
  if (replacement !== undefined) encodeGbk(replacement);
  const length = lengthCodec(declared);
  const isPlain = declared === 'rest';
  return {
    min: isPlain ? 1 : length.min(1),
    size: sizeOfRun(length),
    read(reader) {
      const bytes = reader.window(length.read(reader, 1));
      if (isPlain && bytes.length === 0) misfit('is empty, which plain text cannot be');
      const zero = length.kind === 'counted' ? -1 : bytes.indexOf(0);
      if (zero < 0) return textOf(bytes);
      return isPlain ? misfit('holds 00, which plain text cannot') : textOf(bytes.subarray(0, zero));
    },
    write(writer, value) {
      const bytes = bytesOf(value, replacement);
      if (isPlain && bytes.length === 0) misfit('is empty, which plain text cannot be');
      if (length.kind !== 'counted' && bytes.includes(0)) misfit('holds U+0000, which would end the text');
      const size = typeof declared === 'number' ? declared : bytes.length;
      if (bytes.length > size) misfit(`takes ${bytes.length} bytes in GBK, but has room for ${size}`);
      length.write(writer, size);
      writer.append(bytes);
      if (size > bytes.length) writer.zeros(size - bytes.length);
    },
  };
}

const NUMBER_TAG = 0x64;
const TEXT_TAG = 0x73;
const TAGS = { number: '64 (a number)', text: '73 (text)', either: '64 (a number) or 73 (text)' };

/** A tagged parameter of a format. */
export function paramCodec({ holds, signed, replacement }: LeafType & { kind: 'param' }): Codec<number | string> {
  const number = signed ? i32 : u32;
  const text = gbkCodec({ kind: 'int', bytes: 4, signed: false }, replacement);
  return {
    min: 5,
    size: holds === 'number' ? 'fixed' : 'variable',
    read(reader) {
      const tag = u8.read(reader);
      if (tag === NUMBER_TAG && holds !== 'text') return number.read(reader);
      if (tag === TEXT_TAG && holds !== 'number') return text.read(reader);
      return misfit(`must start with ${TAGS[holds]}, not ${tag.toString(16).padStart(2, '0')}`);
    },
    write(writer, value) {
      const isText = holds === 'either' ? typeof value === 'string' : holds === 'text';
      writer.byte(isText ? TEXT_TAG : NUMBER_TAG);
      (isText ? text : number).write(writer, value);
    },
  };
}
