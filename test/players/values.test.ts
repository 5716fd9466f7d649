import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Calendar } from '../../src/players/data/calendar.ts';
import { Draft } from '../../src/players/data/draft.ts';
import { objectsIn, overwrite } from '../../src/players/data/overwrite.ts';
import { PlayerData } from '../../src/players/data/player-data.ts';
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
const copyOf = (original) => decode(encode(original, undefined, 'x'));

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
      const copy = copyOf(target);
      overwrite(copy, source);
      expect(isDeepStrictEqual(copy, source)).toBe(true);
    }),
    runs,
  );
});

/** Moves, replaces or deletes a member of the nth object, and takes what it puts there from the data or from outside. */
function edit(data, [nth, name, source]) {
  const objects = objectsIn(data);
  const target = objects[nth % objects.length];
  const member = typeof source === 'number' ? objects[source % objects.length] : copyOf(source[0]);
  if (objectsIn(member).includes(target)) return void (Array.isArray(target) ? target.shift() : delete target[name]);
  if (target instanceof Date) target.setTime(nth);
  else if (target instanceof Uint8Array) target.fill(nth);
  else if (Array.isArray(target)) target.unshift(member);
  else if (target instanceof Set) target.add(member);
  else if (target instanceof Map) target.set(name, member);
  else Object.defineProperty(target, name, { value: member, writable: true, enumerable: true, configurable: true });
}

test('an amendment leaves live data as the change itself would have, with the same objects, and is undone', () => {
  const feature = { name: 'x', defaults: {} };
  const edits = fc.array(fc.tuple(fc.nat(30), key, fc.oneof(fc.nat(30), fc.tuple(value))), { maxLength: 4 });
  const survivors = (data, olds) =>
    objectsIn(data).map((one) => (one instanceof Date || one instanceof Uint8Array ? 'leaf' : olds.indexOf(one)));
  fc.assert(
    fc.property(record, edits, (start, steps) => {
      const stored = { x: { version: 1, day: null, data: encode(start, undefined, 'x') } };
      const [live, draft] = [new PlayerData(stored), new Draft(stored)];
      const [mine, theirs] = [live.open(feature).data, draft.open(feature).data];
      const [myOlds, theirOlds] = [objectsIn(mine), objectsIn(theirs)];
      for (const step of steps) edit(theirs, step);
      fc.pre(draft.capture() !== stored);
      live.capture();
      const undo = live.amend(JSON.parse(JSON.stringify(draft.amendment())));
      expect(isDeepStrictEqual(mine, theirs)).toBe(true);
      expect(survivors(mine, myOlds)).toEqual(survivors(theirs, theirOlds));
      expect(live.undo(undo)).toBeUndefined();
      expect(isDeepStrictEqual(mine, start)).toBe(true);
      expect(objectsIn(mine).map((one) => myOlds.indexOf(one))).toEqual(myOlds.map((_, index) => index));
    }),
    runs,
  );
});

/** Amends live data, changes it as a timer would, and undoes the amendment. Gives the data, and why that change went too. */
function undoAfter(defaults, change, meanwhile) {
  const [feature, other] = [
    { name: 'x', defaults },
    { name: 'other', defaults: { bread: 0 } },
  ];
  const live = new PlayerData({});
  const [{ data }, bought] = [live.open(feature), live.open(other).data];
  const draft = new Draft(live.capture());
  change(draft.open(feature).data);
  const undo = live.amend(draft.amendment());
  meanwhile(data);
  bought.bread++;
  const cause = live.undo(undo);
  expect([decode(live.capture().x.data), bought.bread]).toEqual([data, cause ? 0 : 1]);
  return { data, cause };
}

test.each([
  ['counters', { n: 5, b: 5n }, (x) => (x.n++, x.b++, (x.m = 1)), (x) => (x.n--, x.b++, x.m++), { n: 4, b: 6n, m: 1 }],
  ['debts', { n: -5 }, (x) => x.n++, (x) => (x.n -= 2), { n: -7 }],
  ['fields', { a: 1, b: 1 }, (x) => delete x.a, (x) => (x.b = 'x'), { a: 1, b: 'x' }],
  ['lists', { l: [1, 2, 2] }, (x) => x.l.shift(), (x) => x.l.splice(1, 1, 3, 4), { l: [1, 2, 3, 4] }],
  ['replaced lists', { l: [1, 2] }, (x) => x.l.push(3), (x) => (x.l = x.l.filter((n) => n > 1)), { l: [2] }],
  ['slots', { l: [1, null, null] }, (x) => (x.l[0] = null), (x) => (x.l[2] = 2), { l: [1, null, 2] }],
  ['members', { l: [{ n: 1 }, { n: 2 }] }, (x) => x.l.shift(), (x) => x.l[0].n++, { l: [{ n: 1 }, { n: 3 }] }],
  ['sets', { s: new Set([1]) }, (x) => x.s.delete(1), (x) => x.s.add(2), { s: new Set([1, 2]) }],
  ['maps', { m: new Map([[1, 1]]) }, (x) => x.m.set(1, 2), (x) => x.m.set(1, 5), { m: new Map([[1, 4]]) }],
])('a later change to %s stays when an amendment is undone', (_, defaults, change, meanwhile, data) => {
  expect(undoAfter(defaults, change, meanwhile)).toEqual({ data, cause: undefined });
});

test.each([
  ['gold', { n: 1n }, (x) => (x.n += 9n), (x) => (x.n -= 5n)],
  ['an item', { l: ['axe'] }, (x) => x.l.push('sword'), (x) => (x.l = x.l.slice(0, 1))],
  ['a stack', { l: [] }, (x) => x.l.push({ n: 2 }), (x) => x.l[0].n--],
  ['a count', { m: new Map() }, (x) => x.m.set('herb', 1), (x) => x.m.delete('herb')],
  ['a right', { may: false }, (x) => (x.may = true), (x) => (x.may = false)],
])('a later change that has spent %s which an amendment gave is undone with it', (_, defaults, change, meanwhile) => {
  expect(undoAfter(defaults, change, meanwhile)).toEqual({ data: defaults, cause: expect.any(String) });
});

test('an object that two features hold is changed in both, and changed back in both', () => {
  const [Bag, Hero] = ['bag', 'hero'].map((name) => ({ name, defaults: { level: 1 } }));
  const [live, sword] = [new PlayerData({}), { gems: [] }];
  const [bag, hero] = [Bag, Hero].map((feature) => Object.assign(live.open(feature).data, { sword }));
  const draft = new Draft(live.capture());
  draft.open(Bag).data.sword.gems.push({ kind: 'ruby' });
  draft.open(Hero).data.level++;
  const undo = live.amend(draft.amendment());
  expect([bag.sword.gems, hero]).toEqual([[{ kind: 'ruby' }], { level: 2, sword }]);
  live.undo(undo);
  expect([bag, hero]).toEqual(Array(2).fill({ level: 1, sword: { gems: [] } }));
});

test('the members of a list keep their JSON when one before them is taken out or put in', () => {
  const items = [1, 2, 3, 4].map((id) => ({ id }));
  const last = encode(items, undefined, 'x');
  const placesOf = (list) => encode(list, last, 'x').map((json) => last.indexOf(json));
  expect(placesOf(items.toSpliced(1, 1))).toEqual([0, 2, 3]);
  expect(placesOf(items.toSpliced(1, 0, { id: 5 }))).toEqual([0, -1, 1, 2, 3]);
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
