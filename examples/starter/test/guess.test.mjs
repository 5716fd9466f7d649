import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startGame } from 'realmgate/testing';
import { Guess, Hint, Won } from '../packets.mjs';

test('a wrong guess gets a hint, and everyone hears of the right one', async (t) => {
  const game = await startGame({ plugins: [{ plugin: './plugins/guess.ts', options: { highest: 1 } }] });
  t.after(game.stop);
  const [ann, bob] = [await game.join(), await game.join()];
  assert.deepEqual(await ann.next(Hint), { text: 'Guess my number, from 1 to 1.' });

  ann.send(Guess, { number: 7 });
  assert.deepEqual(await ann.next(Hint), { text: 'Lower.' });

  ann.send(Guess, { number: 1 });
  assert.deepEqual(await bob.next(Won), { winner: ann.id, number: 1 });
});
