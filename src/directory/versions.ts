import satisfies from 'semver/functions/satisfies.js';
import validRange from 'semver/ranges/valid.js';
import { z } from 'zod';

const RANGE_MARK = /[\^~<>=*|]|\s-\s|^(\d+\.){0,2}[xX](\.[xX])*$/;

/** An entry with a semver operator or wildcard is a range. Any other is exact text. */
const isRange = (entry: string) => RANGE_MARK.test(entry);

export const versionList = z
  .array(
    z
      .string()
      .trim()
      .min(1)
      .max(100)
      .refine((entry) => !isRange(entry) || validRange(entry) !== null, 'This is not a valid semver range'),
  )
  .min(1, 'List at least one version, or leave it out to accept any')
  .max(100);

/** Whether a client's version is one of those accepted. Nothing is coerced: `1.02e` does not pass for `1.02d`. */
export function acceptsVersion(accepted: string[] | null, version: string | undefined): boolean {
  if (accepted === null) return true;
  if (version === undefined) return false;
  return accepted.some((entry) => (isRange(entry) ? satisfies(version, entry) : entry === version));
}
