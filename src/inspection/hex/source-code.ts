// Bytes as a program spells them: arrays of numbers, and strings with escapes.
import type { Piece } from '../captures/conversation.js';
import { GrowingBytes } from '../growing-bytes.js';
import { hexError, lineOf } from './words.js';

/** What shows that numbers are a program's, so that `10` is ten: an assignment, a type, or `0x` beside plain numbers. */
const DECLARED = /=\s*[{[]|\b(?:s?byte|uint8|u8)\w*\s*(?:\[\s*\d*\s*\])?\s*[{[(]|\b(?:from|vec!)\s*\(?\[|Array\.of\(/i;
const MIXED = /^\s*[{[](?=[^{}[\]]*0x)(?:\s*(?:0x[\da-f]{1,2}|[1-9]\d*|0)\s*(?:,|(?=[}\]])))+\s*[}\]];?\s*$/i;
/** The first kind of bracket that the code has holds its numbers. The others hold sizes and casts. */
const LISTS = [
  ['{', '}', /\{([^{}]*)\}/g],
  ['[', ']', /\[([^[\]]*)\](?!\s*=)/g],
  ['(', ')', /\(([^()]*)\)/g],
] as const;
/** Wireshark names each array after the end that sent it. The first end is the client. */
const PEER = /\bpeer([01])_\d+\[\]\s*=\s*$/;
const NUMBER = /^(?:\(\w+\)\s*)?(-?)(0x[\da-f]+|[1-9]\d*|0)(?:_?u8|u)?$/i;

const STRING = /(["'])((?:\\.|(?!\1)[^\\\n])*)(\1?)|(?:\/\/|#).*/gi;
const STARTS_STRINGS = /^[^"'\\{/#]*(?:\bb["']|["'](?:[^\\\n]|\\[^x])*\\x)/i;
const CHARACTER = /\\x([\da-f]{2})|\\([0-7]{1,3})|\\(.)|(.)/gis;
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

/** The arrays in `code`, which has no comments, or nothing if it is not a program's. */
export function readArrays(code: string): Piece[] | undefined {
  const head = code.slice(0, 4096);
  if (!DECLARED.test(head) && !(head === code && MIXED.test(head))) return undefined;
  const bytes = new GrowingBytes();
  const [opener, closer, lists] = LISTS.find(([one]) => code.includes(one)) ?? LISTS[0];
  if (code.lastIndexOf(opener) > code.lastIndexOf(closer)) {
    throw hexError(lineOf(code, code.lastIndexOf(opener)), `This "${opener}" is never closed.`);
  }
  const pieces: Piece[] = [];
  for (const { 1: list = '', index: start } of code.matchAll(lists)) {
    const before = bytes.length;
    for (const { 0: item, index } of list.matchAll(/[^,\s][^,]*/g)) {
      const [, minus, digits] = NUMBER.exec(item.trimEnd()) ?? [];
      const value = Number(digits) * (minus ? -1 : 1);
      // Java's bytes are signed.
      if (value >= -128 && value <= 255) bytes.push(value & 255);
      else {
        const reason = 'is not a byte. In an array, write 81 in decimal or 0x51 in hex.';
        throw hexError(lineOf(code, start + 1 + index), `${JSON.stringify(item.trim().slice(0, 40))} ${reason}`);
      }
    }
    const peer = PEER.exec(code.slice(Math.max(0, start - 40), start))?.[1];
    pieces.push({
      bytes: bytes.from(before),
      from: peer === undefined ? undefined : peer === '0' ? 'client' : 'server',
    });
  }
  return bytes.length > 0 ? pieces : undefined;
}

/** The strings in `text`, such as Python's `b'\x07Q'`, or nothing if it has none with an escape. */
export function readStrings(text: string): Uint8Array | undefined {
  // Without an escape, b'0751' is what Python's hexlify gives.
  if (!text.includes('\\') || !STARTS_STRINGS.test(text.slice(0, 4096))) return undefined;
  const bytes = new GrowingBytes();
  const between = text.replace(
    STRING,
    (whole, _quote, content: string | undefined, closer: string | undefined, at: number) => {
      if (closer === '') throw hexError(lineOf(text, at), 'This string has no end. Is a quote missing?');
      for (const [typed, hex, octal, escaped, plain] of content?.matchAll(CHARACTER) ?? []) {
        const letter = plain ?? ESCAPES[escaped ?? ''] ?? /^["'\\]$/.exec(escaped ?? '')?.[0];
        const value = hex ? parseInt(hex, 16) : octal ? parseInt(octal, 8) : letter?.charCodeAt(0);
        if (value === undefined || value > (letter ? 127 : 255)) {
          throw hexError(lineOf(text, at), `${typed} is not a byte. Write it as \\x and two digits.`);
        }
        bytes.push(value);
      }
      return ' '.repeat(whole.length);
    },
  );
  const stray = between.search(/\\x|(?<![\w[])(?:0x)?\d/);
  if (stray >= 0) throw hexError(lineOf(text, stray), 'There is more than strings here.');
  return bytes.from(0);
}
