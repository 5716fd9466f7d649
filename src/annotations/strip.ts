// Separates code from comments and strings. The code need not compile, so this is no parser: an unclosed quote spoils
// one line at most.
import type { SourceFile } from './source.js';

const COMMENTS = [/\/\*[^]*?(?:\*\/|$)/, /\/\/[^\n]*/];
const QUOTED = [/"(?:[^"\\\n]|\\.)*"/, /'(?:[^'\\\n]|\\.)*'/];
const RAW_STRING = /"""[^]*?"""/;
const VERBATIM_STRING = /@\$?"(?:[^"]|"")*"/;
const TEMPLATE_STRING = /`(?:[^`\\]|\\[^])*`/;
const REGEX_LITERAL = /\/(?<=(?:[(,=:[!&|?;{>]|return) ?\/)(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\//;

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'g');
const NOT_CSHARP = anyOf(...COMMENTS, RAW_STRING, VERBATIM_STRING, ...QUOTED);
const NOT_SCRIPT = anyOf(...COMMENTS, TEMPLATE_STRING, ...QUOTED, REGEX_LITERAL);
const HEX_STRING = /^["'][\da-f ]+["']$/i;

/** Stands in the code where a block comment began. */
export const COMMENT = '§';

/** A source with its comments and strings blanked, line for line. Strings of hex stay: they may be headers. */
export interface StrippedSource {
  source: SourceFile;
  text: string;
  /** The inside of each block comment, by its offset in `text`. */
  comments: Map<number, string>;
}

export function stripSource(source: SourceFile): StrippedSource {
  const comments = new Map<number, string>();
  const notCode = /\.cs$/i.test(source.path) ? NOT_CSHARP : NOT_SCRIPT;
  const text = source.text.replace(/\r\n?/g, '\n').replace(notCode, (found, at: number) => {
    if (HEX_STRING.test(found)) return found;
    const blank = found.replace(/[^\n]+/g, (line) => ' '.repeat(line.length));
    if (!found.startsWith('/*')) return blank;
    comments.set(at, found.slice(2, -2));
    return COMMENT + blank.slice(1);
  });
  return { source, text, comments };
}

/** Whether a script calls `definePacket` or its like, or imports it under another name. Comments and strings do not count. */
export const declaresPackets = (source: SourceFile): boolean =>
  /define(?:Packet|Call|Entity)/.test(source.text) &&
  /\bdefine(?:Packet|Call|Entity)\s*(?:[(<]|\sas\s)/.test(stripSource(source).text);
