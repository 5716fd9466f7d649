import { compareIds, type Bounds } from '../ranges.js';
import { MARK, MAX_KEY_BYTES } from './rows.js';
import { LONG_IDS, type Span } from './table-queries.js';

/** The first text after all that begin with `prefix`, if there is one. */
function endOf(prefix: string): string | undefined {
  const letters = Array.from(prefix);
  while (letters.at(-1) === '\u{10ffff}') letters.pop();
  const last = letters.pop()?.codePointAt(0);
  return last === undefined ? undefined : letters.join('') + String.fromCodePoint(last === 0xd7ff ? 0xe000 : last + 1);
}

/** The longest start of an id that can bound a primary key, with a byte to spare for `endOf`. */
function clipped(id: string): string {
  const [text = ''] = id.split('\0', 1);
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(MAX_KEY_BYTES - 1)).read);
}

/**
 * The spans that hold a range, and maybe a few rows beside it. Hashed keys lie together among the others, in no useful
 * order, so they are skipped there and read through their own index.
 */
export function spansOf({ prefix, start }: Bounds): Span[] {
  const [from, to] = [clipped(start), endOf(clipped(prefix))];
  const afterHashes = endOf(MARK) ?? '';
  const spans: (Span & { from: string })[] = [
    { index: 'id', from, to: to !== undefined && compareIds(to, MARK) < 0 ? to : MARK },
    { index: 'id', from: compareIds(from, afterHashes) > 0 ? from : afterHashes, to },
    { index: LONG_IDS, from: start, to: endOf(prefix) },
  ];
  return spans.filter((span) => span.to === undefined || compareIds(span.from, span.to) < 0);
}
