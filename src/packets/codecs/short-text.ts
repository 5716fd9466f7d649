// A call to TextDecoder or TextEncoder costs more than a whole small packet, so names and short lines are converted
// here. These paths take only what is plainly valid, and leave everything else, errors too, to the platform.
import { u8At } from '../bytes.js';

const TINY = 12;
/** Past these sizes in bytes, the platform is faster. It is much slower on text that is not ASCII. */
const SHORT_ASCII = 32;
const SHORT_OTHER = 192;

const { fromCharCode } = String;

/** Four characters a call, which is the cheapest way to a string while joining still copies. */
function tinyAscii(bytes: Uint8Array, at: number, end: number): string | undefined {
  let text = '';
  for (; at < end; at += 4) {
    const left = end - at;
    const a = u8At(bytes, at);
    const b = left > 1 ? u8At(bytes, at + 1) : 0;
    const c = left > 2 ? u8At(bytes, at + 2) : 0;
    const d = left > 3 ? u8At(bytes, at + 3) : 0;
    if ((a | b | c | d) >= 0x80) return undefined;
    if (left > 2) text += left > 3 ? fromCharCode(a, b, c, d) : fromCharCode(a, b, c);
    else text += left > 1 ? fromCharCode(a, b) : fromCharCode(a);
  }
  return text;
}

/** One reusable array for each number of characters. */
const unitsByCount: number[][] = [];

function basicPlane(bytes: Uint8Array, start: number, end: number): string | undefined {
  let count = 0;
  for (let at = start; at < end; at++) if ((u8At(bytes, at) & 0xc0) !== 0x80) count++;
  const units = (unitsByCount[count] ??= Array.from({ length: count }, () => 0));
  let at = start;
  for (let index = 0; index < count; index++) {
    let unit = u8At(bytes, at++);
    if (unit >= 0x80) {
      // A continuation byte is 10xxxxxx, so any other leaves more than six bits here.
      const second = u8At(bytes, at++) ^ 0x80;
      const third = unit >= 0xe0 ? u8At(bytes, at++) ^ 0x80 : 0;
      if (unit < 0xc2 || unit >= 0xf0 || (second | third) >= 0x40) return undefined;
      if (unit < 0xe0) unit = ((unit & 0x1f) << 6) | second;
      else {
        unit = ((unit & 0x0f) << 12) | (second << 6) | third;
        if (unit < 0x800 || (unit & 0xf800) === 0xd800) return undefined;
      }
    }
    units[index] = unit;
  }
  return at === end ? fromCharCode(...units) : undefined;
}

/** The text of a few bytes of UTF-8, or `undefined` if it is better left to TextDecoder. */
export function shortText(bytes: Uint8Array, at: number, size: number): string | undefined {
  const end = at + size;
  if (size <= TINY) return tinyAscii(bytes, at, end) ?? basicPlane(bytes, at, end);
  const looksAscii = (u8At(bytes, at) | u8At(bytes, at + (size >> 1))) < 0x80;
  return size <= (looksAscii ? SHORT_ASCII : SHORT_OTHER) ? basicPlane(bytes, at, end) : undefined;
}

/** Copies a few characters of ASCII, or gives false if they are better left to TextEncoder. */
export function copyShortAscii(text: string, bytes: Uint8Array, at: number): boolean {
  if (text.length > SHORT_ASCII) return false;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    if (unit >= 0x80) return false;
    bytes[at + index] = unit;
  }
  return true;
}
