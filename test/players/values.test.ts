import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Calendar } from '../../src/players/data/calendar.ts';
import { overwrite } from '../../src/players/data/overwrite.ts';
import { decode, encode } from '../../src/players/data/values.ts';

const key = fc.constantFrom('a', 'b', '', '$', 'value', '__proto__', 'constructor');
const { value, record } = fc.letrec((tie) => ({
  record: fc.array(fc.tuple(key, tie('value')), { maxLength: 4 }).map(Object.fromEntries),
  value: fc.oneof(
    { depthSize: 'small' },
    fc.constantFrom(undefined, null, true, 0, 1.5, '', 'bigint', Infinity, -Infinity, 2n ** 64n - 1n, -(2n ** 63n)),
    fc.date({ noInvalidDate: true }),
    fc.uint8Array({ maxLength: 3 }),
    fc.uint8Array({ maxLength: 3 }).map((bytes) => Buffer.from(bytes)),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.array(fc.integer(), { maxLength: 3 }).map((members) => new Set(members)),
    fc.array(fc.tuple(key, tie('value')), { maxLength: 3 }).map((pairs) => new Map(pairs)),
    tie('record'),
    tie('record').map((members) => Object.setPrototypeOf(members, null)),
  ),
}));
const runs = { seed: 7, numRuns: 1000 };

test('a value comes back from its JSON as it was, whatever was encoded before it', () => {
  fc.assert(
    fc.property(value, value, (before, now) => {
      const last = encode(before, undefined, 'x');
      const text = JSON.stringify(last);
      const json = encode(now, last, 'x');
      expect(isDeepStrictEqual(decode(JSON.parse(JSON.stringify(json))), now)).toBe(true);
      expect(encode(now, json, 'x')).toBe(json);
      expect(JSON.stringify(last)).toBe(text);
    }),
    runs,
  );
});

test('overwriting makes one value equal to another', () => {
  fc.assert(
    fc.property(record, record, (target, source) => {
      const copy = decode(encode(target, undefined, 'x'));
      overwrite(copy, source);
      expect(isDeepStrictEqual(copy, source)).toBe(true);
    }),
    runs,
  );
});

test('what cannot be saved is named by its path', () => {
  class Sword {}
  const loop = { items: [] };
  loop.items.push(loop);
  expect(() => encode({ items: [1, new Sword()] }, undefined, 'bag')).toThrow(
    'bag.items.1 cannot be saved: it is a Sword',
  );
  expect(() => encode(loop, undefined, 'bag')).toThrow('holds itself');
});

test.each([
  ['2027-01-04', '2027-01-04', []],
  ['2027-01-04', '2027-01-03', []],
  ['2027-01-04', '2027-01-10', ['daily']],
  ['2027-01-10', '2027-01-11', ['daily', 'weekly']],
  ['2026-12-31', '2027-01-01', ['daily', 'monthly']],
  ['2026-01-15', '2027-01-15', ['daily', 'weekly', 'monthly']],
])('from %s to %s lie the resets %j', (last, today, resets) => {
  expect(new Calendar({ time_zone: 'UTC', hour: 0, weekday: 'monday' }).between(last, today)).toEqual(resets);
});
