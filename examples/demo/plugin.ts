// The server's side of Fireflies: it lets players in, judges their catches, and keeps each player's count.
import { Declined, defineFeature, definePlugin, Entities, Game, Pages, Players, Rooms } from 'realmgate';
import type { Channel, Module, Session } from 'realmgate';
import { between, moveFlies, spawnFly } from './flies.js';
import { startRaces } from './race.js';
import { Catch, Enter, Fly, LONGEST_LINE, RACE, REACH, Said, Say, Scores, SIGHT, SIZE, Walk, Walker } from './world.js';

/** A player's stored data. Change it in place, and it is saved. */
const Jar = defineFeature({ name: 'jar', defaults: { caught: 0 } });

/** The group of those who have entered. Nobody else hears the game, so other clients can share its channels. */
const PLAYING = 'fireflies';
const FLIES = 800;
/** A line a second, but ten may come at once, as they do after a drop. */
const CHAT = { lineMs: 1000, burstMs: 10_000 };

const printable = (text: string) => text.replace(/\p{Cc}|\p{Cs}/gu, '').trim();

const fireflies: Module = (context) => {
  const { use, every } = context;
  const isRace = (channel: Channel) => use(Rooms).get(channel)?.kind === RACE.mode;
  const fieldOf = (channel: Channel) => (isRace(channel) ? RACE : { flies: FLIES, side: SIZE });
  const isPlayed = (channel: Channel) => channel.members(PLAYING).size > 0;
  const played = () => [...use(Game).channels.values()].filter(isPlayed);

  function meadowOf(channel: Channel) {
    const entities = use(Entities).of(channel);
    if (entities.all(Scores).length > 0) return entities;
    entities.spawn(Scores, { best: [] });
    const golden = channel.id === 'grove' ? 0.4 : 0.1;
    const { flies, side } = fieldOf(channel);
    for (let count = 0; count < flies; count++) spawnFly(entities, count < golden * flies ? 5 : 1, side);
    return entities;
  }

  function walkerOf(session: Session) {
    const [walker] = use(Entities).of(session.channel).ownedBy(session, Walker);
    if (!walker) throw new Declined('outside', 'You are not in the meadow.');
    return walker;
  }

  return {
    init() {
      const [game, players] = [use(Game), use(Players)];
      const chatOf = game.state('chat', () => ({ busyUntil: 0 }));
      const countInRace = startRaces(context);
      players.add(Jar);
      // The Grove's rule in realmgate.yaml uses this name.
      players.addValue('fireflies', (player) => player.get(Jar).caught);
      use(Entities).accept(Walk);

      game.on(Enter, (request, session) => {
        const entities = meadowOf(session.channel);
        if (entities.ownedBy(session, Walker).length > 0) return;
        // Friends start side by side, and a crowd starts spread out.
        const spread = Math.min(150 + 15 * entities.all(Walker).length, SIZE / 2);
        const [x, y] = [SIZE / 2 + between(-spread, spread), SIZE / 2 + between(-spread, spread)];
        const name = printable(request.name.slice(0, 16)) || 'Stranger';
        // A client with no token has no player, so what it catches is not kept.
        const caught = players.of(session)?.get(Jar).caught ?? 0;
        const walker = entities.spawn(Walker, { x, y, facing: 0, name, caught, rest: 0 }, { owner: session });
        entities.setView(session, { around: walker, radius: SIGHT });
        session.join(PLAYING);
        countInRace(session, 0);
      });

      // A catch is judged by where the player's screen had the two, so a slow link costs nobody a fly.
      game.on(Catch, (request, session) => {
        const [entities, walker] = [meadowOf(session.channel), walkerOf(session)];
        const past = entities.rewind(session);
        const fly = past.near(past.get(walker), 1.5 * REACH, Fly).find(({ id }) => id === request.fly);
        if (!fly) throw new Declined('missed', 'It got away.');
        const jar = players.of(session)?.get(Jar) ?? walker;
        walker.caught = jar.caught += fly.worth;
        countInRace(session, fly.worth);
        entities.despawn(fly);
        spawnFly(entities, fly.worth, fieldOf(session.channel).side);
      });

      game.on(Say, ({ text }, session) => {
        const [{ id, name }, chat] = [walkerOf(session), chatOf(session)];
        const busyUntil = Math.max(chat.busyUntil, Date.now()) + CHAT.lineMs;
        if (text.length > LONGEST_LINE) throw new Declined('too_long', 'That line is too long.');
        if (busyUntil > Date.now() + CHAT.burstMs) throw new Declined('too_fast', 'You are writing too fast.');
        chat.busyUntil = busyUntil;
        session.channel.broadcast(Said, { by: id, name, text: printable(text) }, { group: PLAYING, except: session });
      });

      every(500, () => {
        // A race keeps its own scores.
        for (const entities of played().flatMap((channel) => (isRace(channel) ? [] : meadowOf(channel)))) {
          const best = entities.all(Walker).toSorted((a, b) => b.caught - a.caught);
          for (const scores of entities.all(Scores))
            scores.best = best.slice(0, 6).map(({ name, caught }) => ({ name, caught }));
        }
      });
      return use(Pages).serve('/demo/', new URL('page', import.meta.url));
    },
    execute(elapsed) {
      for (const channel of played()) moveFlies(meadowOf(channel), elapsed / 1000);
    },
  };
};

export default definePlugin({ name: 'realmgate-demo', modules: [fireflies] });
