import { closest, distance } from 'fastest-levenshtein';

/** ` Did you mean "x"?` when one of the known names is a near miss, else nothing. */
export function suggest(name: string, known: readonly string[]): string {
  if (known.length === 0) return '';
  const typed = name.slice(0, 100).toLowerCase();
  const lowered = known.map((candidate) => candidate.toLowerCase());
  const best = closest(typed, lowered);
  const isNear = distance(typed, best) <= Math.max(2, typed.length / 3);
  return isNear ? ` Did you mean "${known[lowered.indexOf(best)] ?? best}"?` : '';
}
