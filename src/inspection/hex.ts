// Hex as people paste it: from a log, a debugger, source code or a dump.
import { toHex } from '../packets/index.js';
import { type CaptureFile, conversationOf, type Piece } from './captures/conversation.js';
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

/** What `tshark -z follow` prints around a stream. */
const FOLLOW_HEADING = /^(?:={20,}|(?:Follow|Filter|Node [01]): .*)$/gm;

function withSizes(words: string): string {
  return words.replace(UNSIZED, (_, rest: string, at: number) => {
    const { length } = readWords(rest, () => lineOf(words, at));
    if (length >= 0xffff) throw hexError(lineOf(words, at), 'This is too long for a Feather frame.');
    const size = length < 0xff ? [length] : [0xff, 0xff, (length + 1) & 0xff, (length + 1) >> 8];
    return ` ${toHex(Uint8Array.from(size))} ${rest}`;
  });
}

function readCode(text: string): Piece[] {
  const code = text.replace(COMMENT, (comment) => ` ${comment.replace(/[^\n]+/g, '')}`);
  return readArrays(code) ?? [{ bytes: readWords(withSizes(code.replace(HEX_CALL, ' '))) }];
}

/** `tshark -z follow,tcp,raw` prints a line of hex for each segment, with a tab before the server's. */
const readFollowed = (text: string): Piece[] =>
  text
    .split('\n')
    .flatMap((line, index): Piece[] =>
      line.trim() ? [{ bytes: readWords(line, () => index + 1), from: /^\s/.test(line) ? 'server' : 'client' }] : [],
    );

function readPieces(text: string): Piece[] {
  const followed = /^Follow: (.*)/m.exec(text.slice(0, 4096))?.[1];
  const rest = followed === undefined ? text : text.replace(FOLLOW_HEADING, '');
  if (followed?.endsWith(',raw')) return readFollowed(rest);
  const dump = readDump(rest);
  const strings = dump ? undefined : readStrings(rest);
  return dump ?? (strings ? [{ bytes: strings }] : readCode(rest));
}

/** Pasted hex, with its sides if it tells them. What is not hex is an `invalid` error that names its line. */
export function parseHex(pasted: string): CaptureFile {
  const text = pasted.replace(/\r\n?/g, '\n').replace(COLOUR, '').replace(COMMENT_LINE, '');
  const packets = readTcpdump(text);
  if (packets) return packets;
  const pieces = readPieces(text).filter(({ bytes }) => bytes.length > 0);
  return { conversations: pieces.length > 0 ? [conversationOf(pieces)] : [] };
}
