import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Board } from '../../src/rankings/board.ts';
import { compareIds } from '../../src/store/index.ts';
import { seededRandom } from '../players/trials.ts';

/** Puts each change to a board and to a plain map, and compares the board with that map's sorted entries. */
function compareWithSorting(order, changes) {
  const [board, entries] = [new Board(order), new Map()];
  changes.forEach(([id, score], sequence) => {
    board.put(id, score === null ? undefined : { score, sequence });
    entries.delete(id);
    if (score !== null) entries.set(id, score);
  });
  const sign = order === 'lowest' ? 1 : -1;
  const places = [...entries]
    .sort((a, b) => sign * (a[1] - b[1]))
    .map(([id, score], at) => ({ id, score, rank: at + 1 }));
  expect([board.size, board.top(Infinity, 0), board.top(3, 2)]).toEqual([places.length, places, places.slice(2, 5)]);
  expect(places.map(({ id }) => board.around(id, 1))).toEqual(
    places.map((_, at) => places.slice(Math.max(0, at - 1), at + 2)),
  );
  expect(changes.filter(([id]) => !entries.has(id)).flatMap(([id]) => board.around(id, 1))).toEqual([]);
}

test('a board is in the order that sorting gives, whatever its ids and scores', () => {
  const id = fc.oneof(fc.constantFrom('a', 'b', 'c'), fc.string({ unit: 'binary', minLength: 1 }));
  const score = fc.option(fc.oneof(fc.nat(3), fc.double({ noNaN: true, noDefaultInfinity: true })));
  const changes = fc.array(fc.tuple(id, score), { size: 'medium' });
  fc.assert(fc.property(fc.constantFrom('highest', 'lowest'), changes, compareWithSorting), { seed: 1 });
});

test('so is one that has grown and shrunk over many pages', () => {
  const random = seededRandom();
  const below = (end) => Math.floor(random(end));
  const change = (_, at) => [`玩家 ${below(3000)}`, below(10) < (at % 10_000 < 5000 ? 1 : 9) ? null : below(50)];
  compareWithSorting('highest', Array.from({ length: 25_000 }, change));
});

test.each([0, 1, 3, 20_001])('a board that is loaded with %i scores is as if each had been put', async (count) => {
  const random = seededRandom();
  const entryOf = () => ({ score: Math.floor(random(500)) - 250, sequence: Math.floor(random(100)) });
  const entries = Array.from({ length: count }, (_, n) => [`${['a', '😀', 'ｚ'][n % 3]}${n}`, entryOf()]);
  entries.sort(([a], [b]) => compareIds(a, b));
  const order = count === 3 ? 'lowest' : 'highest';
  const [loaded, put] = [await Board.load(order, [entries.slice(0, 2), entries.slice(2)]), new Board(order)];
  for (const entry of entries) put.put(...entry);
  const changes = entries.filter((_, n) => n % 50 === 1).map(([id]) => [id, entryOf()]);
  for (const board of [loaded, put]) for (const change of changes) board.put(...change);
  const shown = (board) => JSON.stringify([board.size, board.lastSequence, board.top(Infinity, 0)]);
  expect(shown(loaded) === shown(put)).toBe(true);
});
