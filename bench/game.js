// The plugin that Realmgate runs in the benchmarks that need more than the relay.
import { defineFeature, Game, Players } from 'realmgate';
import { defineCall, definePacket, t } from 'realmgate/packets';

const position = { id: t.u32, x: t.f32, y: t.f32 };
const Move = definePacket({ name: 'Move', tag: 2, subject: 1, fields: position });
const Moved = definePacket({ name: 'Moved', tag: 2, subject: 2, sentBy: 'server', fields: position });
const Step = defineCall({ name: 'Step', tag: 2, subject: 1, request: position, reply: position });

const Save = defineCall({ name: 'Save', tag: 2, subject: 2, request: {}, reply: {} });

const fields = { payload: t.bytes('rest') };
const Shout = definePacket({ name: 'Shout', tag: 1, subject: 1, fields });
const FeatherShout = definePacket({ name: 'FeatherShout', header: '0101', fields });

const defaults = { level: 1, logins: 0, items: Array.from({ length: 30 }, (_, id) => ({ id, count: 1 })) };
const Hero = defineFeature({ name: 'hero', defaults });

const game = ({ use }) => ({
  init() {
    const core = use(Game);
    core.on(Move, ({ id, x, y }, session) => session.send(Moved, { id, x: x + 1, y: y + 1 }));
    core.on(Step, ({ id, x, y }) => ({ id, x: x + 1, y: y + 1 }));
    for (const packet of [Shout, FeatherShout]) {
      core.on(packet, (value, session) => session.channel.broadcast(packet, value, { except: session }));
    }
    use(Players).add(Hero, { login: (hero) => hero.logins++ });
    use(Players).on(Save, async (_, player) => {
      player.get(Hero).level++;
      await player.save();
      return {};
    });
  },
});

export default { name: 'bench', modules: [game] };
