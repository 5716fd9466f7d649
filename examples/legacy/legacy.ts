import { defineFeature, definePlugin, Game, Players, type Module, type Player, type Session } from 'realmgate';
import { isPasswordRight } from './accounts.js';
import { Cipher } from './cipher.js';
import { HeroInfo, Message } from './legacy.packets.js';

const Hero = defineFeature({ name: 'hero', defaults: { name: '', level: 1 } });

function train(player: Player): void {
  const hero = player.get(Hero);
  hero.level++;
  player.send(HeroInfo, hero);
}

const legacy: Module = ({ use }) => ({
  init() {
    const [game, players] = [use(Game), use(Players)];

    // A connection gets one try.
    const attempts = game.state('attempts', () => ({ count: 0 }));
    async function logIn(line: string, session: Session): Promise<void> {
      if (attempts(session).count++ > 0) return;
      const [, id = '', password = ''] = /^login (\S+) (.+)$/.exec(line) ?? [];
      const isRight = await isPasswordRight(id, password);
      const why = isRight ? (await players.login(session, { id }))?.message : 'Wrong account or password.';
      if (why === undefined) return;
      session.send(Message, { text: why });
      session.close();
    }

    game.wrap((connection, { framings }) => (framings.in === 'lines' ? new Cipher(connection) : connection));

    players.add(Hero, {
      create: (hero, { id }) => (hero.name = id),
      login: (hero, player) => player.send(HeroInfo, hero),
    });

    game.onLine((line, session) => {
      const player = players.of(session);
      if (!player) return logIn(line, session);
      return line === '/train' ? player.run(() => train(player)) : player.send(Message, { text: 'Try /train.' });
    });
  },
});

export default definePlugin({ name: 'legacy', modules: [legacy] });
