// Steps and drawn times at the server, and what confirms steps at the client.
import assert from 'node:assert/strict';
import { connect } from 'node:net';
import { EntityCopies } from '../../src/client/entities.ts';
import { darkriftChannel } from '../../src/client/protocols.ts';
import { Entities, Game } from '../../src/index.ts';
import * as packets from '../../src/packets/index.ts';
import { Beast, entityFrame, goodFrames } from '../entities/junk.ts';
import { mutateBytes } from './mutate.ts';
import { serverTarget } from './server.ts';

const { darkrift, darkriftFrame, defineEntity, defineInput, definePacket, FrameFlag, Op, ServerSubject, t } = packets;

const { drawnTime: drawnTimeFrame, ping: PING } = darkriftChannel();
const SPEED = 100;
const place = t.quantized(0.25);
const Hero = defineEntity({ name: 'Hero', type: 1, fields: { x: place, y: place }, rewind: true });
const walkOf = (entity) =>
  defineInput({
    ...{ name: 'Walk', tag: 7, subject: 1, entity },
    fields: { dx: t.f32, turns: t.array(t.struct({ by: t.optional(t.f64) }), t.u8) },
    step(moved, { dx, turns }, seconds) {
      assert.ok(
        [dx, ...turns.map(({ by = 0 }) => by)].every(Number.isFinite),
        'A step got a number that is not finite.',
      );
      moved.x += Math.sign(dx) * SPEED * seconds;
    },
  });
const Look = definePacket({ name: 'Look', tag: 7, subject: 2 });
const VALUE = { dx: 1, turns: [{ by: 1.5 }, {}] };

export const inputParsers = {
  'confirmed-steps'() {
    const Walk = walkOf(Beast);
    // Beast 2 is the client's own.
    const bodies = [
      [FrameFlag.rewinds, 50, Op.stepped, 2, 1, Op.skip, 0b11, 12],
      [FrameFlag.rewinds | 2, 99, 50, Op.stepped, 2, 9, 0b11, 4, Op.jump, 0b111, 2, 1],
      [0, 50, Op.stepped, 2, 1, Op.skip, Op.despawned],
    ].map((body) => Buffer.from(body));
    return {
      make: (random) => random.list(5, () => entityFrame(mutateBytes(random, bodies))),
      run(frames) {
        const copies = new EntityCopies({ report() {}, send: (frame) => void Walk.decode(frame) });
        try {
          copies.all(Beast);
          for (const frame of [goodFrames[0], ...frames]) {
            copies.receive(frame);
            copies.input(Walk, VALUE);
            for (const { x, y } of copies.all(Beast).map((copy) => copies.drawn(copy)))
              assert.ok(Number.isFinite(x + y), 'An entity is drawn nowhere.');
            assert.doesNotThrow(() => drawnTimeFrame(copies.motion.beforeSend() ?? 0));
          }
        } finally {
          copies.clear();
        }
      },
    };
  },
};

export const inputServers = {
  inputs: () =>
    serverTarget(
      (gate) => {
        const Walk = walkOf(Hero);
        const [game, entities] = [gate.use(Game), gate.use(Entities).of(gate.use(Game).channels.get('open'))];
        const bystander = entities.spawn(Hero, { x: 0, y: 0 });
        const hero = entities.spawn(Hero, { x: 0, y: 0 });
        gate.use(Entities).accept(Walk);
        game.onJoin((session) => {
          entities.setOwner(hero, session);
          entities.setView(session);
        });
        game.onLeave((session) => entities.ownerOf(hero) === session && entities.setOwner(hero));
        game.on(Look, (_, session) => {
          const past = entities.rewind(session);
          assert.ok(past.near({ x: 0, y: 0 }, 1, Hero).includes(bystander), 'What stood still was not in the past.');
          assert.ok(Math.abs(past.get(hero).x - hero.x) <= SPEED, 'It was foreseen too far ahead.');
        });
        const began = performance.now();
        const samples = [
          ...[hero.id, bystander.id].map((entity) => Walk.encode({ entity, last: 9, count: 3, wait: 0, value: VALUE })),
          Walk.encode({ entity: hero.id, last: 2 ** 53 - 1, count: 255, wait: 255, value: VALUE }),
          drawnTimeFrame(1234),
        ];
        return {
          make: (random) =>
            random.list(8, () => {
              const frame = random.pick(samples);
              const header = { tag: darkrift.tag(frame), subject: darkrift.subject(frame) };
              const body = Buffer.from(darkrift.body(frame));
              return Buffer.from(darkriftFrame(header, random.chance(0.3) ? body : mutateBytes(random, [body])));
            }),
          async run(frames) {
            const socket = connect({ port: game.channels.get('open').port, host: '127.0.0.1', noDelay: true });
            const closed = new Promise((resolve) => socket.on('close', resolve).on('error', () => {}));
            const cutter = new packets.FrameCutter(packets.darkriftFraming, Infinity);
            const copies = new EntityCopies({ report: assert.ifError, send() {} });
            let [greeting, isAnswered] = [4, false];
            const read = (frame) => {
              const subject = darkrift.tag(frame) === 255 && darkrift.subject(frame);
              if (subject === ServerSubject.ping) isAnswered = Boolean(socket.end());
              if (subject !== ServerSubject.entities) return;
              const isFirst = copies.all(Hero).length === 0;
              copies.receive(frame);
              // Rewind needs a view, which comes with the first tick.
              if (isFirst) socket.write(Buffer.concat([...frames, Look.encode({}), PING]));
            };
            socket.on('data', (chunk) => (cutter.push(chunk.subarray(greeting), read), (greeting = 0)));
            socket.write(Buffer.concat(frames));
            await closed;
            assert.equal(bystander.x, 0, "It steered another's entity.");
            assert.ok(Math.abs(hero.x) <= ((performance.now() - began) / 1000 + 1) * SPEED, 'It went too fast.');
            return isAnswered;
          },
        };
      },
      { tick_rate: 100 },
    ),
};
