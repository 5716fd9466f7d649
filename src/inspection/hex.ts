// Hex as people paste it: from a log, a debugger, source code or a dump.
import { readDump } from './hex/dump.js';
import { readArrays, readStrings } from './hex/source-code.js';
import { readTcpdump } from './hex/tcpdump.js';
import { hexError, lineOf, readWords } from './hex/words.js';

/** A line that is a comment or a Markdown fence. Feather's sources keep whole frames in comments, as `// __ 51 …`. */
const COMMENT_LINE = /^[^\S\n]*(?:\/\/(?![^\S\n]*__)|#|```).*/gm;
const COMMENT = /^[^\S\n]*\/\/(?=[^\S\n]*__)|(?:\/\/|#).*|\/\*[^]*?(?:\*\/|$(?![^]))|<Buffer\b|>$/gm;
// eslint-disable-next-line no-control-regex -- xxd and logs colour their output.
const COLOUR = /\x1b\[[\d;]*m/g;
const HEX_CALL = /\b(?:bytes\.|bytearray\.)?fromhex\(|\bBuffer\.from\((?=["'])|,\s*["']hex["']|\bb(?=["'])/gi;
/** A Feather frame whose size is left to count. It ends with its line. */
const UNSIZED = /__((?:(?!__).)*)/g;

const hexByte = (byte: number): string => byte.toString(16).padStart(2, '0');

function withSizes(words: string): string {
  return words.replace(UNSIZED, (_, rest: string, at: number) => {
    const { length } = readWords(rest, () => lineOf(words, at));
    if (length >= 0xffff) throw hexError(lineOf(words, at), 'This is too long for a Feather frame.');
    const size = length < 0xff ? [length] : [0xff, 0xff, (length + 1) & 0xff, (length + 1) >> 8];
    return ` ${size.map(hexByte).join('')} ${rest}`;
  });
}

function readCode(text: string): Uint8Array {
  const code = text.replace(COMMENT, (comment) => ` ${comment.replace(/[^\n]+/g, '')}`);
  return readArrays(code) ?? readWords(withSizes(code.replace(HEX_CALL, ' ')));
}

/** The bytes of pasted hex. What is not hex is an `invalid` error that names its line. */
export function parseHex(pasted: string): Uint8Array {
  const text = pasted.replace(/\r\n?/g, '\n').replace(COLOUR, '').replace(COMMENT_LINE, '');
  return readTcpdump(text) ?? readDump(text) ?? readStrings(text) ?? readCode(text);
}
