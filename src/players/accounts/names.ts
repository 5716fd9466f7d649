import { foldName } from '../transactions/characters.js';
import { problem } from './problems.js';

const LONGEST = 64;
/** It leaves out unassigned characters too, which a later version of Unicode may fold differently. */
const NAME = new RegExp(`^(?!.*  )[\\p{L}\\p{N}][\\p{L}\\p{M}\\p{N} ._@+'-]{0,${LONGEST - 1}}$`, 'u');

const tidy = (typed: string): string =>
  typed
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .normalize('NFKC')
    .trim();

/** What is the same for every spelling of a name. There is none for text that cannot be a name. */
export const keyOf = (typed: string): string | undefined =>
  NAME.test(tidy(typed)) ? foldName(tidy(typed)) : undefined;

/** The name of a new account, as it is shown and as it is found. */
export function checkName(typed: string): { name: string; key: string } {
  const key = keyOf(typed);
  if (key !== undefined) return { name: tidy(typed), key };
  throw problem(
    'bad_name',
    `A name has up to ${LONGEST} letters and digits. After the first, it may also have single spaces and . _ @ + ' -`,
  );
}
