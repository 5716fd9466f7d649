import { Entities, Game } from 'realmgate';
import { Client } from 'realmgate/client';
import { defineCall, defineEntity, defineInput, t } from 'realmgate/packets';
import { describe, expect, test } from 'vitest';
import { virtualTime } from '../support/virtual-time.ts';
import { Hero, heroAt, record, startWorld } from './support.ts';

const SPEED = 120;
const BAD_LINK = { roundTripMs: 150, jitterMs: 30 };

const place = t.quantized(0.05);
const Walker = defineEntity({
  name: 'Walker',
  type: 7,
  fields: { x: place, y: place, facing: t.angle, hp: t.u8, trail: t.array(t.u8) },
  private: { pace: t.f32 },
  rewind: true,
});
const Walk = defineInput({
  name: 'Walk',
  tag: 3,
  subject: 1,
  entity: Walker,
  fields: { dx: t.f32, mark: t.bool },
  step(walker, { dx, mark }, seconds) {
    walker.x += Math.max(-1, Math.min(dx, 1)) * SPEED * walker.pace * seconds;
    if (mark) walker.trail.push(1);
  },
});
const Shoot = defineCall({
  name: 'Shoot',
  tag: 3,
  subject: 2,
  request: { x: t.f64 },
  reply: { hits: t.u8, hitsNow: t.u8, from: t.f64 },
});
const RIGHT = { dx: 1, mark: false };
const STILL = { dx: 0, mark: false };

async function meadow({ seed = 1, ...config } = {}) {
  const play = virtualTime(seed);
  const world = await startWorld({ tick_rate: 20, ...config });
  const { entities } = world;
  const stopAccepting = world.gate.use(Entities).accept(Walk);
  world.gate.use(Game).on(Shoot, ({ x }, session) => {
    const past = entities.rewind(session);
    const [own] = entities.ownedBy(session, Walker);
    const count = (found) => found.filter((one) => one !== own).length;
    const [hits, hitsNow] = [past, entities].map((one) => count(one.near({ x, y: 0 }, 0.5, Walker)));
    return { hits, hitsNow, from: past.get(own).x };
  });
  async function enter(lag = BAD_LINK, transport = 'tcp') {
    const client = await world.enter([], { transport, lag });
    // Off the quantum, so that the client starts from a rounded place.
    const values = { x: 0.017, y: 0, facing: 0, hp: 9, trail: [], pace: 1 };
    const walker = entities.spawn(Walker, values, { owner: client.session });
    entities.setView(client.session, { around: walker, radius: 5000 });
    let corrections = 0;
    client.entities.on(Walker, { correct: () => corrections++ });
    await play(300);
    const drawn = ({ id } = walker) => client.entities.drawn(client.entities.get(Walker, id));
    const press = (value) => client.entities.input(Walk, value);
    return Object.assign(client, { walker, drawn, press, corrections: () => corrections });
  }
  return { ...world, play, enter, stopAccepting };
}

/** Notes a number at each frame, and gives its speeds between frames, in units a second. */
function speedometer() {
  const samples = [];
  return {
    note: (value) => samples.push([performance.now(), value]),
    speeds: () => samples.slice(1).map(([at, x], index) => ((x - samples[index][1]) * 1000) / (at - samples[index][0])),
  };
}

describe('on a link with a round trip of 150 ms and 30 ms of jitter', () => {
  test.for([
    ['tcp', 60],
    ['websocket', 144],
    ['socket.io', 30],
  ])('a walker by %s at %i frames a second answers at once and is never corrected', async ([transport, fps]) => {
    const { play, enter } = await meadow({ seed: fps });
    const ann = await enter(BAD_LINK, transport);
    await play(100, () => ann.press(STILL), fps);
    const before = ann.drawn().x;
    ann.press(RIGHT);
    expect(ann.drawn().x).toBeGreaterThan(before);

    const meter = speedometer();
    await play(1, () => {});
    await play(1000, () => (ann.press(RIGHT), meter.note(ann.drawn().x)), fps);
    for (const speed of meter.speeds()) expect(speed).toBeCloseTo(SPEED, 3);
    await play(2500, (at) => ann.press({ dx: [1, -0.3, 0, 0.7][Math.floor(at / 170) % 4], mark: false }), fps);
    await play(600, () => ann.press(STILL), fps);
    expect(ann.corrections()).toBe(0);
    expect(ann.walker.x).toBeGreaterThan(SPEED);
    expect(ann.drawn().x).toBeCloseTo(ann.walker.x, 1);
  });

  test.for([1, 2, 3])("another's walk starts, goes on and stops steadily, with seed %i", async (seed) => {
    const { play, enter } = await meadow({ seed });
    const [ann, bob] = [await enter(), await enter()];
    const meter = speedometer();
    await play(5500, (at) => {
      ann.press(at > 500 && at < 4500 ? RIGHT : STILL);
      meter.note(bob.drawn(ann.walker).x);
    });
    const speeds = meter.speeds();
    const moving = speeds.slice(speeds.findIndex(Boolean), speeds.findLastIndex(Boolean));
    expect(moving.length).toBeGreaterThan(230);
    expect(Math.max(...speeds)).toBeLessThan(SPEED * 1.05);
    expect(Math.min(...speeds)).toBe(0);
    expect(Math.min(...moving.slice(4, -4))).toBeGreaterThan(SPEED * 0.95);
    expect(bob.drawn(ann.walker).x).toBeCloseTo(ann.walker.x, 1);
  });

  test('a shot at where a moving target was drawn hits it, from where the shooter was drawn', async () => {
    const { play, enter } = await meadow();
    const [ann, bob] = [await enter(), await enter()];
    const shots = [];
    await play(4000, (at) => {
      ann.press(RIGHT);
      bob.press({ dx: -1, mark: false });
      const [target, own] = [bob.drawn(ann.walker), bob.drawn()];
      if (at > 1000 && Math.random() < 0.2)
        shots.push(bob.call(Shoot, { x: target.x }).then((shot) => ({ ...shot, own })));
    });
    await play(400);
    expect(shots.length).toBeGreaterThan(20);
    for (const { hits, hitsNow, from, own } of await Promise.all(shots)) {
      expect({ hits, hitsNow }).toEqual({ hits: 1, hitsNow: 0 });
      expect(Math.abs(from - own.x)).toBeLessThan(SPEED / 60 + 0.1);
    }
  });

  test('a push from the server is one smooth correction, and other news is none', async () => {
    const { play, enter } = await meadow();
    const ann = await enter();
    await play(500, () => ann.press(RIGHT));
    ann.walker.hp = 3;
    await play(500, () => ann.press(RIGHT));
    expect([ann.corrections(), ann.drawn().hp]).toEqual([0, 3]);

    ann.walker.x -= 10;
    const meter = speedometer();
    await play(1000, () => (ann.press(RIGHT), meter.note(ann.drawn().x)));
    expect(ann.corrections()).toBe(1);
    // In one frame, 10 units would be 600 a second.
    expect(Math.min(...meter.speeds())).toBeGreaterThan(0);
    await play(800, () => ann.press(STILL));
    expect(ann.drawn().x).toBeCloseTo(ann.walker.x, 1);
  });

  test('a step may change an array in place, and a tap between two steps counts', async () => {
    const { play, enter } = await meadow();
    const ann = await enter();
    let frame = 0;
    await play(1000, () => ann.press({ dx: 1, mark: ++frame % 50 === 0 }), 240);
    expect(ann.drawn().trail).toHaveLength(4);
    await play(500, () => ann.press(STILL));
    expect([ann.walker.trail.length, ann.drawn().trail.length, ann.corrections()]).toEqual([4, 4, 0]);
  });
});

test('two entities of one player, and a step that moves numbers inside a struct, are never corrected', async () => {
  const { play, enter, entities, gate } = await meadow();
  const fields = { aim: t.struct({ turn: t.f32, trail: t.array(place) }), fuel: t.quantized(1) };
  const Turret = defineEntity({ name: 'Turret', type: 8, global: true, fields });
  const step = ({ aim }, _, seconds) => (aim.trail[0] = aim.turn += 7 * seconds);
  const Turn = defineInput({ name: 'Turn', tag: 3, subject: 3, entity: Turret, fields: {}, rate: 50, step });
  gate.use(Entities).accept(Turn);
  const ann = await enter();
  const turret = entities.spawn(Turret, { aim: { turn: 0, trail: [0] }, fuel: 10 }, { owner: ann.session });
  let corrections = 0;
  ann.entities.on(Turret, { correct: () => corrections++ });
  const steer = () => play(1000, () => (ann.press(RIGHT), ann.entities.input(Turn, {})));
  await steer();
  // One quantum is also what rounding explains, but no step changes this field.
  turret.fuel--;
  await steer();
  expect(turret.aim.turn).toBeGreaterThan(7);
  expect([ann.corrections(), corrections]).toEqual([0, 0]);
  expect(ann.entities.drawn(ann.entities.get(Turret, turret.id)).fuel).toBeCloseTo(9, 2);
});

test('the delay follows the jitter of the link', async () => {
  const { play, enter } = await meadow();
  const [ann, steady, shaky] = [
    await enter(),
    await enter({ roundTripMs: 0 }),
    await enter({ roundTripMs: 0, jitterMs: 150 }),
  ];
  const meter = speedometer();
  await play(7000, (at) => {
    ann.press(RIGHT);
    steady.drawn(ann.walker);
    const { x } = shaky.drawn(ann.walker);
    if (at > 5000) meter.note(x);
  });
  const delayOf = (client) => ((ann.walker.x - client.drawn(ann.walker).x) / SPEED) * 1000;
  expect(delayOf(steady)).toBeLessThan(65);
  expect(delayOf(shaky) - delayOf(steady)).toBeGreaterThan(110);
  expect(Math.min(...meter.speeds())).toBeGreaterThan(SPEED * 0.9);
});

test('an angle turns the short way, and a teleport does not slide', async () => {
  const { play, enter, entities } = await meadow();
  const [ann, bob] = [await enter(), await enter()];
  ann.walker.facing = 3;
  await play(500, () => bob.drawn(ann.walker));
  const seen = [];
  const watch = () => play(500, () => (ann.press(STILL), seen.push(bob.drawn(ann.walker), ann.drawn())));
  await watch();
  ann.walker.facing = -3;
  entities.teleport(bob.walker, ann.walker);
  await watch();
  expect(seen.every(({ facing }) => Math.abs(facing) > 2.99)).toBe(true);
  expect(seen.some(({ facing }) => Math.abs(facing) > 3.05)).toBe(true);

  entities.teleport(ann.walker, { x: 40 });
  await watch();
  // More than half of a view's radius is a teleport by itself.
  ann.walker.x = 3000;
  await watch();
  expect(new Set(seen.map(({ x }) => x))).toEqual(new Set([0, 40, 3000]));
  expect(ann.corrections()).toBe(0);
});

test('a player who stands still sends nothing', async () => {
  const { play, enter, gate } = await meadow();
  const ann = await enter();
  await play(400, () => ann.press(STILL));
  let frames = 0;
  gate.use(Game).on(Walk, () => frames++);
  await play(1000, () => ann.press(STILL));
  expect(frames).toBe(0);
  await play(1000, () => ann.press(RIGHT));
  expect(frames).toBeGreaterThan(15);
  expect(frames).toBeLessThan(22);
});

test.for([300, 3000])('after a stall of %i ms the walker is level with the server again', async (stall) => {
  const { play, enter } = await meadow();
  const lag = { roundTripMs: 100 };
  const ann = await enter(lag);
  const walk = (milliseconds) => play(milliseconds, () => ann.press(RIGHT));
  await walk(1000);
  lag.roundTripMs = 2 * stall;
  await walk(60);
  lag.roundTripMs = 100;
  await walk(stall + 3000);
  expect(((ann.drawn().x - ann.walker.x) / SPEED) * 1000).toBeLessThan(500);
  expect(ann.corrections() > 0).toBe(stall > 1000);
});

describe('a client that cheats', () => {
  const steps = (entity, last, more) => ({ entity: entity.id, last, count: 255, wait: 0, value: RIGHT, ...more });

  test('moves no faster by sending faster', async () => {
    const { play, enter } = await meadow();
    const eve = await enter({ roundTripMs: 0 });
    let last = 0;
    await play(2000, () => eve.send(Walk, steps(eve.walker, (last += 255))));
    expect(eve.walker.x).toBeGreaterThan(SPEED * 1.9);
    expect(eve.walker.x).toBeLessThanOrEqual(SPEED * 2);
    // What it sent ahead is not kept for later.
    await play(2000);
    expect(eve.walker.x).toBeLessThan(SPEED * 2.4);
  });

  test("cannot steer another's entity, nor send what is no number", async () => {
    const { play, enter, errors } = await meadow();
    const [ann, eve] = [await enter(), await enter()];
    eve.send(Walk, steps(ann.walker, 255));
    eve.send(Walk, steps({ id: 999 }, 255));
    eve.send(Walk, steps(eve.walker, 255, { value: { dx: NaN, mark: false } }));
    await play(500);
    expect([ann.walker.x, eve.walker.x, errors()]).toEqual([0.017, 0.017, []]);
  });

  test('cannot stretch the past', async () => {
    const { play, enter, entities } = await meadow({ limits: { rewind_ms: 200 } });
    const [ann, eve] = [await enter(), await enter({ roundTripMs: 0 })];
    await play(500, () => eve.drawn(ann.walker));
    await play(2000, () => ann.press(RIGHT));
    // It has drawn nothing for two seconds, and says so.
    const shot = eve.call(Shoot, { x: 0 });
    await play(20, () => ann.press(RIGHT));
    expect((await shot).hits).toBe(0);
    const behind = ann.walker.x - entities.rewind(eve.session).get(ann.walker).x;
    expect((behind / SPEED) * 1000).toBeGreaterThan(140);
    expect((behind / SPEED) * 1000).toBeLessThan(201);
  });
});

test('steps stop with their plugin, with their owner and with their session', async () => {
  const { play, enter, entities, stopAccepting } = await meadow();
  const [ann, bob] = [await enter(), await enter()];
  await play(500, () => ann.press(RIGHT));
  entities.setOwner(ann.walker, bob.session);
  const { x } = ann.walker;
  await play(600, () => ann.press(RIGHT));
  expect([ann.walker.x, ann.drawn().x]).toEqual([x, expect.closeTo(x, 1)]);

  await play(500, () => bob.entities.input(Walk, RIGHT, ann.walker));
  expect([ann.walker.x > x, bob.walker.x]).toEqual([true, 0.017]);
  stopAccepting();
  await play(5600, () => bob.press(RIGHT));
  await play(5100);
  bob.press(STILL);
  await play(1000);
  expect([bob.walker.x, bob.drawn().x]).toEqual([0.017, 0]);
});

test('sessions that share a frame each hear of their own steps', async () => {
  const { entities, enter, play } = await meadow();
  const [ann, bob] = [await enter(), await enter()];
  for (const { session } of [ann, bob]) entities.setView(session);
  await play(600, () => ann.press(RIGHT));
  await play(600, () => bob.press(RIGHT));
  for (const player of [ann, bob]) player.press(STILL);
  await play(600);
  for (const player of [ann, bob]) {
    expect(player.walker.x).toBeGreaterThan(SPEED / 2);
    expect(player.corrections()).toBe(0);
    for (const { walker } of [ann, bob]) expect(player.drawn(walker).x).toBeCloseTo(walker.x, 1);
  }
});

test('only a channel that rewinds hears what its clients draw, and another type says how to rewind', async () => {
  const { entities, enter, tick } = await startWorld();
  const ann = await enter();
  const hero = entities.spawn(Hero, heroAt(0));
  entities.setView(ann.session);
  const frames = record(ann.session);
  await tick();
  await ann.call(Shoot, { x: 0 }).catch(() => {});
  expect([frames.length, ann.session.drawnTime]).toEqual([1, undefined]);
  expect(() => entities.rewind(ann.session).get(hero)).toThrow('Declare it with `rewind: true`');
});

test('a wrong declaration or lag names its fault', () => {
  const good = { name: 'Run', tag: 1, subject: 1, entity: Walker, fields: {}, step() {} };
  expect(() => defineInput({ ...good, entity: 'Walker' })).toThrow('Run: `entity` is a type made by defineEntity.');
  expect(() => defineInput({ ...good, rate: 0 })).toThrow('`rate` is a whole number from 1 to 240');
  expect(() => defineInput({ ...good, step: undefined })).toThrow('`step` is a function');
  expect(() => new Client('http://127.0.0.1', { lag: { roundTripMs: -1 } })).toThrow('from 0 to 10000 milliseconds');
});
