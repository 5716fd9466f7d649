// The measured zone as a plugin.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { definePlugin, Entities, Game } from 'realmgate';
import { defineEntity, definePacket, t } from 'realmgate/packets';
import { addMonsters, addWalker, moveWalkers, RADIUS, turn, zone } from './peers/zone-rules.js';

const place = t.quantized(0.25);
const Walker = defineEntity({ name: 'Walker', type: 1, fields: { x: place, y: place, hp: t.u16, name: t.string } });
const Steer = definePacket({ name: 'Steer', tag: 1, subject: 1, fields: { heading: t.u8, rest: t.bytes('rest') } });

// The load generator asks what is held in buffers.
process.on('SIGURG', () => {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc(), gc()');
  console.log(`buffers ${process.memoryUsage().arrayBuffers};`);
});

const walking = ({ use }) => ({
  init() {
    const walkers = new Map();
    use(Game).onJoin((session) => {
      const entities = use(Entities).of(session.channel);
      if (walkers.size === 0) addMonsters((fields) => entities.spawn(Walker, fields));
      const walker = addWalker((fields) => entities.spawn(Walker, fields, { owner: session }));
      entities.setView(session, zone.allSee ? {} : { around: walker.entity, radius: RADIUS });
      walkers.set(session, walker);
    });
    use(Game).on(Steer, ({ heading }, session) => turn(walkers.get(session), heading / 40));
  },
  execute: moveWalkers,
});

export default definePlugin({ name: 'zone', modules: [walking] });
