import { expect, test } from 'vitest';
import { EntityCopies } from '../../src/client/entities.ts';
import { Beast, costlyFrames, goodFrames } from './junk.ts';

function receive(frames) {
  const copies = new EntityCopies(() => {});
  copies.all(Beast);
  for (const frame of frames) copies.receive(frame);
  return copies.all(Beast);
}

test('the frames that the fuzzer starts from are good', () => {
  expect(receive(goodFrames)).toEqual([{ id: 2, x: 1, y: -0.5, hp: 100, name: 'Rex', mood: 'wild', path: [-3] }]);
});

test.each(costlyFrames)('a frame that is made to be costly is refused: $error', ({ error, frames }) => {
  expect(() => receive(frames)).toThrow(new RegExp(`^An entity frame.* (${error})`));
});
