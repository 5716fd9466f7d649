// The game's rules, with no network in them.
import { HEIGHT, WIDTH } from './packets.js';

/** Speeds are in units a second. */
const WALK = 240;
const DASH = { speed: 720, seconds: 0.22, rest: 1 };
const DRIFT = 30;
const FLEE = { speed: 255, within: 190 };
const REACH = 34;

interface Mover {
  x: number;
  y: number;
  dx: number;
  dy: number;
}
export interface Walker extends Mover {
  id: number;
  name: string;
  /** Seconds since its last dash began. */
  sinceDash: number;
}
export interface Fly extends Mover {
  id: number;
  isGolden: boolean;
}
export interface Meadow {
  walkers: Map<number, Walker>;
  flies: Fly[];
  nextId: number;
}

const distance = (a: Mover, b: Mover) => Math.hypot(a.x - b.x, a.y - b.y);
const between = (low: number, high: number) => low + Math.random() * (high - low);

function spawnFly(meadow: Meadow, isGolden: boolean): Fly {
  const [dx, dy] = [between(-1, 1), between(-1, 1)];
  return { id: meadow.nextId++, x: between(0, WIDTH), y: between(0, HEIGHT), dx, dy, isGolden };
}

export function createMeadow(golden: number): Meadow {
  const meadow: Meadow = { walkers: new Map(), flies: [], nextId: 0 };
  for (let count = 0; count < 16 + golden; count++) meadow.flies.push(spawnFly(meadow, count < golden));
  return meadow;
}

export function addWalker({ walkers }: Meadow, id: number, name: string): void {
  const [x, y] = [WIDTH * between(0.4, 0.6), HEIGHT * between(0.4, 0.6)];
  if (!walkers.has(id)) walkers.set(id, { id, name, x, y, dx: 0, dy: 0, sinceDash: DASH.rest });
}

export function dash(walker: Walker): void {
  if (walker.sinceDash >= DASH.rest) walker.sinceDash = 0;
}

/** Only the direction of `dx` and `dy` counts, so no client can go faster by claiming more. */
function move(mover: Mover, far: number): void {
  const step = far / (Math.hypot(mover.dx, mover.dy) || 1);
  mover.x = Math.min(WIDTH, Math.max(0, mover.x + mover.dx * step));
  mover.y = Math.min(HEIGHT, Math.max(0, mover.y + mover.dy * step));
}

/** Moves everything on. Each fly that is caught is replaced by a new one. */
export function advance(meadow: Meadow, seconds: number, onCatch: (walker: Walker, fly: Fly) => void): void {
  const walkers = [...meadow.walkers.values()];
  for (const walker of walkers) {
    move(walker, seconds * (walker.sinceDash < DASH.seconds ? DASH.speed : WALK));
    walker.sinceDash += seconds;
  }
  meadow.flies = meadow.flies.map((fly) => {
    const nearest = walkers.reduce((a, b) => (distance(a, fly) <= distance(b, fly) ? a : b));
    if (distance(nearest, fly) < REACH) {
      onCatch(nearest, fly);
      return spawnFly(meadow, fly.isGolden);
    }
    const isFleeing = fly.isGolden && distance(nearest, fly) < FLEE.within;
    const away = isFleeing ? Math.atan2(fly.y - nearest.y, fly.x - nearest.x) : Math.atan2(fly.dy, fly.dx);
    const heading = away + between(-0.4, 0.4);
    fly.dx = Math.cos(heading) + (WIDTH / 2 - fly.x) / WIDTH / 10;
    fly.dy = Math.sin(heading) + (HEIGHT / 2 - fly.y) / HEIGHT / 10;
    move(fly, seconds * (isFleeing ? FLEE.speed : DRIFT));
    return fly;
  });
}
