// Words of hex, such as `07`, `0x7` or `07490e`, between any punctuation.
import { RealmgateError } from '../../wire/index.js';
import { GrowingBytes } from '../growing-bytes.js';

const NIBBLES = Int8Array.from({ length: 128 }, (_, code) =>
  '0123456789abcdef'.indexOf(String.fromCharCode(code | 32)),
);
const SEPARATOR = /[\s,;:\-|[\]{}()"'`，\u200b]/;

export const hexError = (line: number, message: string): RealmgateError =>
  new RealmgateError('invalid', `Line ${line} of the hex: ${message}`);

const nibbleAt = (text: string, at: number): number => {
  const code = text.charCodeAt(at);
  return code >= 48 ? (NIBBLES[code] ?? -1) : -1;
};

/** Adds the words of hex in `text` to `bytes`. Gives the offset of the first that is none, or -1. */
export function addWords(bytes: GrowingBytes, text: string): number {
  for (let at = 0; at < text.length;) {
    const word = at;
    const code = text.charCodeAt(at);
    const hasPrefix = (code === 48 || code === 92) && (text.charCodeAt(at + 1) | 32) === 120;
    const start = hasPrefix ? at + 2 : at;
    for (at = start; nibbleAt(text, at) >= 0;) at++;
    if (at === word && (code === 32 || SEPARATOR.test(text.charAt(at)))) at++;
    else if (hasPrefix && at - start === 1) bytes.push(nibbleAt(text, start));
    else if (at === start || (at - start) % 2 > 0) return word;
    else
      for (let digit = start; digit < at; digit += 2)
        bytes.push(nibbleAt(text, digit) * 16 + nibbleAt(text, digit + 1));
  }
  return -1;
}

export function notHex(line: number, text: string, at: number): RealmgateError {
  const word = /^\S*/.exec(text.slice(at, at + 40))?.[0] ?? '';
  const digits = /^(?:0x)?([\da-f]*)(?![\p{L}\d])/iu.exec(text.slice(at))?.[1] ?? '';
  const reason = digits ? `has an odd number of digits (${digits.length}), and a byte takes two` : 'is not hex';
  return hexError(line, `${JSON.stringify(word)} ${reason}.`);
}

/** The line that holds the character at `at`. */
export const lineOf = (text: string, at: number): number => text.slice(0, at).split('\n').length;

/** `lineAt` gives the line of an offset, for a text that is part of a longer one. */
export function readWords(text: string, lineAt = (at: number) => lineOf(text, at)): Uint8Array {
  const bytes = new GrowingBytes();
  const stop = addWords(bytes, text);
  if (stop >= 0) throw notHex(lineAt(stop), text, stop);
  return bytes.from(0);
}
