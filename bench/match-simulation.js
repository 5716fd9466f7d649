// A seeded simulation of the matchmaker's search with its default settings, on a clock of its own.
import { Pool } from '../dist/src/matchmaker/pool.js';
import { modeSettings } from '../dist/src/matchmaker/settings.js';
import { Random } from '../test/fuzz/random.ts';

/** How many in 100 groups have each size. */
const PARTY_SIZES = { 1: 70, 2: 18, 3: 7, 4: 2, 5: 3 };
const RATINGS = { mean: 1500, deviation: 300, withinParty: 100 };
/** As in the server: a pass soon after an arrival, and otherwise once a second. */
const PASS_MS = { least: 10, most: 1000 };

const normal = (random) => Math.sqrt(-2 * Math.log(1 - random.next())) * Math.cos(2 * Math.PI * random.next());
const mean = (numbers) => numbers.reduce((sum, one) => sum + one, 0) / numbers.length;
const gapOf = (numbers) => Math.max(...numbers) - Math.min(...numbers);

/** Groups without end, each as its players' ratings. */
export function* arrivals(seed, largest) {
  const random = new Random(seed);
  const sizes = Object.entries(PARTY_SIZES).flatMap(([size, share]) => Array(size > largest ? 0 : share).fill(+size));
  for (;;) {
    const centre = RATINGS.mean + RATINGS.deviation * normal(random);
    yield Array.from({ length: random.pick(sizes) }, (_, i) => centre + (i && RATINGS.withinParty * normal(random)));
  }
}

/** Players arrive at random, at this rate on average. Gives each one's wait in seconds, and each match's gaps. */
export function simulate({ teams, perSecond, players = 100_000, seed = 1 }) {
  const settings = modeSettings.parse({ name: 'simulated', room: 'arena', teams, traits: [] });
  const pool = new Pool(settings, console.error);
  const random = new Random(seed + 1);
  const [waits, spreads, teamGaps] = [[], [], []];
  let [now, nextPass, lastPass] = [0, Infinity, -Infinity];

  function pass(at) {
    for (const match of pool.pass(() => at)) {
      if (!match) continue;
      for (const place of match.flat()) {
        waits.push(...place.players.map(() => (at - place.since) / 1000));
        pool.delete(place);
      }
      spreads.push(gapOf(match.flat().map(({ rating }) => rating)));
      teamGaps.push(gapOf(match.map((team) => mean(team.flatMap((place) => place.players.map((one) => one.rating))))));
    }
    [lastPass, nextPass] = [at, at + PASS_MS.most];
  }

  for (const ratings of arrivals(seed, Math.max(...teams))) {
    now -= (1000 * ratings.length * Math.log(1 - random.next())) / perSecond;
    while (nextPass <= now) pass(nextPass);
    if (waits.length >= players) return { waits, spreads, teamGaps };
    const contenders = ratings.map((rating) => ({ rating, traits: {} }));
    pool.setReady(pool.add(undefined, now, 0), contenders);
    nextPass = Math.min(nextPass, Math.max(now, lastPass + PASS_MS.least));
  }
}
