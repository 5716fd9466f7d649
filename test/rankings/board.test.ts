import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Board } from '../../src/rankings/board.ts';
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
