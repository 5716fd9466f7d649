// What it costs a client to apply a tick, beside the decoder of @colyseus/schema. Each decodes its own server's bytes.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Entities, Game } from 'realmgate';
import { defineEntity, t } from 'realmgate/packets';
import { startGame } from 'realmgate/testing';
import { EntityCopies } from '../dist/src/client/entities.js';

const TICKS = 200;
const place = t.quantized(0.25);
const Walker = defineEntity({ name: 'Walker', type: 1, fields: { x: place, y: place, hp: t.u16, name: t.string } });
const walkerAt = (i) => ({ x: 2000 + i, y: 2000 - i, hp: 100, name: `Walker ${i}` });

function move(walkers, tick) {
  walkers.forEach((walker, i) => {
    walker.x += 5 * Math.cos(i);
    walker.y += 5 * Math.sin(i);
    if ((i + tick) % 40 === 0) walker.hp = 1 + (tick % 100);
  });
}

/** Gives a function that starts a client, and one for each tick after the first that applies it. */
async function ours(count) {
  const game = await startGame({ tick_rate: 500 });
  await game.join();
  const [channel] = game.gate.use(Game).channels.values();
  const [session] = channel.sessions.values();
  const entities = game.gate.use(Entities).of(channel);
  const frames = [];
  session.post = (frame) => frames.push(frame);
  const tick = async () => {
    for (const { length } = frames; frames.length === length;) await new Promise(setImmediate);
  };
  const walkers = Array.from({ length: count }, (_, i) => entities.spawn(Walker, walkerAt(i)));
  entities.setView(session);
  while (entities.seenBy(session, Walker).length < count) await tick();
  const entering = frames.splice(0);
  for (let done = 0; done < TICKS; done++) await (move(walkers, done), tick());
  delete session.post;
  await game.stop();
  return () => {
    const copies = new EntityCopies({ report: console.error, send() {} });
    copies.all(Walker);
    for (const frame of entering) copies.receive(frame);
    return () => frames.forEach((frame) => copies.receive(frame));
  };
}

function theirs(count, peers) {
  const { Decoder, Encoder, schema, t } = createRequire(join(peers, 'package.json'))('@colyseus/schema');
  Encoder.BUFFER_SIZE = 1024 * 1024;
  const place = () => t.quantized({ min: 0, max: 16_000 });
  const Walker = schema({ x: place(), y: place(), hp: t.uint16(), name: t.string() }, 'Walker');
  const State = schema({ walkers: t.map(Walker) }, 'State');
  const state = new State();
  const encoder = new Encoder(state);
  const walkers = Array.from({ length: count }, (_, i) => new Walker().assign(walkerAt(i)));
  walkers.forEach((walker, i) => state.walkers.set(String(i), walker));
  const patch = () => [Buffer.from(encoder.encode()), encoder.discardChanges()][0];
  const first = patch();
  const patches = Array.from({ length: TICKS }, (_, tick) => (move(walkers, tick), patch()));
  return () => {
    const decoder = new Decoder(new State());
    decoder.decode(first);
    return () => patches.forEach((bytes) => decoder.decode(bytes));
  };
}

/** The median microseconds of a tick. */
function time(start) {
  const times = Array.from({ length: 21 }, () => {
    const play = start();
    const before = process.cpuUsage();
    play();
    const { user, system } = process.cpuUsage(before);
    return (user + system) / TICKS;
  });
  return times.sort((a, b) => a - b)[10];
}

export const benchEntityDecoding = async (count, peers) => ({
  ours: time(await ours(count)),
  theirs: time(theirs(count, peers)),
});
