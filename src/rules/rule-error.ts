import { lastOf, RealmgateError } from '../wire/index.js';

export type RuleErrorKind = 'syntax' | 'unknown-name' | 'type' | 'arithmetic';

/** A stretch of a rule's text, as string offsets. */
export interface TextRange {
  readonly source: string;
  readonly start: number;
  readonly end: number;
}

export const textAt = ({ source, start, end }: TextRange): string => source.slice(start, end);

/** A fault in a rule. The message names the cause and draws a caret under the place. */
export class RuleError extends RealmgateError {
  override name = 'RuleError';
  readonly kind: RuleErrorKind;
  /** The cause alone, on one line. */
  readonly reason: string;
  /** The offset of the place in the rule's text, from 0. */
  readonly position: number;
  readonly length: number;
  /** From 1, like `column`. */
  readonly line: number;
  readonly column: number;

  constructor(kind: RuleErrorKind, reason: string, place: TextRange) {
    const lines = place.source.slice(0, place.start).split(LINE_BREAK);
    const before = lastOf(lines) ?? '';
    const column = before.length + 1;
    super('rule', `${reason} (line ${lines.length}, column ${column})\n${pointAt(place, before)}`);
    this.kind = kind;
    this.reason = reason;
    this.position = place.start;
    this.length = place.end - place.start;
    this.line = lines.length;
    this.column = column;
  }
}

const LINE_BREAK = /\r\n?|\n/;
/** Characters shown on each side of the place. */
const CONTEXT_CHARACTERS = 60;
/** Characters that take two columns of a terminal. */
const WIDE = /[\p{sc=Han}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u30ff\uff01-\uff60]/gu;

const printable = (text: string) => text.replace(/[\p{Cc}\p{Cf}\u2028\u2029]/gu, ' ');
const widthOf = (text: string) => text.replace(WIDE, '..').length;
const clip = (text: string) => (text.length > CONTEXT_CHARACTERS ? `${text.slice(0, CONTEXT_CHARACTERS)}…` : text);

/** Someone's text inside a message: short, and on one line. */
export const quote = (text: string): string => `"${printable(clip(text))}"`;

function pointAt({ source, start, end }: TextRange, before: string): string {
  const left = before.length > CONTEXT_CHARACTERS ? `…${before.slice(-CONTEXT_CHARACTERS)}` : before;
  const right = clip(source.slice(start).split(LINE_BREAK, 1)[0] ?? '');
  const carets = '^'.repeat(Math.max(1, widthOf(right.slice(0, end - start))));
  return `  ${printable(left + right)}\n  ${' '.repeat(widthOf(left))}${carets}`;
}
