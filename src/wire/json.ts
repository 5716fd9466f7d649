import { messageOf } from './errors.js';

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split('\n').length;

/** V8 gives a fault's position, or else quotes the text from this many characters before it. */
const QUOTED_BEFORE = 10;

/** `JSON.parse` for a file that people edit. Its error is one sentence, with the line. */
export function parseJsonFile(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    const [, what = messageOf(cause), position, isCut, quoted] =
      /^(.*?)(?: at position (\d+).*|, (\.{3})?"(.*)"(?:\.{3})? is not valid JSON)$/s.exec(messageOf(cause)) ?? [];
    const found = quoted === undefined || !isCut ? -1 : text.indexOf(quoted);
    const at = position === undefined ? found + QUOTED_BEFORE : Number(position);
    const where =
      position !== undefined || found >= 0 ? ` on line ${lineAt(text, at)}` : quoted ? ' near its start' : '';
    throw new Error(`${what.replace(/\s+/g, ' ')}${where}.`, { cause });
  }
}
