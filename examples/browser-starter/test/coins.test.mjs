import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startGame } from 'realmgate/testing';
import { Coin, Hero, Walk } from '../world.mjs';

test('a hero who walks to the coin gets it, and the others see that', { timeout: 30_000 }, async (t) => {
  const game = await startGame({ plugins: ['./plugins/coins.ts'] });
  t.after(game.stop);
  const [ann, bob] = [await game.join(), await game.join()];
  await game.tick();
  const [hero] = ann.entities.mine(Hero);
  const [coin] = ann.entities.all(Coin);

  while (hero.coins === 0) {
    const { x, y } = ann.entities.drawn(hero);
    ann.entities.input(Walk, { dx: Math.trunc((coin.x - x) / 10), dy: Math.trunc((coin.y - y) / 10) });
    await game.tick();
  }
  assert.ok(bob.entities.get(Hero, hero.id).coins > 0);
});
