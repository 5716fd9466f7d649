// The measured zone, the same for every server. Players and monsters walk, and each player sees about 100 of them.
const STEP = 5;

/**
 * `idle` entities stand outside every view. With `allSee`, there are no views by distance. The players are shared among
 * `rooms`. With `jumps`, every walker goes to a new place once a second, all in the same tick.
 */
export const zone = { monstersEach: 4, seen: 100, idle: 0, stats: 0, rooms: 1, ...JSON.parse(process.env.ZONE) };
const PLAYERS_A_ROOM = zone.players / zone.rooms;
export const RADIUS = 500;
export const SIDE = Math.sqrt((PLAYERS_A_ROOM * (1 + zone.monstersEach) * Math.PI * RADIUS ** 2) / zone.seen);

const walkers = [];
let seed = 1;
let ticks = 0;
const random = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
// The load generator asks how many ticks have run.
process.on('SIGWINCH', () => console.log(`ticks ${ticks};`));

export function turn(walker, angle) {
  walker.dx = STEP * Math.cos(angle);
  walker.dy = STEP * Math.sin(angle);
}

/** `spawn` gets the fields, and gives the server's own entity. */
export function addWalker(spawn) {
  const [x, y] = [random() * SIDE, random() * SIDE];
  const walker = { x, y, dx: 0.5, dy: 0.5, entity: spawn({ x, y, hp: 100, name: `Walker ${walkers.length}` }) };
  turn(walker, random() * 2 * Math.PI);
  walkers.push(walker);
  return walker;
}

export function addMonsters(spawn) {
  for (let i = 0; i < PLAYERS_A_ROOM * zone.monstersEach; i++) addWalker(spawn);
  for (let i = 0; i < zone.idle; i++)
    spawn({ x: -2 * RADIUS - random() * 50_000, y: random() * 50_000, hp: 1, name: 'Tree' });
}

export function moveWalkers(changeMore) {
  ticks++;
  for (let i = 0; i < walkers.length; i++) {
    const walker = walkers[i];
    if (zone.jumps && ticks % 20 === 0) [walker.x, walker.y] = [random() * SIDE, random() * SIDE];
    if (changeMore && (i + ticks) % 10 === 0) changeMore(walker.entity, ticks);
    if (walker.x + walker.dx < 0 || walker.x + walker.dx > SIDE) walker.dx = -walker.dx;
    if (walker.y + walker.dy < 0 || walker.y + walker.dy > SIDE) walker.dy = -walker.dy;
    walker.entity.x = walker.x += walker.dx;
    walker.entity.y = walker.y += walker.dy;
    if ((i + ticks) % 40 > 0) continue;
    walker.entity.hp = 1 + Math.floor(random() * 100);
    turn(walker, random() * 2 * Math.PI);
  }
}
