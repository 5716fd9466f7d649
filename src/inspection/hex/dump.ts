// Rows of an offset, bytes and perhaps their text: xxd, hexdump, od, Wireshark, Format-Hex, Netty and hex editors.
import { GrowingBytes, hexError, notHex } from './words.js';

/** `*` in a dump stands for repeated rows, so a few characters could ask for any amount of memory. */
const MAX_BYTES = 256 * 2 ** 20;
/** The widest row that xxd prints. */
const MAX_ROW_BYTES = 256;
const ROW = /^\|?(?:0x)?([\da-f]{4,16})(?:(h?:|\|)\s|\s|$)(.*)$/is;
const SIXTEEN_BYTES = /^(?:\s*[\da-f]{2}(?=\s)){16}/i;
/** The line that numbers the columns. HxD's also says whether it counts in hex, decimal or octal. */
const RULER = /^(?:offset\s*(?:\(([hdo])\))?|\|)?\s*0?0\s+0?1\s+0?2\s+0?3\s+0?4\s+0?5\s+0?6\s+0?7\b/i;
/** What else stands above the rows: a border, the columns' names, or a title such as Format-Hex's `Path: …`. */
const HEADING = /^(?:[-+][-+ ]+$|offset\s|(?![\da-f]+h?:)\p{L}+\s?[:：])/iu;

const plainLetters = (text: string): string => text.replace(/[^!-~]|\./g, '');

/** Whether `column` is `bytes` as a dump prints them beside their hex. Tools agree only on the letters of ASCII. */
const isTextOf = (bytes: Uint8Array, column: string): boolean =>
  bytes.length <= MAX_ROW_BYTES && plainLetters(String.fromCharCode(...bytes)) === plainLetters(column);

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

function readRows(lines: string[], radix: number, firstLine: number): Uint8Array {
  const bytes = new GrowingBytes();
  /** Where rows have ended. Wireshark counts each direction of a stream apart, so a row may go on from any of them. */
  const ends = new Set<number>();
  let last = { start: 0, end: -1, isRepeated: false };
  lines.forEach((text, index) => {
    const line = firstLine + index;
    if (text === '*') last.isRepeated = true;
    if (text === '' || text === '*') return;
    const [, digits, colon, row = ''] = ROW.exec(text) ?? [];
    if (digits === undefined)
      throw hexError(line, `${JSON.stringify(text.slice(0, 40))} is no row of a dump: it starts with no offset.`);
    // od counts in octal, with seven digits. So does plain hexdump in hex, and both swap the bytes of each pair.
    const isOd = digits.length === 7 && !colon;
    if (isOd && /^\s*\w{4,}/.test(row))
      throw hexError(line, 'This dump swaps its bytes. Make it with hexdump -C or xxd.');
    const offset = parseInt(digits, isOd ? 8 : radix);
    if (last.isRepeated) {
      if (bytes.length + offset - last.end > MAX_BYTES) throw hexError(line, `The dump is over ${MAX_BYTES} bytes.`);
      if (bytes.length === last.start) throw hexError(line, 'The "*" before this row has no row to repeat.');
      if (offset < last.end) throw hexError(line, `The offset ${digits} goes back, after a "*".`);
      bytes.repeat(last.start, offset - last.end);
    } else if (!ends.delete(offset) && offset > 0 && last.end >= 0) {
      throw hexError(
        line,
        `The offset is ${digits}, but the row before ends at ${last.end.toString(isOd ? 8 : radix)}. Is a row missing?`,
      );
    }
    const start = bytes.length;
    // PowerShell 7, known by its long offsets, leaves a single space between a full row and its text.
    readRow(bytes, (digits.length === 16 && SIXTEEN_BYTES.exec(row)?.[0]) || row, line);
    last = { start, end: offset + bytes.length - start, isRepeated: false };
    ends.add(last.end);
  });
  return bytes.from(0);
}

/** A leading word is an offset only on evidence: frames are often pasted with a word for each field. */
function startsWithOffset(first = '', second = ''): boolean {
  const [, digits, colon, row = ''] = ROW.exec(first) ?? [];
  if (digits === undefined || row === '') return false;
  const isRowOfBytes = /^\s*[\da-f]{2}(?:\s|$)/i.test(row);
  if (colon || /\s\|.*\|$/.test(row) || (/^0+$/.test(digits) && (isRowOfBytes || digits.length === 7))) return true;
  const next = ROW.exec(second)?.[1];
  const step = next?.length === digits.length ? parseInt(next, 16) - parseInt(digits, 16) : 0;
  return isRowOfBytes && ([8, 16, 32].includes(step) || /\s{2}\S*\.\S*$/.test(row));
}

/** The bytes of a dump, or nothing if the text is no dump. */
export function readDump(text: string, firstLine = 1): Uint8Array | undefined {
  const head = text
    .slice(0, 4096)
    .trim()
    .split(/\s*\n\s*/);
  const ruler = head.map((line) => RULER.exec(line)).find(Boolean);
  const isHeading = (line: string) => Boolean(ruler) && (RULER.test(line) || HEADING.test(line));
  const [first, second] = head.filter((line) => !isHeading(line));
  if (!startsWithOffset(first, second) && !(ruler && /^[\da-f]{8,16}\s+[\da-f]{2}\s/i.test(first ?? '')))
    return undefined;
  const lines = text.split('\n').map((line) => line.trim());
  const rows = lines.map((line) => (isHeading(line) ? '' : line));
  return readRows(rows, ruler?.[1] === 'd' ? 10 : ruler?.[1] === 'o' ? 8 : 16, firstLine);
}
