import { expect, test } from 'vitest';
import { Pool } from '../../src/matchmaker/pool.js';
import { modeSettings } from '../../src/matchmaker/settings.js';
import { Random } from '../fuzz/random.js';

/** Each group is a name, its players' ratings, and optionally their traits and the second at which it came. */
function poolOf(mode, groups) {
  const settings = modeSettings.parse({ name: 'duel', room: 'arena', traits: [], ...mode });
  const pool = new Pool(settings, (error) => expect.fail(error.message));
  for (const [name, ratings, traits = {}, second = 0] of groups)
    pool.setReady(
      pool.add(name, second * 1000, 1),
      ratings.map((rating) => ({ rating, traits })),
    );
  const placesAt = (second) => [...pool.pass(() => second * 1000)].filter(Boolean);
  const namesOf = (team) =>
    team
      .map(({ owner }) => owner)
      .sort()
      .join('');
  return { pool, placesAt, at: (second) => placesAt(second).map((teams) => teams.map(namesOf).sort().join(' v ')) };
}

const singles = (ratings) => Object.entries(ratings).map(([name, rating]) => [name, [rating]]);

test('the spread widens with the wait, up to its most', () => {
  const { at } = poolOf({ teams: [1, 1], spread: { most: 400 } }, singles({ a: 1000, b: 1300, c: 2000, d: 2401 }));
  expect([at(19), at(20), at(1000)]).toEqual([[], ['a v b'], []]);
});

test('the longest waiter is served first, with the nearest rating, and among equals the earliest', () => {
  expect(poolOf({ teams: [1, 1] }, singles({ a: 1000, b: 1150, c: 1090 })).at(0)).toEqual(['a v c']);
  expect(poolOf({ teams: [1, 1] }, singles({ a: 0, b: 0, c: 0, d: 0, e: 0 })).at(0)).toEqual(['a v b', 'c v d']);
  expect(poolOf({ teams: [1, 1] }, singles({ a: 50, b: 0, c: 0 })).at(0)).toEqual(['a v b']);
});

test('teams are balanced, also where a party must change sides with two players', () => {
  expect(poolOf({ teams: [2, 2] }, singles({ a: 0, b: 10, c: 80, d: 90 })).at(0)).toEqual(['ad v bc']);
  const groups = [['P', [90, 90]], ['Q', [80, 80]], ...singles({ a: 0, b: 0, c: 10, d: 10 })];
  expect(poolOf({ teams: [4, 4] }, groups).at(0)).toEqual(['Pab v Qcd']);
});

test('a single who would spoil the packing of parties is passed over', () => {
  const sizes = { A: 3, x: 1, B: 2, C: 3, D: 2 };
  const groups = Object.entries(sizes).map(([name, size]) => [name, Array(size).fill(0)]);
  expect(poolOf({ teams: [5, 5] }, groups).at(0)).toEqual(['AB v CD']);
});

test('a short-handed match starts after its wait, with teams as even as the parties allow', () => {
  const mode = { teams: [5, 5], shortHanded: { afterSeconds: 10, teams: [1, 0] } };
  const { placesAt } = poolOf(mode, singles({ a: 0, b: 0, c: 0, d: 0, e: 0, f: 0 }));
  expect([placesAt(9), placesAt(10)[0].map(({ length }) => length)]).toEqual([[], [3, 3]]);
  expect(poolOf(mode, [['P', [0, 0, 0]]]).at(10)).toEqual([' v P']);
});

test('a rule holds both ways, can loosen with the wait, and finds a rare trait behind a crowd', () => {
  const mode = { teams: [1, 1], traits: ['region'], rule: 'a.region == b.region or a.waited >= 30' };
  const { at } = poolOf(mode, [
    ['a', [0], { region: 'eu' }],
    ['b', [0], { region: 'us' }, 10],
  ]);
  expect([at(39), at(40)]).toEqual([[], ['a v b']]);

  const crowd = Array.from({ length: 300 }, (_, i) => [`x${i}`, [0], { region: i }]);
  const rare = poolOf(mode, [['a', [0], { region: -1 }], ...crowd, ['b', [0], { region: -1 }]]);
  expect(Array.from({ length: 32 }, () => rare.at(0)).flat()).toEqual(['a v b']);
});

test.each([[[5, 5]], [[1, 4]], [[4, 4, 4]], [Array(25).fill(4)]])(
  'teams of %j from random parties are full, within the spread and the rule, and have nobody twice',
  (teams) => {
    const random = new Random(7);
    const groups = Array.from({ length: 1500 }, (_, i) => [
      i,
      Array(1 + Math.floor(random.next() ** 3 * 4)).fill(random.int(400)),
      { region: random.int(2) },
    ]);
    const matches = poolOf({ teams, traits: ['region'], rule: 'a.region == b.region' }, groups).placesAt(5);
    for (const match of matches) {
      const ratings = match.flat().map(({ rating }) => rating);
      expect(match.map((team) => team.flatMap(({ players }) => players).length)).toEqual(teams);
      expect(Math.max(...ratings) - Math.min(...ratings)).toBeLessThanOrEqual(150);
      expect(new Set(match.flat().map(({ players }) => players[0].traits.region)).size).toBe(1);
    }
    const matched = matches.flat(2);
    expect(new Set(matched).size).toBe(matched.length);
    expect(matched.length).toBeGreaterThan(teams.length > 3 ? 300 : 1200);
  },
);
