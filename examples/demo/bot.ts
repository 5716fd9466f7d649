// Company for the meadow: realmgate bots --count 500 --seconds 120 --channel aurora-2 --script examples/demo/bot.ts
import type { BotScript } from 'realmgate/testing';
import { Catch, Enter, Fly, REACH, Walk, Walker } from './world.js';

const hunter: BotScript = async ({ index, client }) => {
  const { entities } = client;
  client.token = (await client.createGuest()).token;
  // The report counts the calls that are declined.
  client.on('joined', () => client.call(Enter, { name: `Bot ${index + 1}` }).catch(() => undefined));
  let prey = 0;

  function tick() {
    const [walker] = entities.mine(Walker);
    if (!walker) return;
    const me = entities.drawn(walker);
    const away = ({ x, y }: { x: number; y: number }) => Math.hypot(x - me.x, y - me.y);
    const choose = () => entities.all(Fly).sort((a, b) => away(a) - away(b))[index % 3];
    const chosen = entities.get(Fly, prey) ?? choose();
    if (!chosen) return;
    const fly = entities.drawn(chosen);
    prey = fly.id;
    if (away(fly) < REACH) {
      client.call(Catch, { fly: prey }).catch(() => undefined);
      prey = 0;
    }
    const dash = fly.worth > 1 && away(fly) < 200;
    entities.input(Walk, { dx: Math.round(fly.x - me.x), dy: Math.round(fly.y - me.y), dash });
  }
  return { tick };
};

export default hunter;
