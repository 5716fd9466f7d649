// Usage: node bench/match-crowd.js COUNT. Fills a server of its own with waiters, and prints what they cost as JSON.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { createRealmgate } from 'realmgate';
import { MatchRouting } from '../dist/src/matchmaker/index.js';
import { modeSettings } from '../dist/src/matchmaker/settings.js';
import plugin, { MODE, ROOMS } from './match-game.js';
import { arrivals } from './match-simulation.js';

const REQUESTS_A_TURN = 20;
const WAIT_MS = 10_000;

const millisecondsOf = ({ user, system }) => (user + system) / 1000;

/**
 * Runs one phase, and gives its CPU time and its longest stall. A stall is the main thread's CPU time between two turns
 * of the event loop, garbage collection included, so other programs on the machine do not count.
 */
async function measured(phase) {
  const before = process.cpuUsage();
  let [stallMs, last] = [0, millisecondsOf(process.threadCpuUsage())];
  const probe = setInterval(() => {
    const now = millisecondsOf(process.threadCpuUsage());
    [stallMs, last] = [Math.max(stallMs, now - last), now];
  }, 1);
  await phase();
  clearInterval(probe);
  return { cpuMs: millisecondsOf(process.cpuUsage(before)), stallMs };
}

/**
 * The waiters are entered as gateways enter them, and poll as their clients do, but have no sockets. A spread of 0 holds
 * them back until all are there. Then the default spread lets them into real rooms, with real seats.
 */
async function crowd(count) {
  const config = { listen: { port: 0 }, store: 'memory', log_level: 'error', rooms: ROOMS, plugins: [plugin] };
  const gate = createRealmgate({ ...config, limits: { queue_grace_seconds: 600 } });
  await gate.start();
  const { ask } = gate.use(MatchRouting);
  const client = { address: '127.0.0.1', exempt: true };
  let [entered, seated] = [0, 0];

  async function wait(mode, player, rating, party) {
    const application = { ...client, request: { match: mode.name, via: 'tcp' }, identity: { id: player, claims: {} } };
    const asker = { player, rating, traits: {}, client, application };
    let answer = await ask('enter', { mode, host: 'Host', asker, party, along: [] });
    while (answer.place) answer = await ask('poll', answer.ticket).catch(() => ({}));
    if (answer.status === 1) seated++;
  }

  const held = modeSettings.parse({ ...MODE, traits: [], spread: { initial: 0, perSecond: 0 } });
  const arriving = await measured(async () => {
    for (const ratings of arrivals(1, 5)) {
      const members = ratings.map((_, i) => `player ${entered + i}`);
      const party = members.length > 1 ? { id: members[0], leader: members[0], members } : undefined;
      for (const [i, player] of members.entries()) {
        void wait(held, player, ratings[i], party);
        if (++entered % REQUESTS_A_TURN === 0) await nextTurn();
      }
      if (entered >= count) break;
    }
  });
  const waiting = await measured(() => sleep(WAIT_MS));
  const [{ waiting: waited }] = await gate.admin.listMatchModes();
  const matching = await measured(async () => {
    void wait(modeSettings.parse({ ...MODE, traits: [] }), 'last', 1500);
    while (seated < 0.99 * count) await sleep(20);
  });
  return { waited, arriving, waiting: { ...waiting, seconds: WAIT_MS / 1000 }, matching };
}

console.log(JSON.stringify(await crowd(Number(process.argv[2]))));
process.exit(0);
