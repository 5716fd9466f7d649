// Hex as people paste it: from a log, a debugger, source code, or a dump by xxd, hexdump, od, tcpdump or Wireshark.
import { RealmgateError } from '../wire/index.js';

/** `*` in a dump stands for repeated rows, so a few characters could ask for any amount of memory. */
const MAX_BYTES = 256 * 2 ** 20;
/** The widest row that xxd prints. */
const MAX_ROW_BYTES = 256;
const NIBBLES = Int8Array.from({ length: 128 }, (_, code) =>
  '0123456789abcdef'.indexOf(String.fromCharCode(code | 32)),
);
const SEPARATOR = /[\s,;:\-|[\]{}()"'`，\u200b]/;
const COMMENT = /(?:\/\/|#).*|<Buffer\b|>$/gm;
const ROW = /^(?:0x)?([\da-f]{4,16})(?:(h?:)\s|\s|$)(.*)$/i;

const hexError = (line: number, message: string): RealmgateError =>
  new RealmgateError('invalid', `Line ${line} of the hex: ${message}`);

const nibbleAt = (text: string, at: number): number => {
  const code = text.charCodeAt(at);
  return code >= 48 ? (NIBBLES[code] ?? -1) : -1;
};

/** Bytes that grow as they are read. */
class GrowingBytes {
  length = 0;
  #bytes = new Uint8Array(256);

  push(byte: number): void {
    this.#makeRoom(this.length + 1);
    this.#bytes[this.length++] = byte;
  }

  /** Adds `count` bytes that repeat those from `start` on. Each copy doubles what there is to copy. */
  repeat(start: number, count: number): void {
    const end = this.length + count;
    this.#makeRoom(end);
    while (this.length < end) {
      const size = Math.min(this.length - start, end - this.length);
      this.#bytes.copyWithin(this.length, start, start + size);
      this.length += size;
    }
  }

  #makeRoom(size: number): void {
    if (size <= this.#bytes.length) return;
    const grown = new Uint8Array(Math.max(size, this.#bytes.length * 2));
    grown.set(this.#bytes);
    this.#bytes = grown;
  }

  from(start: number): Uint8Array {
    return this.#bytes.subarray(start, this.length);
  }

  /** Adds the words of hex in `text`. Gives the offset of the first that is none, or -1. */
  read(text: string): number {
    for (let at = 0; at < text.length;) {
      const word = at;
      const code = text.charCodeAt(at);
      const hasPrefix = (code === 48 || code === 92) && (text.charCodeAt(at + 1) | 32) === 120;
      const start = hasPrefix ? at + 2 : at;
      for (at = start; nibbleAt(text, at) >= 0;) at++;
      if (at === word && (code === 32 || SEPARATOR.test(text.charAt(at)))) at++;
      else if (hasPrefix && at - start === 1) this.push(nibbleAt(text, start));
      else if (at === start || (at - start) % 2 > 0) return word;
      else
        for (let digit = start; digit < at; digit += 2)
          this.push(nibbleAt(text, digit) * 16 + nibbleAt(text, digit + 1));
    }
    return -1;
  }
}

function notHex(line: number, text: string, at: number): RealmgateError {
  const word = /^\S*/.exec(text.slice(at, at + 40))?.[0] ?? '';
  const digits = /^(?:0x)?([\da-f]*)(?![\p{L}\d])/iu.exec(text.slice(at))?.[1] ?? '';
  const reason = digits ? `has an odd number of digits (${digits.length}), and a byte takes two` : 'is not hex';
  return hexError(line, `${JSON.stringify(word)} ${reason}.`);
}

/** Whether `column` is `bytes` as a dump prints them beside their hex. */
function isTextOf(bytes: Uint8Array, column: string): boolean {
  if (bytes.length > MAX_ROW_BYTES) return false;
  let printed = '';
  for (const byte of bytes) if (byte !== 32) printed += byte > 32 && byte < 127 ? String.fromCharCode(byte) : '.';
  return printed === column.replaceAll(' ', '');
}

/** Reads a dump's row after its offset, up to its column of text, which may itself look like hex. */
function readRow(bytes: GrowingBytes, row: string, line: number): void {
  const start = bytes.length;
  const gaps = /\s{2,}|\t|\s[|>;]|$/g;
  for (let at = 0; at < row.length;) {
    gaps.lastIndex = at + 1;
    const end = gaps.exec(row)?.index ?? row.length;
    const group = row.slice(at, end);
    const before = bytes.length;
    const isLater = before > start;
    if (isLater && (/^\s*[|>;]/.test(group) || isTextOf(bytes.from(start), row.slice(at)))) return;
    const stop = bytes.read(group);
    if (stop >= 0) {
      // Tools differ in what they print for bytes beyond ASCII, but always print one character a byte.
      if (!isLater || row.slice(at).trim().length > before - start + 1) throw notHex(line, group, stop);
      bytes.length = before;
      return;
    }
    at = end;
  }
}

function readDump(lines: string[]): Uint8Array {
  const bytes = new GrowingBytes();
  /** Where rows have ended. Wireshark counts each direction of a stream apart, so a row may go on from any of them. */
  const ends = new Set<number>();
  let last = { start: 0, end: -1, isRepeated: false };
  lines.forEach((text, index) => {
    const line = index + 1;
    if (text === '*') last.isRepeated = true;
    if (text === '' || text === '*') return;
    const [, digits, colon, row = ''] = ROW.exec(text) ?? [];
    if (digits === undefined)
      throw hexError(line, `${JSON.stringify(text.slice(0, 40))} is no row of a dump: it starts with no offset.`);
    // od counts in octal, with seven digits. So does plain hexdump in hex, and both swap the bytes of each pair.
    const isOd = digits.length === 7 && !colon;
    if (isOd && /^\s*\w{4,}/.test(row))
      throw hexError(line, 'This dump swaps its bytes. Make it with hexdump -C or xxd.');
    const offset = parseInt(digits, isOd ? 8 : 16);
    if (last.isRepeated) {
      if (bytes.length + offset - last.end > MAX_BYTES) throw hexError(line, `The dump is over ${MAX_BYTES} bytes.`);
      if (bytes.length === last.start) throw hexError(line, 'The "*" before this row has no row to repeat.');
      if (offset < last.end) throw hexError(line, `The offset ${digits} goes back, after a "*".`);
      bytes.repeat(last.start, offset - last.end);
    } else if (!ends.delete(offset) && offset > 0 && last.end >= 0) {
      throw hexError(
        line,
        `The offset is ${digits}, but the row before ends at ${last.end.toString(16)}. Is a row missing?`,
      );
    }
    const start = bytes.length;
    readRow(bytes, row, line);
    last = { start, end: offset + bytes.length - start, isRepeated: false };
    ends.add(last.end);
  });
  return bytes.from(0);
}

/** A leading word is an offset only on evidence: frames are often pasted with a word for each field. */
function isDump(text: string): boolean {
  const [first = '', second = ''] = text
    .slice(0, 4096)
    .trim()
    .split(/\s*[\r\n]\s*/);
  const [, digits, colon, row = ''] = ROW.exec(first) ?? [];
  if (digits === undefined || row === '') return false;
  const isRowOfBytes = /^\s*[\da-f]{2}(?:\s|$)/i.test(row);
  if (colon || /\s\|.*\|$/.test(row) || (/^0+$/.test(digits) && (isRowOfBytes || digits.length === 7))) return true;
  const next = ROW.exec(second)?.[1];
  const step = next?.length === digits.length ? parseInt(next, 16) - parseInt(digits, 16) : 0;
  return isRowOfBytes && ([8, 16, 32].includes(step) || /\s{2}\S*\.\S*$/.test(row));
}

/** The bytes of pasted hex. What is not hex is an `invalid` error that names its line. */
export function parseHex(text: string): Uint8Array {
  const uncommented = text.replace(/^[^\S\r\n]*(?:\/\/|#).*/gm, '');
  if (isDump(uncommented)) return readDump(uncommented.split(/\r\n?|\n/).map((line) => line.trim()));
  const words = uncommented.replace(COMMENT, '');
  const bytes = new GrowingBytes();
  const stop = bytes.read(words);
  if (stop >= 0) throw notHex(words.slice(0, stop).split(/\r\n?|\n/).length, words, stop);
  return bytes.from(0);
}
