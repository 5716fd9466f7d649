// Rows of an offset, bytes and perhaps their text: xxd, hexdump, od, Wireshark, Format-Hex, Netty and hex editors.
import type { Piece } from '../captures/conversation.js';
import { GrowingBytes } from '../growing-bytes.js';
import { addWords, hexError, notHex } from './words.js';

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
  bytes.length <= MAX_ROW_BYTES &&
  column.length <= 8 * MAX_ROW_BYTES &&
  plainLetters(String.fromCharCode(...bytes)) === plainLetters(column);

/** Reads a dump's row after its offset, up to its column of text, which may itself look like hex. */
function readRow(bytes: GrowingBytes, row: string, line: number): void {
  const start = bytes.length;
  const gaps = /(?<=\S)(?:\s\s|\t)|\s[|>;]|$/g;
  for (let at = 0; at < row.length;) {
    gaps.lastIndex = at + 1;
    const end = gaps.exec(row)?.index ?? row.length;
    const group = row.slice(at, end);
    const before = bytes.length;
    const isLater = before > start;
    if (isLater && (/^\s*[|>;]/.test(group) || isTextOf(bytes.from(start), row.slice(at)))) return;
    const stop = addWords(bytes, group);
    if (stop >= 0) {
      // Tools differ in what they print for bytes beyond ASCII, but always print one character a byte.
      if (!isLater || row.slice(at).trim().length > before - start + 1) throw notHex(line, group, stop);
      bytes.length = before;
      return;
    }
    at = end;
  }
}

/** Rows in a row whose offsets follow on from each other. */
interface Run {
  /** Where it starts among all the bytes. */
  start: number;
  indent: number;
  /** Runs that go on from each other have the same. */
  stream: number;
}

/**
 * Wireshark indents the server's rows, and counts each side's offsets apart. If the indents have been lost, the offsets
 * still tell two sides, of which the first is taken for the client.
 */
function piecesOf(bytes: Uint8Array, runs: Run[], firstLine: number): Piece[] {
  const indents = [...new Set(runs.map(({ indent }) => indent))];
  const streams = new Set(runs.map(({ stream }) => stream)).size;
  const isInterleaved = streams < runs.length;
  if (indents.length !== 2 && isInterleaved && streams > 2)
    throw hexError(firstLine, 'This dump mixes the rows of more than two streams.');
  if (indents.length !== 2 && !isInterleaved) return [{ bytes }];
  return runs.map(({ start, indent, stream }, index) => {
    const isClient = indents.length === 2 ? indent === Math.min(...indents) : stream === 0;
    return { bytes: bytes.subarray(start, runs[index + 1]?.start), from: isClient ? 'client' : 'server' };
  });
}

function readRows(lines: string[], radix: number, firstLine: number): Piece[] {
  const bytes = new GrowingBytes();
  const runs: Run[] = [];
  /** The runs that another may go on from, by their indent and the offset at which they ended. */
  const ended = new Map<string, Run>();
  let last = { start: 0, end: -1, isRepeated: false };
  lines.forEach((typed, index) => {
    const [line, text, indent] = [firstLine + index, typed.trim(), typed.search(/\S/)];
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
    } else if (offset !== last.end || ended.has(`${indent} ${offset}`)) {
      const run = runs.at(-1);
      const earlier = ended.get(`${indent} ${offset}`);
      ended.delete(`${indent} ${offset}`);
      // A part of a dump may begin anywhere, on each side.
      const mayBegin = offset === 0 || !run || (runs.length === 1 && indent !== run.indent);
      if (!earlier && !mayBegin) {
        const end = last.end.toString(isOd ? 8 : radix);
        throw hexError(line, `The offset is ${digits}, but the row before ends at ${end}. Is a row missing?`);
      }
      if (run) ended.set(`${run.indent} ${last.end}`, run);
      runs.push({ start: bytes.length, indent, stream: earlier?.stream ?? runs.length });
    }
    const start = bytes.length;
    // PowerShell 7, known by its long offsets, leaves a single space between a full row and its text.
    readRow(bytes, (digits.length === 16 && SIXTEEN_BYTES.exec(row)?.[0]) || row, line);
    last = { start, end: offset + bytes.length - start, isRepeated: false };
  });
  return piecesOf(bytes.from(0), runs, firstLine);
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
export function readDump(text: string, firstLine = 1): Piece[] | undefined {
  const head = text
    .slice(0, 4096)
    .trim()
    .split(/\s*\n\s*/);
  const ruler = head.map((line) => RULER.exec(line)).find(Boolean);
  const isHeading = (line: string) => Boolean(ruler) && (RULER.test(line) || HEADING.test(line));
  const [first, second] = head.filter((line) => !isHeading(line));
  if (!startsWithOffset(first, second) && !(ruler && /^[\da-f]{8,16}\s+[\da-f]{2}\s/i.test(first ?? '')))
    return undefined;
  const rows = text.split('\n').map((line) => (isHeading(line.trim()) ? '' : line));
  return readRows(rows, ruler?.[1] === 'd' ? 10 : ruler?.[1] === 'o' ? 8 : 16, firstLine);
}
