// Which client versions a channel takes.
import Range from 'semver/classes/range.js';
import satisfies from 'semver/functions/satisfies.js';
import validRange from 'semver/ranges/valid.js';
import { z } from 'zod';

/** An entry with an operator or a wildcard is a range. Any other is exact text. */
const RANGE = /[\^~<>=*|]|\s-\s|^v?(\d+\.){0,3}[xX](\.[xX])*$/;
/** Other ways in which people write a range, such as `1.x.3`, `1.2+`, `1.0-1.5`, `1.0..1.5` and `[1.0,2.0)`. */
const OTHER_RANGE = /^v?(\d+\.)+[xX](\.|$)|^[\d.]+\+$|^\d+\.\d+-\d+\.\d+$|\d\.\.+\d|^[[(].*,.*[\])]$|[≤≥]|\s[–—]\s/;
const NOT_A_RANGE = 'This is not a valid semver range. Write one such as ^2.1.0, 1.2.x, ">=1.0 <2" or "1.0 - 1.5"';

const NUMBERS = /^v?(\d+(?:\.\d+){0,3})(?:\+[\w.-]+)?$/;
const FOUR_NUMBERS = /^(\^|~|[<>]?=?)v?(\d+)\.(\d+)\.(\d+)\.(\d+|[xX*])$/;

/** A version must compare with `numbers` as `operator` says. A pre-release lies just below its numbers. */
interface Bound {
  operator: string;
  numbers: number[];
  isPrerelease?: boolean;
}

/** Semver knows three numbers, so a term with four is taken apart here. */
function boundsOf(term: string): Bound[] | undefined {
  const [, operator, ...parts] = FOUR_NUMBERS.exec(term) ?? [];
  if (operator === undefined) return semverBoundsOf(term);
  const [major = 0, minor = 0, patch = 0, build = 0] = parts.map(Number);
  const isWild = Number.isNaN(build);
  const numbers = [major, minor, patch, isWild ? 0 : build];
  const next = [major, minor, patch + 1];
  const from = { operator: '>=', numbers };
  if (operator === '^' || operator === '~')
    return semverBoundsOf(`${operator}${major}.${minor}.${patch}`)?.concat(from);
  if (!isWild || operator === '>=' || operator === '<') return [{ operator: operator || '=', numbers }];
  if (operator === '>') return [{ operator: '>=', numbers: next }];
  return [{ operator: '<', numbers: next }, ...(operator === '<=' ? [] : [from])];
}

function semverBoundsOf(term: string): Bound[] | undefined {
  if (validRange(term) === null) return undefined;
  // The comparator of `*` has no value.
  const comparators = new Range(term).set.flat().filter(({ value }) => value !== '');
  return comparators.map(({ operator, semver: { major, minor, patch, prerelease } }) => ({
    operator: operator || '=',
    numbers: [major, minor, patch],
    isPrerelease: prerelease.length > 0,
  }));
}

/** What semver refuses may have four numbers, or zeros that lead. Such a range is read term by term. */
function boundsOfTerms(text: string): Bound[] | undefined {
  const terms = text
    .replace(/^\s*(\S+)\s+-\s+(\S+)\s*$/, '>=$1 <=$2')
    .replace(/([\^~<>=])\s+/g, '$1')
    .replace(/(?<=^|[\s.^~<>=v])0+(?=\d)/g, '')
    .replace(/[xX*](\.[xX*])+/g, 'x')
    .split(/\s+/);
  return allOrNothing(terms.map(boundsOf))?.flat();
}

/** The alternatives of a range, each with the bounds that a version must all meet. Nothing if it is not understood. */
const parseRange = (range: string): Bound[][] | undefined =>
  allOrNothing(range.split('||').map((alternative) => semverBoundsOf(alternative) ?? boundsOfTerms(alternative)));

const allOrNothing = <T>(items: (T | undefined)[]) => (items.every((item) => item !== undefined) ? items : undefined);

function meets(version: number[], { operator, numbers, isPrerelease }: Bound): boolean {
  const difference = [0, 1, 2, 3].map((at) => (version[at] ?? 0) - (numbers[at] ?? 0)).find(Boolean);
  const order = difference ?? Number(isPrerelease === true);
  return operator.includes(order < 0 ? '<' : order > 0 ? '>' : '=');
}

function testFor(entry: string): (version: string) => boolean {
  const alternatives = RANGE.test(entry) && parseRange(entry);
  if (!alternatives) return (version) => version === entry;
  return (version) => {
    const numbers = NUMBERS.exec(version.trim())?.[1]?.split('.').map(Number);
    if (!numbers) return satisfies(version, entry);
    return alternatives.some((bounds) => bounds.every((bound) => meets(numbers, bound)));
  };
}

const listOf = (isUnderstood: (entry: string) => boolean) =>
  z
    .array(z.string().trim().min(1).max(100).refine(isUnderstood, NOT_A_RANGE))
    .min(1, 'List at least one version, or leave it out to accept any')
    .max(100);

export const versionList = listOf((entry) =>
  RANGE.test(entry) ? parseRange(entry) !== undefined : !OTHER_RANGE.test(entry),
);
/** A stored row may be from a release that took the other ways of writing a range for exact text. */
export const storedVersionList = listOf((entry) => !RANGE.test(entry) || parseRange(entry) !== undefined);

const testsOfList = new WeakMap<string[], ((version: string) => boolean)[]>();

/** Whether a client's version is one of those accepted. Letters are never dropped: `1.02e` is not `1.02d`. */
export function acceptsVersion(accepted: string[] | null, version: string | undefined): boolean {
  if (accepted === null) return true;
  if (version === undefined) return false;
  let tests = testsOfList.get(accepted);
  if (!tests) testsOfList.set(accepted, (tests = accepted.map(testFor)));
  return tests.some((test) => test(version));
}
