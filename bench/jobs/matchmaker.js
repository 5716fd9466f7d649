// How soon the matchmaker answers, what a crowd costs it, and what its defaults give.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startRealmgate, using } from '../load/processes.js';
import { socketIo } from '../load/transports.js';
import { percentile } from '../load/workloads.js';
import { MODE, ROOMS } from '../match-game.js';
import { simulate } from '../match-simulation.js';

const ROUNDS = { warmUp: 5, timed: 50 };
const CROWDS = [12_500, 25_000, 50_000];

/** Nine wait. The time runs from the tenth's request until all ten are seated in the room. */
async function lastToSeated({ port }) {
  const times = [];
  for (let round = 0; round < ROUNDS.warmUp + ROUNDS.timed; round++) {
    const [last, ...others] = await Promise.all(Array.from({ length: 10 }, () => socketIo(port, () => {})));
    const join = ({ ask }) => ask('authenticate_client', { match: MODE.name });
    const waiting = others.map(join);
    await sleep(100);
    const start = performance.now();
    const answers = await Promise.all([...waiting, join(last)]);
    times.push(performance.now() - start);
    if (answers.some(({ status }) => status !== 1)) throw new Error(`Refused: ${JSON.stringify(answers)}`);
    for (const { socket } of [last, ...others]) socket.destroy();
  }
  return times.slice(ROUNDS.warmUp);
}

/** The long stalls are collections of the young generation, so that has the size that `realmgate start` gives it. */
function crowdOf(count) {
  const script = join(import.meta.dirname, '../match-crowd.js');
  const program = [process.execPath, '--max-semi-space-size=16', script, count];
  return JSON.parse(execFileSync('taskset', ['-c', '0', ...program], { stdio: ['ignore', 'pipe', 'inherit'] }));
}

export async function matchmaker() {
  const rows = [];
  for (const workers of [undefined, 2]) {
    const config = { rooms: ROOMS, plugins: [join(import.meta.dirname, '../match-game.js')], workers };
    const times = await using(startRealmgate(config), lastToSeated);
    const job = `From the last request to ten seats, ${workers ? 'two workers on one core' : 'one process'}, ms`;
    rows.push({ job, median: percentile(times, 0.5), worst: Math.max(...times), target: 'under 100' });
  }
  for (const count of CROWDS) {
    const { waited, arriving, waiting, matching } = crowdOf(count);
    rows.push({
      job: `${waited.toLocaleString('en')} waiting for 5v5`,
      'µs to enter one': (1000 * arriving.cpuMs) / count,
      'share of a core while they wait': waiting.cpuMs / 1000 / waiting.seconds,
      'µs to match and seat one': (1000 * matching.cpuMs) / count,
      worst: waiting.stallMs,
      'stall as all arrive at once': arriving.stallMs,
      'stall as all are seated at once': matching.stallMs,
      target: 'no stall over 20 ms',
    });
  }
  return rows;
}

export function matchQuality() {
  const both = (values) => [0.5, 0.95].map((share) => +percentile(values, share).toPrecision(2)).join(' and ');
  return [1, 5].flatMap((size) =>
    [1, 100].map((perSecond) => {
      const { waits, spreads, teamGaps } = simulate({ teams: [size, size], perSecond });
      return {
        mode: `${size}v${size}`,
        'players a second': perSecond,
        'wait in seconds, median and p95': both(waits),
        'longest wait': waits.reduce((a, b) => Math.max(a, b)),
        'best to worst rating': both(spreads),
        "gap between the teams' means": both(teamGaps),
      };
    }),
  );
}
