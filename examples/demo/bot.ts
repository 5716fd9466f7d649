// Company for the meadow: realmgate bots --count 5 --seconds 120 --channel aurora-1 --script examples/demo/bot.ts
import type { BotScript } from 'realmgate/testing';
import { Enter, Scene, Steer } from './packets.js';

const hunter: BotScript = async ({ index, client }) => {
  let direction = { dx: 0, dy: 0 };
  client.token = (await client.createGuest()).token;
  client.on('joined', () => client.send(Enter, { name: `Bot ${index + 1}` }));
  client.on(Scene, ({ walkers, flies }) => {
    const me = walkers.find(({ id }) => id === client.seat?.session);
    const prey = flies.at(-1 - (index % flies.length));
    if (me && prey) direction = { dx: prey.x - me.x, dy: prey.y - me.y };
  });
  return { tick: () => client.send(Steer, direction) };
};

export default hunter;
