import { definePlugin, Entities, Game, Pages, type Module } from 'realmgate';
import { Coin, HEIGHT, Hero, Walk, WIDTH } from '../world.mjs';

const anywhere = () => ({ x: WIDTH * (0.1 + 0.8 * Math.random()), y: HEIGHT * (0.1 + 0.8 * Math.random()) });

const coins: Module = ({ use }) => ({
  async init() {
    await use(Pages).serve('/play/', new URL('../page', import.meta.url));
    use(Entities).accept(Walk);
    use(Game).onJoin((session) => {
      const entities = use(Entities).of(session.channel);
      entities.spawn(Hero, { ...anywhere(), coins: 0 }, { owner: session });
      entities.setView(session); // It sees the whole channel.
      if (entities.all(Coin).length === 0) entities.spawn(Coin, anywhere());
    });
  },
  // This runs 20 times a second. Whatever it assigns reaches the pages by itself.
  execute() {
    for (const channel of use(Game).channels.values()) {
      const entities = use(Entities).of(channel);
      for (const coin of entities.all(Coin)) {
        const [hero] = entities.near(coin, 26, Hero);
        if (!hero) continue;
        hero.coins += 1;
        entities.teleport(coin, anywhere());
      }
    }
  },
});

export default definePlugin({ name: 'coins', modules: [coins] });
