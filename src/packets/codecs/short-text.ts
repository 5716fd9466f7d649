// A call to the platform's UTF-8 costs more than a whole small packet, so names and short lines are converted
// here. These paths take only what is plainly valid, and leave everything else, errors too, to the platform.
import type { Reader } from './reader.js';

/** Past these sizes in bytes, the platform is faster. It is much slower on text that is not ASCII. */
const SHORT_ASCII = 32;
const SHORT_OTHER = 192;
const TINY = 12;
/** The same for writing, in characters. */
const SHORT_TO_WRITE = 32;

const { fromCharCode } = String;
const isSurrogate = (unit: number): boolean => (unit & 0xf800) === 0xd800;

/** One reusable array for each number of characters. */
const unitsByCount: number[][] = [];
const unitsOf = (count: number): number[] => (unitsByCount[count] ??= Array.from({ length: count }, () => 0));

function ascii(bytes: Uint8Array, at: number, size: number): string | undefined {
  const units = unitsOf(size);
  let bits = 0;
  for (let index = 0; index < size; index++) bits |= units[index] = bytes[at + index] ?? 0;
  return bits < 0x80 ? fromCharCode(...units) : undefined;
}

/** Spelled out, because a call with exactly the right arguments is the cheapest way to a string. */
// prettier-ignore
function tinyAscii(view: DataView, at: number, size: number): string | undefined {
  const first = view.getInt32(at, true), second = view.getInt32(at + 4, true), third = view.getInt32(at + 8, true);
  // Shifting drops the bytes of the last word that lie past the text.
  const last = (size > 8 ? third : size > 4 ? second : first) << (-size * 8);
  if ((last | (size > 4 ? first : 0) | (size > 8 ? second : 0)) & 0x80808080) return undefined;
  const a = first & 0x7f, b = (first >> 8) & 0x7f, c = (first >> 16) & 0x7f, d = first >> 24;
  const e = second & 0x7f, f = (second >> 8) & 0x7f, g = (second >> 16) & 0x7f, h = second >> 24;
  const i = third & 0x7f, j = (third >> 8) & 0x7f, k = (third >> 16) & 0x7f, l = third >> 24;
  switch (size) {
    case 1: return fromCharCode(a);
    case 2: return fromCharCode(a, b);
    case 3: return fromCharCode(a, b, c);
    case 4: return fromCharCode(a, b, c, d);
    case 5: return fromCharCode(a, b, c, d, e);
    case 6: return fromCharCode(a, b, c, d, e, f);
    case 7: return fromCharCode(a, b, c, d, e, f, g);
    case 8: return fromCharCode(a, b, c, d, e, f, g, h);
    case 9: return fromCharCode(a, b, c, d, e, f, g, h, i);
    case 10: return fromCharCode(a, b, c, d, e, f, g, h, i, j);
    case 11: return fromCharCode(a, b, c, d, e, f, g, h, i, j, k);
    default: return fromCharCode(a, b, c, d, e, f, g, h, i, j, k, l);
  }
}

const decoded = new Uint16Array(SHORT_OTHER);

function basicPlane(bytes: Uint8Array, at: number, end: number): string | undefined {
  let count = 0;
  while (at < end) {
    let unit = bytes[at++] ?? 0;
    if (unit >= 0x80) {
      // A continuation byte is 10xxxxxx, so any other leaves more than six bits here.
      const second = (bytes[at++] ?? 0) ^ 0x80;
      const third = unit >= 0xe0 ? (bytes[at++] ?? 0) ^ 0x80 : 0;
      if (unit < 0xc2 || unit >= 0xf0 || (second | third) >= 0x40 || at > end) return undefined;
      if (unit < 0xe0) unit = ((unit & 0x1f) << 6) | second;
      else {
        unit = ((unit & 0x0f) << 12) | (second << 6) | third;
        if (unit < 0x800 || isSurrogate(unit)) return undefined;
      }
    }
    decoded[count++] = unit;
  }
  const units = unitsOf(count);
  for (let index = 0; index < count; index++) units[index] = decoded[index] ?? 0;
  return fromCharCode(...units);
}

/** The text of a few bytes of UTF-8, or `undefined` if it is better left to the platform. */
export function readShortText({ bytes, view }: Reader, at: number, size: number): string | undefined {
  if (size === 0) return '';
  if (size <= TINY && at + TINY <= bytes.length) return tinyAscii(view, at, size) ?? basicPlane(bytes, at, at + size);
  if (size > SHORT_OTHER) return undefined;
  const looksAscii = ((bytes[at] ?? 0) | (bytes[at + (size >> 1)] ?? 0)) < 0x80;
  if (!looksAscii) return basicPlane(bytes, at, at + size);
  return size > SHORT_ASCII ? undefined : (ascii(bytes, at, size) ?? basicPlane(bytes, at, at + size));
}

/** Writes a few characters and gives the number of bytes, or `undefined` if they are better left to the platform. */
export function writeShortText(text: string, bytes: Uint8Array, start: number): number | undefined {
  if (text.length > SHORT_TO_WRITE) return undefined;
  let at = start;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    if (unit < 0x80) bytes[at++] = unit;
    else if (isSurrogate(unit)) return undefined;
    else {
      if (unit >= 0x800) bytes[at++] = 0xe0 | (unit >> 12);
      bytes[at++] = unit >= 0x800 ? 0x80 | ((unit >> 6) & 0x3f) : 0xc0 | (unit >> 6);
      bytes[at++] = 0x80 | (unit & 0x3f);
    }
  }
  return at - start;
}
