import { Entities, Game } from 'realmgate';
import { darkrift, defineEntity, t } from 'realmgate/packets';
import { play } from '../plugins/support.ts';

const place = t.quantized(0.25);
export const Hero = defineEntity({
  name: 'Hero',
  type: 1,
  fields: { x: place, y: place, hp: t.u16, name: t.string },
  private: { gold: t.u32 },
});
export const Score = defineEntity({ name: 'Score', type: 2, fields: { red: t.varuint }, global: true });

export const heroAt = (x, y = 0, more = {}) => ({ x, y, hp: 100, name: 'Ann', gold: 0, ...more });

/** A game with quick ticks. `enter()` seats a client, whose `session` is the server's side and `log` what it heard. */
export async function startWorld(config = {}) {
  const game = await play({ tick_rate: 200, ...config });
  const [channel] = game.gate.use(Game).channels.values();
  const service = game.gate.use(Entities);
  async function enter(types = [Hero, Score], options) {
    const client = await game.join({}, options);
    const log = [];
    for (const type of types) {
      client.entities.on(type, {
        enter: ({ id }) => log.push(`enter ${id}`),
        change: ({ id }) => log.push(`change ${id}`),
        leave: ({ id }, reason) => log.push(`${reason} ${id}`),
      });
    }
    const ids = (type = Hero) => client.entities.all(type).map(({ id }) => id);
    return Object.assign(client, { session: channel.sessions.get(client.id), log, ids });
  }
  const errors = () => game.logs.flatMap(({ err }) => err?.message ?? []);
  return { ...game, channel, service, entities: service.of(channel), enter, errors };
}

/** The entity frames and the packets that a session is sent from now on. */
export function record(session) {
  const frames = [];
  const { post } = session;
  session.post = (frame) => {
    const isEcho = darkrift.tag(frame) === 255 && darkrift.subject(frame) !== 4;
    if (!isEcho) frames.push(Buffer.from(frame));
    post.call(session, frame);
  };
  return frames;
}
