import { quote, RuleError, type TextRange } from './rule-error.js';

export interface Token extends TextRange {
  readonly kind: 'number' | 'name' | 'string' | 'symbol' | 'end';
  /** A string without its quotes; a symbol or keyword in its one plain spelling. */
  readonly text: string;
}

/** What a Chinese keyboard or a spreadsheet types in place of ASCII. Each is one code unit, so offsets hold. */
const TYPED = '（）【】，《》＝！‘’“”';
const MEANT = `()[],<>=!''""`;
const TWIN = new RegExp(`[${TYPED}]`, 'g');

const TOKEN =
  /(?<number>\d+(?:\.\d+)?)|(?<name>\p{L}[\p{L}\p{M}\d_.]*)|(?<string>'[^']*'|"[^"]*")|(?<symbol>[=!<>]=|&&|\|\||[-+*/%^<>!()[\]{},])|\S/gu;

const KEYWORD = /^(?:and|or|not|in|between)$/i;
const SPELLED_OUT = new Map([
  ['&&', 'and'],
  ['||', 'or'],
  ['!', 'not'],
]);
const NEAR_MISSES = new Map([
  ['=', '=='],
  ['&', '&&'],
  ['|', '||'],
  ['≥', '>='],
  ['≤', '<='],
  ['≠', '!='],
  ['×', '*'],
  ['÷', '/'],
  ['–', '-'],
  ['−', '-'],
]);

/** Cuts a rule into tokens. */
export function tokenize(source: string): Token[] {
  const plain = source.replace(TWIN, (twin) => MEANT.charAt(TYPED.indexOf(twin)));
  return Array.from(plain.matchAll(TOKEN), ({ 0: text, index: start, groups }): Token => {
    const end = start + text.length;
    const token = (kind: Token['kind'], text: string) => ({ kind, text, source, start, end });
    if (groups?.number) return token('number', text);
    if (groups?.name) return KEYWORD.test(text) ? token('symbol', text.toLowerCase()) : token('name', text);
    // From the source, since full-width characters inside a string stay as they were typed.
    if (groups?.string) return token('string', source.slice(start + 1, end - 1));
    if (groups?.symbol) return token('symbol', SPELLED_OUT.get(text) ?? text);
    throw new RuleError('syntax', describeStray(text), { source, start, end });
  });
}

function describeStray(character: string): string {
  if (`'"`.includes(character)) return `This string has no closing ${character}.`;
  if (/\p{C}/u.test(character)) {
    const code = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0') ?? '';
    return `Unexpected invisible character U+${code}.`;
  }
  const meant = NEAR_MISSES.get(character) ?? character.normalize('NFKC');
  return `Unexpected ${quote(character)}.${meant === character ? '' : ` Did you mean ${quote(meant)}?`}`;
}
