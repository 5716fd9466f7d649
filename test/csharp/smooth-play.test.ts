import { Entities, Game } from 'realmgate';
import { Client } from 'realmgate/client';
import { catalogOf, defineCall, defineEntity, defineInput, generateCsharp, t } from 'realmgate/packets';
import { describe, expect, onTestFinished, test } from 'vitest';
import { EntityCopies } from '../../src/client/entities.ts';
import { startBehindProxy } from '../client/support.ts';
import { compile, fixture, hasMono } from '../support/mono.js';
import { virtualTime } from '../support/virtual-time.ts';
import { joinInLockstep } from './lockstep.ts';

const SPEED = 120;
const place = t.quantized(0.05);
const Walker = defineEntity({
  name: 'Walker',
  type: 7,
  fields: {
    ...{ x: place, y: t.u16, facing: t.angle, hp: t.u8, name: t.string },
    ...{ gear: t.array(t.struct({ wear: place, rate: t.u8 })), marks: t.map(t.string, t.u8) },
  },
  private: { pace: t.f32 },
  rewind: true,
});
// Player.cs has the same step.
const Walk = defineInput({
  name: 'Walk',
  tag: 3,
  subject: 1,
  entity: Walker,
  fields: { dx: t.f32, mark: t.bool },
  step(walker, { dx, mark }, seconds) {
    walker.x += dx * SPEED * walker.pace * seconds;
    walker.facing += dx * 2 * seconds;
    const [boots] = walker.gear;
    if (boots.rate > 0) boots.wear += boots.rate * Math.abs(dx) * seconds;
    if (mark) walker.marks.set('left', walker.marks.get('left') + 1);
  },
});
const Shoot = defineCall({ name: 'Shoot', tag: 3, subject: 2, request: { x: t.f64 }, reply: {} });

/** Each step in these frames, as its number and its value. */
const stepsIn = (frames) =>
  frames
    .flatMap((frame) => Walk.tryDecode(frame) ?? [])
    .flatMap(({ last, count, value }) =>
      Array.from({ length: count }, (_, index) => [last - count + 1 + index, value]),
    );

/**
 * Seats a C# player, whose walker is `own`, beside the walker `other` of a TypeScript one. A TypeScript twin gets the
 * C# player's frames and keys at the same moments, and must draw the same at each frame of every test.
 */
async function meadow(seed = 1) {
  const program = await compile(fixture('Player.cs'), generateCsharp(catalogOf([Walker, Walk, Shoot])));
  const pass = virtualTime(seed);
  const lag = { roundTripMs: 150, jitterMs: 30 };
  const started = await startBehindProxy('tcp', { tick_rate: 20 });
  const { gate, url } = started;
  const channel = gate.use(Game).channels.get('one');
  const entities = gate.use(Entities).of(channel);
  gate.use(Entities).accept(Walk);
  const partner = new Client(url, { transport: 'tcp', lag: { ...lag } });
  onTestFinished(() => partner.close());
  const { session: partnerId } = await partner.join({ channel: 'one' });
  const player = await joinInLockstep(program, started, lag);
  const [own, other] = [player.id, partnerId].map((id) => {
    const session = channel.sessions.get(id);
    // Off the quantum, so that the client starts from a rounded place.
    const values = { x: 0.017, y: 0, facing: 0, hp: 9, name: 'Ann', gear: [{ wear: 0, rate: 1 }], pace: 1 };
    const walker = entities.spawn(Walker, { ...values, marks: new Map([['left', 0]]) }, { owner: session });
    entities.setView(session, { around: walker, radius: 5000 });
    return walker;
  });
  const shots = [];
  gate.use(Game).on(Shoot, ({ x }, session) => {
    const [then, now] = [entities.rewind(session), entities].map((one) => one.near({ x, y: 0 }, 0.5, Walker));
    shots.push({ hit: then.includes(other), hitNow: now.includes(other) });
    return {};
  });

  const twinSent = [];
  const twin = new EntityCopies({ send: (frame) => twinSent.push(frame) });
  let twinCorrections = 0;
  twin.on(Walker, { correct: () => twinCorrections++ });
  async function frame({ dx = 0, mark = false, aim = 0, otherDx = 0 }) {
    partner.entities.input(Walk, { dx: otherDx, mark: false });
    const { walkers, received, corrections, allocated } = await player.frame([dx, Number(mark), aim]);
    for (const bytes of received) if (bytes[10] === 255 && bytes[11] === 4) twin.receive(bytes);
    twin.input(Walk, { dx, mark });
    const expected = twin.all(Walker).map((copy) => {
      const { id, x, y, facing, hp, gear, marks } = twin.drawn(copy);
      // A C# integer cannot lie between two values.
      return [id, x, Math.max(Math.round(y), 0), facing, hp, gear[0].wear, marks.get('left')];
    });
    const near = (row) => row.map((number) => expect.closeTo(number, 8));
    expect({ walkers, corrections }).toEqual({ walkers: expected.map(near), corrections: twinCorrections });
    const xOf = ({ id }) => walkers.find((row) => row[0] === id)?.[1];
    return { at: performance.now(), own: xOf(own), other: xOf(other), corrections, allocated };
  }

  /** Plays with the keys that `press` gives for each moment, and lists the frames of the screen. */
  async function play(milliseconds, press = () => ({}), framesPerSecond = 60) {
    const frames = [];
    await pass(milliseconds, async (at) => frames.push(await frame(press(at))), framesPerSecond);
    return frames;
  }
  await play(400);
  return { play, own, other, entities, shots, lag, sent: player.sent, twinSent };
}

/** In units a second. */
const speedsOf = (frames, who) =>
  frames.slice(1).map((frame, index) => ((frame[who] - frames[index][who]) * 1000) / (frame.at - frames[index].at));

describe.skipIf(!hasMono)('a C# client on a link with a round trip of 150 ms and 30 ms of jitter', () => {
  test.for([30, 144])('its walker answers at once and is never corrected, at %i frames a second', async (fps) => {
    const { play, own, sent, twinSent } = await meadow(fps);
    const straight = await play(800, () => ({ dx: 1 }), fps);
    expect(straight[0].own).toBeGreaterThan(0.5);
    for (const speed of speedsOf(straight, 'own')) expect(speed).toBeCloseTo(SPEED, 3);
    await play(1500, (at) => ({ dx: [1, -0.3, 0, 0.7][Math.floor(at / 170) % 4], mark: at % 500 === 0 }), fps);
    const last = (await play(600, undefined, fps)).at(-1);
    expect([last.corrections, last.own]).toEqual([0, expect.closeTo(own.x, 1)]);
    expect(own.marks.get('left')).toBeGreaterThan(0);
    expect(stepsIn(sent)).toEqual(stepsIn(twinSent));
    expect(sent.length).toBeLessThan(stepsIn(sent).length / 1.5);
  });

  test("another's walk starts, goes on and stops steadily", async () => {
    const { play, other } = await meadow();
    const frames = await play(4500, (at) => ({ otherDx: at > 500 && at < 3500 ? 1 : 0 }));
    const speeds = speedsOf(frames, 'other');
    const moving = speeds.slice(speeds.findIndex(Boolean), speeds.findLastIndex(Boolean));
    expect(moving.length).toBeGreaterThan(170);
    expect(Math.max(...speeds)).toBeLessThan(SPEED * 1.05);
    expect(Math.min(...speeds)).toBe(0);
    expect(Math.min(...moving.slice(4, -4))).toBeGreaterThan(SPEED * 0.95);
    expect(frames.at(-1).other).toBeCloseTo(other.x, 1);
  });

  test('a shot at where a moving target was drawn hits it', async () => {
    const { play, other, shots } = await meadow();
    const walk = { dx: -1, otherDx: 1 };
    await play(1000, () => walk);
    await play(1500, () => ({ ...walk, aim: Math.random() < 0.3 ? other.id : 0 }));
    await play(400, () => walk);
    expect(shots.length).toBeGreaterThan(15);
    expect(shots).toEqual(shots.map(() => ({ hit: true, hitNow: false })));
  });

  test('a frame allocates nothing for a steered entity and a moving one, whatever else they hold', async () => {
    const { play, own, other } = await meadow();
    // A change to an array makes a new one, so nothing wears here.
    for (const walker of [own, other]) walker.gear[0].rate = 0;
    const zigzag = (at) => ({ dx: Math.sin(at / 100), otherDx: 1 });
    await play(1000, zigzag);
    const frames = await play(2500, zigzag);
    expect(frames.map(({ allocated }) => allocated).filter(Boolean)).toEqual([]);
  });

  test('it draws what TypeScript draws through a push, a teleport, a stall and a change of owner', async () => {
    const { play, own, other, entities, lag } = await meadow();
    const walk = (milliseconds) => play(milliseconds, () => ({ dx: 1, otherDx: -1 }));
    await walk(400);
    Object.assign(own, { hp: 3, y: 7 });
    other.y = 30;
    expect((await walk(400)).at(-1).corrections).toBe(0);
    own.x -= 10;
    const pushed = await walk(600);
    expect(pushed.at(-1).corrections).toBe(1);
    expect(Math.min(...speedsOf(pushed, 'own'))).toBeGreaterThan(0);

    for (const walker of [own, other]) entities.teleport(walker, { x: 1000 });
    const places = (await walk(500)).flatMap((frame) => [frame.own, frame.other]);
    expect(places.filter((x) => x > 400 && x < 900)).toEqual([]);
    lag.roundTripMs = 2600;
    await walk(60);
    lag.roundTripMs = 150;
    await walk(2500);

    const session = entities.ownerOf(own);
    entities.setOwner(own, undefined);
    await walk(300);
    entities.setOwner(own, session);
    entities.despawn(other);
    await walk(600);
    expect((await play(900)).at(-1).own).toBeCloseTo(own.x, 1);
  });
});
