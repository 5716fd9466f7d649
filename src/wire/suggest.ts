import { closest, distance } from 'fastest-levenshtein';

const lettersOf = (word: string) => Array.from(word).sort().join('');

/** ` Did you mean "x"?` when one of the known names is a near miss, else nothing. */
export function suggest(name: string, known: readonly string[]): string {
  if (known.length === 0) return '';
  const typed = name.slice(0, 100).toLowerCase();
  const lowered = known.map((candidate) => candidate.toLowerCase());
  const best = closest(typed, lowered);
  // Two edits make almost any short word into another, unless they only swap its letters.
  const edits = typed.length > 4 || lettersOf(typed) === lettersOf(best) ? Math.max(2, typed.length / 3) : 1;
  const isNear = distance(typed, best) <= edits;
  return isNear ? ` Did you mean "${known[lowered.indexOf(best)] ?? best}"?` : '';
}
