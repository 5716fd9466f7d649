// The measured zone as a plugin.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { definePlugin, Entities, Game } from 'realmgate';
import { defineEntity, definePacket, t } from 'realmgate/packets';
import { addMonsters, addWalker, moveWalkers, RADIUS, turn, zone } from './peers/zone-rules.js';

const place = t.quantized(0.25);
const stats = Array.from({ length: zone.stats }, (_, n) => `stat${n}`);
const each = (value) => Object.fromEntries(stats.map((name) => [name, value]));
const [moreFields, more] = zone.bags ? [{ bag: t.array(t.u16) }, { bag: Array(20).fill(7) }] : [each(t.u16), each(1)];
const fields = { x: place, y: place, hp: t.u16, name: t.string, ...moreFields };
const Walker = defineEntity({ name: 'Walker', type: 1, fields });
const Steer = definePacket({ name: 'Steer', tag: 1, subject: 1, fields: { heading: t.u8, rest: t.bytes('rest') } });

// The load generator asks what is held in buffers.
process.on('SIGURG', () => {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc(), gc()');
  console.log(`buffers ${process.memoryUsage().arrayBuffers};`);
});

/** What else changes at one walker in ten each tick, in the jobs that have no peer. */
const changeMore =
  (zone.stats || zone.bags) &&
  ((entity, tick) => {
    if (zone.bags) [entity.name, entity.bag[tick % 20]] = [`Walker, at tick ${tick}`, tick % 1000];
    else for (let n = 0; n < 6; n++) entity[stats[(tick + n * 9) % stats.length]] = tick % 1000;
  });

const walking = ({ use }) => ({
  init() {
    const walkers = new Map();
    if (zone.filter) use(Entities).visible(Walker, ({ hp }) => hp > 2);
    use(Game).onJoin((session) => {
      const entities = use(Entities).of(session.channel);
      const spawn = (options) => (values) => entities.spawn(Walker, { ...values, ...more }, options);
      if (entities.all(Walker).length === 0) addMonsters(spawn());
      const walker = addWalker(spawn({ owner: session }));
      entities.setView(session, zone.allSee ? {} : { around: walker.entity, radius: RADIUS });
      walkers.set(session, walker);
    });
    use(Game).on(Steer, ({ heading }, session) => turn(walkers.get(session), heading / 40));
  },
  execute: () => moveWalkers(changeMore),
});

export default definePlugin({ name: 'zone', modules: [walking] });
