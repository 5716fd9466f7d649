import fc from 'fast-check';
import { satisfies, valid, validRange } from 'semver';
import { expect, test } from 'vitest';
import { acceptsVersion, storedVersionList, versionList } from '../../src/directory/versions.ts';

test.each([
  ['>=1.0', '1 1.0 1.1 1.10 2.0.0.1 v1.1 1.1+77', '0.9 0.9.9.9 1.1b 1.1.0-beta 1.1.1.1.1'],
  ['*', '0 1.0 1.2.3.4', '1.02d'],
  ['1.x', '1.0 1.9.9.9', '2.0 0.9 2.0.0.0'],
  ['1.x.x.x', '1.0 1.9.9.9', '2.0'],
  ['1.2.3.x', '1.2.3 1.2.3.0 1.2.3.65535', '1.2.4 1.2.2.9 1.2.3.x'],
  ['>1.2.3.*', '1.2.4', '1.2.3.9'],
  ['<=1.2.3.*', '1.2.3.9', '1.2.4'],
  ['>1.2.3', '1.2.3.1 1.3', '1.2.3.0 1.2'],
  ['>= 1.2.3.10 <1.2.3.20', '1.2.3.10 1.2.3.19', '1.2.3.9 1.2.3.20 1.2.3'],
  ['1.0.0.5 - 1.1 || =3.0.0.1', '1.0.0.5 1.1.9.9 3.0.0.1', '1.0.0.4 1.2 3.0'],
  ['^1.2.3.4', '1.2.3.4 1.9', '1.2.3.3 2.0'],
  ['~1.2.3.4', '1.2.4', '1.2.3 1.3'],
  ['>=1.04.05', '1.04.05 1.4.5 1.05', '1.04.04 1.04d'],
  ['^2.0.0-beta.2', '2.0.0-beta.3 2.0 2.0.0.1', '2.0.0-beta.1 2.1.0-beta.3'],
  ['1.02d', '1.02d', '1.02e 1.02 1.2d'],
  ['1.10', '1.10', '1.1 1.10.0'],
  ['1.0.0-2.0', '1.0.0-2.0', '1.5'],
])('%s takes %s, and not %s', (entry, taken, refused) => {
  const accepted = versionList.parse([entry]);
  const all = `${taken} ${refused}`.split(' ');
  expect(all.filter((version) => acceptsVersion(accepted, version))).toEqual(taken.split(' '));
});

test.each([
  '>=1.02d',
  '^1.2.3.4.5',
  '1.2.3.4.x',
  '1.x.3',
  '1.2+',
  '1.0-1.5',
  '1.0..1.5',
  '[1.0,2.0)',
  '>=1.0, <2.0',
  '≥1.0',
])('the range %s is refused, and not taken for exact text', (entry) =>
  expect(versionList.safeParse([entry]).error.message).toContain('not a valid semver range'),
);

test('a row that an earlier release stored is still read', () => {
  expect(acceptsVersion(storedVersionList.parse(['1.2+', '1.2.3.4.x', '1.1']), '1.1')).toBe(true);
});

test('versions and ranges of three numbers mean what they do in semver', () => {
  const number = fc.constantFrom('0', '1', '2');
  const full = fc
    .tuple(number, number, number, fc.constantFrom('', '', '-rc', '-rc.01', '+7'))
    .map(([a, b, c, tag]) => `${a}.${b}.${c}${tag}`);
  const partial = fc
    .array(fc.oneof(number, number, fc.constantFrom('x', '*')), { minLength: 1, maxLength: 3 })
    .map((parts) => parts.join('.'));
  const bound = fc.oneof(full, partial);
  const term = fc
    .tuple(fc.constantFrom('^', '~', '~>', '>', '>= ', '<', '<=', '=', '=v'), bound)
    .map((parts) => parts.join(''));
  const alternative = fc.oneof(
    term,
    fc.tuple(term, term).map((terms) => terms.join(' ')),
    fc.tuple(bound, bound).map((ends) => ends.join(' - ')),
  );
  const range = fc.array(alternative, { minLength: 1, maxLength: 2 }).map((all) => all.join(' || '));
  fc.assert(
    fc.property(range, full, (entry, version) => {
      fc.pre(validRange(entry) !== null && valid(version) !== null);
      expect(acceptsVersion(versionList.parse([entry]), version)).toBe(satisfies(version, entry));
    }),
    { seed: 1, numRuns: 3000 },
  );
});
