// A rated 2v2. A hero who falls or leaves is out, and a team loses when both of its heroes are.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  Declined,
  defineFeature,
  defineRanking,
  Entities,
  Game,
  Matchmaker,
  Players,
  Presence,
  Rankings,
} from 'realmgate';
import type { Match, MatchPlayer, Module } from 'realmgate';
import { DuelEnded, Hero, Leaderboard, LeaveQueue, QueueForDuel, Strike } from '../protocol.js';
import { strike } from './zones.js';

const Duelist = defineFeature({ name: 'duelist', defaults: { rating: 1500 } });
const Ratings = defineRanking({ name: 'duels' });
const RETURN_MS = 2000;

export const duels: Module = ({ use }) => ({
  init() {
    const [game, players, matchmaker, rankings] = [use(Game), use(Players), use(Matchmaker), use(Rankings)];
    const duelOf = game.state('duel', () => ({
      fallen: new Set<MatchPlayer>(),
      hp: new Map<string, number>(),
      isOver: false,
    }));
    players.add(Duelist);

    matchmaker.add({
      name: 'duel',
      room: 'arena',
      teams: [2, 2],
      rating({ player }) {
        if (!player) throw new Declined('no_hero', 'Choose a hero first.');
        return players.read(player, (hero) => hero.get(Duelist).rating);
      },
    });
    players.on(QueueForDuel, (_, me) => matchmaker.enqueue('duel', me.id));
    players.on(LeaveQueue, async (_, me) => void (await matchmaker.cancel(me.id)));

    async function putOut(match: Match, loser: MatchPlayer): Promise<void> {
      const duel = duelOf(match.room.channel);
      duel.fallen.add(loser);
      if (duel.isOver || !match.teams[loser.team]?.every((one) => duel.fallen.has(one))) return;
      duel.isOver = true;

      // By Elo's rule, an upset is worth more than a win that was expected.
      const all = match.teams.flat();
      const winners = new Set(all.flatMap(({ id, team }) => (team === loser.team ? [] : id)));
      const lead = all.reduce((sum, { id, rating }) => sum + (winners.has(id) ? rating : -rating) / 2, 0);
      const stake = Math.round(32 / (1 + 10 ** (lead / 400)));
      const results = await players.transact(
        all.flatMap(({ id }) => id ?? []),
        (...heroes) =>
          heroes.map((hero) => {
            const hasWon = winners.has(hero.id);
            return { id: hero.id, hasWon, rating: (hero.get(Duelist).rating += hasWon ? stake : -stake) };
          }),
      );
      for (const result of results) {
        await rankings.set(Ratings, result.id, result.rating);
        await use(Presence).send(result.id, DuelEnded, result);
      }
      for (const { session } of all) await session?.transfer('town');
    }

    players.on(Strike, async ({ target }, { session }) => {
      const match = matchmaker.get(session.channel);
      const entities = use(Entities).of(session.channel);
      const me = match?.playerOf(session);
      const hero = entities.get(Hero, target);
      const rival = match?.teams.flat().find(({ id }) => id === hero?.name);
      if (!match?.hasStarted || !me || !rival || rival.team === me.team || duelOf(session.channel).fallen.has(me))
        throw new Declined('no_rival', 'You cannot strike that hero now.');
      const felled = strike(use, session, Hero, target);
      if (hero) duelOf(session.channel).hp.set(hero.name, hero.hp);
      if (felled) await putOut(match, rival);
    });
    // A hero who comes back after a page refresh keeps their wounds.
    players.onLogin(({ id, session }) => {
      for (const hero of use(Entities).of(session.channel).ownedBy(session, Hero))
        hero.hp = duelOf(session.channel).hp.get(id) ?? hero.hp;
    });
    game.onLeave(async (session, reason) => {
      const match = matchmaker.get(session.channel);
      const leaver = match?.playerOf(session);
      if (!match?.hasStarted || !leaver || reason === 'stopping') return;
      // A new login has ended the session. After a refresh it arrives here, and otherwise the hero has gone elsewhere.
      if (reason === 'replaced') await sleep(RETURN_MS);
      if (!leaver.session) await putOut(match, leaver);
    });

    game.on(Leaderboard, async () => ({ top: await rankings.top(Ratings, 20) }));
  },
});
