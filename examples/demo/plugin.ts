// The server's side of Fireflies: it moves everyone, decides what is caught, and keeps each player's count.
import { defineFeature, definePlugin, Game, Players, type Channel, type Module, type Session } from 'realmgate';
import { addWalker, advance, createMeadow, dash, type Meadow } from './meadow.js';
import { Caught, Dash, Enter, Roster, Said, Say, Scene, Steer } from './packets.js';
import { page } from './serve.js';

/** A player's stored data. Change it in place, and it is saved. */
const Jar = defineFeature({ name: 'jar', defaults: { caught: 0 } });

/** Only those who have sent `Enter` hear the game, so other clients can share its channels. */
const PLAYING = { group: 'fireflies' };
const CHAT_PAUSE_MS = 300;

const shorten = (text: string, most: number) =>
  text
    .slice(0, most)
    .replace(/\p{Cc}|\p{Cs}/gu, '')
    .trim();
const onGrid = <T extends { x: number; y: number }>(it: T) => ({ ...it, x: Math.round(it.x), y: Math.round(it.y) });

const fireflies: Module = ({ use, every }) => ({
  init() {
    const game = use(Game);
    const players = use(Players);
    // Each channel has a meadow, and each session a chat timer. Both survive a reload of this plugin.
    const stateOf = game.state('meadow', (): { meadow?: Meadow; hasNews?: boolean } => ({}));
    const chatOf = game.state('chat', () => ({ lastSaid: 0 }));
    const meadowOf = (channel: Channel) => (stateOf(channel).meadow ??= createMeadow(channel.id === 'grove' ? 12 : 2));
    const walkerOf = ({ channel, id }: Session) => meadowOf(channel).walkers.get(id);

    players.add(Jar);
    // The Grove's rule in realmgate.yaml uses this name.
    players.addValue('fireflies', (player) => player.get(Jar).caught);

    game.on(Enter, ({ name }, session) => {
      addWalker(meadowOf(session.channel), session.id, shorten(name, 16) || 'Stranger');
      session.join(PLAYING.group);
      stateOf(session.channel).hasNews = true;
    });
    game.onLeave(({ channel, id }) => {
      if (meadowOf(channel).walkers.delete(id)) stateOf(channel).hasNews = true;
    });
    game.on(Steer, (direction, session) => Object.assign(walkerOf(session) ?? {}, direction));
    game.on(Dash, (_, session) => {
      const walker = walkerOf(session);
      if (walker) dash(walker);
    });
    game.on(Say, ({ text }, session) => {
      if (!walkerOf(session) || Date.now() - chatOf(session).lastSaid < CHAT_PAUSE_MS) return;
      chatOf(session).lastSaid = Date.now();
      session.channel.broadcast(Said, { id: session.id, text: shorten(text, 120) }, PLAYING);
    });

    function jarOf(channel: Channel, id: number) {
      const session = channel.sessions.get(id);
      // A client with no token has no player, so what it catches is not kept.
      return (session && players.of(session)?.get(Jar)) ?? { caught: 0 };
    }

    function play(channel: Channel, meadow: Meadow) {
      const state = stateOf(channel);
      advance(meadow, 0.05, ({ id }, fly) => {
        const worth = fly.isGolden ? 5 : 1;
        jarOf(channel, id).caught += worth;
        state.hasNews = true;
        channel.broadcast(Caught, { ...onGrid(fly), worth }, PLAYING);
      });
      const walkers = [...meadow.walkers.values()];
      if (state.hasNews) {
        const scores = walkers.map(({ id, name }) => ({ id, name, caught: jarOf(channel, id).caught }));
        channel.broadcast(Roster, { walkers: scores }, PLAYING);
      }
      state.hasNews = false;
      channel.broadcast(Scene, { walkers: walkers.map(onGrid), flies: meadow.flies.map(onGrid) }, PLAYING);
    }

    every(50, () => {
      for (const channel of game.channels.values()) {
        const { meadow } = stateOf(channel);
        if (meadow?.walkers.size) play(channel, meadow);
      }
    });
  },
});

export default definePlugin({ name: 'realmgate-demo', modules: [fireflies, page] });
