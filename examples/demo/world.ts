// What the server and the page both know. Each declaration gives the types and the codec for both ends.
import { defineCall, defineEntity, defineInput, definePacket, t } from 'realmgate/packets';

/** The side of the meadow, how far a walker sees, and how near it catches. */
export const SIZE = 8000;
export const SIGHT = 950;
export const REACH = 34;
export const LONGEST_LINE = 120;
/** A quick match. Its flies are let out in a square of this side, in the middle of the meadow. */
export const RACE = { mode: 'fireflies-race', seconds: 45, flies: 150, side: 2400 };

/** One line of the week's ranking, which `/demo/week` gives. */
export interface WeeklyPlace {
  name: string;
  caught: number;
}

/** Speeds are in units a second. A dash and the rest after it are counted in steps, of which a second has 60. */
const WALK = 240;
const DASH = { speed: 720, steps: 13, rest: 60 };

const place = { x: t.quantized(0.25), y: t.quantized(0.25) };

export const Walker = defineEntity({
  name: 'Walker',
  type: 1,
  fields: { ...place, facing: t.angle, name: t.string },
  private: { caught: t.u32, rest: t.u8 },
});
export const Fly = defineEntity({
  name: 'Fly',
  type: 2,
  fields: { ...place, worth: t.u8 },
  private: { heading: t.angle },
  rewind: true,
});
export const Scores = defineEntity({
  name: 'Scores',
  type: 3,
  fields: { best: t.array(t.struct({ name: t.string, caught: t.u32 })), secondsLeft: t.optional(t.u8) },
  global: true,
});

export function move(mover: { x: number; y: number }, angle: number, far: number): void {
  mover.x = Math.min(SIZE, Math.max(0, mover.x + Math.cos(angle) * far));
  mover.y = Math.min(SIZE, Math.max(0, mover.y + Math.sin(angle) * far));
}

/** The page runs this step at once, and the server runs it again. Only the direction counts, so nobody walks faster. */
export const Walk = defineInput({
  name: 'Walk',
  tag: 100,
  subject: 1,
  entity: Walker,
  fields: { dx: t.i16, dy: t.i16, dash: t.bool },
  step(walker, { dx, dy, dash }, seconds) {
    if (walker.rest > 0) walker.rest--;
    else if (dash) walker.rest = DASH.rest;
    const isDashing = walker.rest > DASH.rest - DASH.steps;
    if (dx || dy) walker.facing = Math.atan2(dy, dx);
    if (dx || dy || isDashing) move(walker, walker.facing, seconds * (isDashing ? DASH.speed : WALK));
  },
});

export const Enter = defineCall({ name: 'Enter', tag: 100, subject: 2, request: { name: t.string } });
export const Catch = defineCall({ name: 'Catch', tag: 100, subject: 3, request: { fly: t.varuint } });
export const Say = defineCall({ name: 'Say', tag: 100, subject: 4, request: { text: t.string } });
export const Said = definePacket({
  name: 'Said',
  tag: 101,
  subject: 1,
  sentBy: 'server',
  fields: { by: t.varuint, name: t.string, text: t.string },
});
