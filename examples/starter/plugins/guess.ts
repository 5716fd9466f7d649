import { randomInt } from 'node:crypto';
import { definePlugin, Game, z, type Module } from 'realmgate';
import { Guess, Hint, Won } from '../packets.mjs';

const options = z.strictObject({ highest: z.int().min(1).max(255).default(100) });

const guess: Module<z.output<typeof options>> = ({ use, options: { highest } }) => ({
  init() {
    const game = use(Game);
    const pick = () => randomInt(1, highest + 1);
    // Each channel has its own round, which a reload leaves as it is.
    const roundOf = game.state('round', () => ({ secret: pick() }));

    game.onJoin((session) => session.send(Hint, { text: `Guess my number, from 1 to ${highest}.` }));

    game.on(Guess, ({ number }, session) => {
      const round = roundOf(session.channel);
      if (number !== round.secret) return session.send(Hint, { text: number < round.secret ? 'Higher.' : 'Lower.' });
      session.channel.broadcast(Won, { winner: session.id, number });
      round.secret = pick();
    });
  },
});

export default definePlugin({ name: 'guess', options, modules: [guess] });
