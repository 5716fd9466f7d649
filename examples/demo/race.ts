// Quick match: the matchmaker pairs two players for a short race, and the week's best races are ranked.
import { defineFeature, defineRanking, Entities, Game, Http, Matchmaker, Players, Rankings, Rooms } from 'realmgate';
import type { Context, Match, MatchPlayer, Session } from 'realmgate';
import { RACE, Scores, Walker, type WeeklyPlace } from './world.js';

const Weekly = defineRanking({ name: 'fireflies-race', seasons: 'weekly' });
/** A ranking holds ids, so each racer's name is stored with their player. */
const Racer = defineFeature({ name: 'racer', defaults: { name: 'Stranger' } });

/** A visitor who finds no rival in this time races alone. */
const ALONE_AFTER_SECONDS = 5;
/** The list of the week is public, so it is read from the store no more often than this. */
const LIST_MS = 1000;

interface Race {
  /** In milliseconds since 1970. */
  endsAt: number;
  /** By the match's player and not by session, so that a score outlasts a page refresh. */
  scores: Map<MatchPlayer, { name: string; caught: number }>;
}

/** Gives the function by which the game reports a catch, or with a worth of 0, that a walker has entered. */
export function startRaces({ use, every }: Context): (session: Session, worth: number) => void {
  const [matchmaker, rankings, players, rooms] = [use(Matchmaker), use(Rankings), use(Players), use(Rooms)];
  const raceOf = use(Game).state('race', (): Race => ({ endsAt: Infinity, scores: new Map() }));
  const bestOf = async (player?: string) => (player ? ((await rankings.rank(Weekly, player))?.score ?? 0) : 0);
  let week = { asOf: 0, places: Promise.resolve<WeeklyPlace[]>([]) };

  players.add(Racer);
  rooms.declare({ kind: RACE.mode, host: 'Aurora', max_connections: 2 });
  matchmaker.add({
    name: RACE.mode,
    room: RACE.mode,
    teams: [1, 1],
    rating: ({ player }) => bestOf(player),
    spread: { initial: 10, perSecond: 20 },
    shortHanded: { afterSeconds: ALONE_AFTER_SECONDS, teams: [1, 0] },
  });
  matchmaker.onStart(RACE.mode, ({ room }) => (raceOf(room.channel).endsAt = Date.now() + RACE.seconds * 1000));

  async function finish({ room }: Match, { scores }: Race): Promise<void> {
    const results = [...scores.values()].sort((a, b) => b.caught - a.caught);
    const ranked = [...scores].flatMap(([{ id }, { caught }]) =>
      id && caught > 0 ? rankings.keepBest(Weekly, id, caught) : [],
    );
    const message = `${results.map(({ name, caught }) => `${name} caught ${caught}`).join(', and ')}.`;
    try {
      await Promise.all(ranked);
      week.asOf = 0;
    } finally {
      await room.close(message);
    }
  }

  every(250, async () => {
    for (const { channel } of rooms.all(RACE.mode)) {
      const [match, race] = [matchmaker.get(channel), raceOf(channel)];
      const msLeft = race.endsAt - Date.now();
      for (const board of use(Entities).of(channel).all(Scores)) {
        board.best = [...race.scores.values()].map((score) => ({ ...score })).sort((a, b) => b.caught - a.caught);
        board.secondsLeft = Math.max(0, Math.min(RACE.seconds, Math.ceil(msLeft / 1000)));
      }
      if (!match || msLeft > 0) continue;
      race.endsAt = Infinity;
      await finish(match, race);
    }
  });

  async function readWeek(): Promise<WeeklyPlace[]> {
    const nameOf = (id: string) => players.read(id, (player) => player.get(Racer).name).catch(() => id);
    const top = await rankings.top(Weekly, 5);
    return Promise.all(top.map(async ({ id, score }) => ({ name: await nameOf(id), caught: score })));
  }
  use(Http).route({
    method: 'GET',
    url: '/demo/week',
    handler() {
      if (Date.now() - week.asOf > LIST_MS) week = { asOf: Date.now(), places: readWeek() };
      return week.places;
    },
  });

  return (session, worth) => {
    const player = matchmaker.get(session.channel)?.playerOf(session);
    const [walker] = use(Entities).of(session.channel).ownedBy(session, Walker);
    if (!player || !walker) return;
    const { scores, endsAt } = raceOf(session.channel);
    const isOn = endsAt !== Infinity;
    scores.set(player, { name: walker.name, caught: (scores.get(player)?.caught ?? 0) + (isOn ? worth : 0) });
    Object.assign(players.of(session)?.get(Racer) ?? {}, { name: walker.name });
  };
}
