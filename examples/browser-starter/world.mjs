// The server, the page and the tests share this file. Editors infer the types from it.
import { defineEntity, defineInput, t } from 'realmgate/packets';

export const WIDTH = 800;
export const HEIGHT = 500;
const SPEED = 220;

const place = { x: t.quantized(0.25), y: t.quantized(0.25) };

export const Hero = defineEntity({ name: 'Hero', type: 1, fields: { ...place, coins: t.u32 } });
export const Coin = defineEntity({ name: 'Coin', type: 2, fields: place });

// The page runs this step at once, so the hero answers with no delay. The server runs it too, and has the last word.
export const Walk = defineInput({
  name: 'Walk',
  tag: 1,
  subject: 1,
  entity: Hero,
  fields: { dx: t.i8, dy: t.i8 },
  step(hero, { dx, dy }, seconds) {
    const far = (SPEED * seconds) / (Math.hypot(dx, dy) || 1); // Only the direction counts.
    hero.x = Math.min(WIDTH, Math.max(0, hero.x + dx * far));
    hero.y = Math.min(HEIGHT, Math.max(0, hero.y + dy * far));
  },
});
