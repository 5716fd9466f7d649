// How the fireflies behave.
import type { ChannelEntities } from 'realmgate';
import { Fly, move, SIZE, Walker } from './world.js';

/** Speeds are in units a second. */
const DRIFT = 30;
const FLEE = { speed: 255, within: 190 };

export const between = (low: number, high: number): number => low + Math.random() * (high - low);

export function spawnFly(entities: ChannelEntities, worth: number, side: number): void {
  const anywhere = () => between(SIZE - side, SIZE + side) / 2;
  entities.spawn(Fly, { x: anywhere(), y: anywhere(), heading: between(-Math.PI, Math.PI), worth });
}

/** They drift and turn back at the edge. The golden ones, which are worth more, flee. */
export function moveFlies(entities: ChannelEntities, seconds: number): void {
  for (const fly of entities.all(Fly)) {
    const [hunter] = fly.worth > 1 ? entities.near(fly, FLEE.within, Walker) : [];
    if (hunter) fly.heading = Math.atan2(fly.y - hunter.y, fly.x - hunter.x);
    else if (fly.x % SIZE === 0 || fly.y % SIZE === 0) fly.heading = Math.atan2(SIZE / 2 - fly.y, SIZE / 2 - fly.x);
    fly.heading += between(-0.4, 0.4);
    move(fly, fly.heading, seconds * (hunter ? FLEE.speed : DRIFT));
  }
}
