import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Distribution } from 'realmgate/packets';
import { expect, onTestFinished, test } from 'vitest';
import { startMiner } from '../players/trials.ts';
import { frame } from '../support/clients.ts';
import { channel } from '../support/gate.ts';
import { postgres, startPostgres } from '../support/postgres.ts';
import { rethinkdb, startRethinkDb } from '../support/rethinkdb.ts';
import { scratch } from '../support/scratch.ts';

const PLAYERS = 5000;
const PHASE_MS = 5000;
const ROUNDS = 3;

const walk = (steps) => frame(Uint8Array.of(steps, 0, 0, 0), { distribution: Distribution.server, tag: 9, subject: 3 });

const ask = async ({ child }, question = {}) => (child.send(question), (await once(child, 'message'))[0]);

/** Every player sends a packet a second, while two others time the relay. A walk of 0 steps changes no data. */
async function measure(miner, walkers, [speaker, listener], steps) {
  await ask(miner);
  const [start, bytes, times] = [performance.now(), walk(steps), []];
  for (let sent = 0; sent < (PLAYERS * PHASE_MS) / 1000;) {
    const due = (PLAYERS * Math.min(performance.now() - start, PHASE_MS)) / 1000;
    while (sent < due) walkers[sent++ % PLAYERS].send(bytes);
    await sleep(2);
    const before = performance.now();
    speaker.send(frame('ping'));
    await listener.frames.next();
    times.push(performance.now() - before);
  }
  const { cpuMs, loopP99, rss } = await ask(miner);
  const at = (share) => times.sort((a, b) => a - b)[Math.floor(times.length * share)];
  const figures = { steps, p50: at(0.5), p99: at(0.99), loopP99, cpu: cpuMs / PHASE_MS, megabytes: rss / 2 ** 20 };
  await sleep(1200);
  return Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, Number(value.toFixed(2))]));
}

test.for(['embedded', 'postgres', 'rethinkdb'])(
  '5,000 players who change their data every second are all saved to the %s store, beside a relay',
  { timeout: 600_000 },
  async (kind, { skip }) => {
    skip(!{ embedded: true, postgres, rethinkdb }[kind]);
    const server = await { postgres: () => startPostgres({ fsync: 'on' }), rethinkdb: startRethinkDb }[kind]?.();
    onTestFinished(() => server?.stop());
    const channels = [channel('one', { max_connections: PLAYERS }), channel('relay')];
    const config = { store: server?.url(), data: scratch(), channels, cluster: {} };
    const miner = await startMiner('one', config);
    const walkers = [];
    while (walkers.length < PLAYERS)
      walkers.push(
        ...(await Promise.all(Array.from({ length: 50 }, (_, at) => miner.join(`p${walkers.length + at}`)))),
      );
    const pair = [await miner.join('speaker', 'relay'), await miner.join('listener', 'relay')];
    await sleep(2000);

    const rows = [];
    for (let round = 0; round < ROUNDS; round++)
      for (const steps of [0, 1]) rows.push(await measure(miner, walkers, pair, steps));
    console.table(rows);

    const steps = (ROUNDS * PHASE_MS) / 1000;
    await expect.poll(() => ask(miner, { steps }), { interval: 2000, timeout: 60_000 }).toBe(PLAYERS);
  },
);
