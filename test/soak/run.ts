// npm run soak -- [--minutes 20] [--seed 1] [--players 100] [--store postgres|rethinkdb|embedded]
// Players churn while each process is killed, paused and restarted in turn. The seed fixes the faults and each
// player's choices, but not how they interleave. After a failure, the logs are kept.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { z } from 'zod';
import { PLAYERS_TABLE } from '../../src/store/index.ts';
import { Random } from '../fuzz/random.ts';
import { startPostgres } from '../support/postgres.ts';
import { startRethinkDb } from '../support/rethinkdb.ts';
import { judgeMemory } from './memory.ts';
import { Shopper } from './shopper.ts';
import { World } from './world.ts';

const number = z.coerce.number().positive();
const schema = z.object({
  minutes: number.default(20),
  seed: number.int().default(1),
  players: number.int().min(10).default(100),
  store: z.enum(['postgres', 'rethinkdb', 'embedded']).default('postgres'),
});
const options = Object.fromEntries(Object.keys(schema.shape).map((name) => [name, { type: 'string' }]));
const { minutes, seed, players, store } = schema.parse(parseArgs({ options }).values);
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

const randomOf = (stream) => new Random(seed * 100_003 + stream);

const FAULTS = {
  async killed(victim, random, { database, games }) {
    // A game dies with its saves held up, or one that is acknowledged too early would nearly always land.
    if (games.includes(victim)) database?.freeze();
    await sleep(random.next() * 2000);
    await victim.kill();
    database?.thaw();
    await sleep(random.next() * 5000);
    await victim.start();
  },
  async paused(victim, random) {
    victim.freeze();
    // Within a lease, past a lease, and past the life of a link.
    const chance = random.next();
    await sleep((chance < 0.5 ? 3 : chance < 0.9 ? 15 : 50) * 1000);
    victim.thaw();
  },
  async restarted(victim) {
    await (victim.shutDown ?? victim.kill).call(victim);
    await victim.start();
  },
};

const WORKER_FAULTS = {
  ...FAULTS,
  async 'lost a worker'(victim, random) {
    process.kill(random.pick(await victim.call('/admin/processes')).pid, 'SIGKILL');
  },
  async 'replaced its workers'(victim, _, world) {
    await victim.call('/admin/restart', { seconds: 5 });
    await world.eventually('The restart did not end', async () =>
      assert.equal((await victim.call('/admin/restart')).state, 'done'),
    );
  },
};

async function doHarm(world) {
  const random = randomOf(0);
  const { database } = world;
  const victims = database ? [...world.servers, Object.assign(database, { name: 'database' })] : world.servers;
  const faults = database ? FAULTS : WORKER_FAULTS;
  const names = Object.keys(faults);
  const start = performance.now();
  const progress = () => (performance.now() - start) / (minutes * 60_000);
  for (let turn = 0; progress() < 1; turn++) {
    const victim = victims[turn % victims.length];
    // A leak shows only in a long life, so one process of each kind is only paused after a while.
    const isSpared =
      database && minutes >= 10 && progress() > 0.35 && [world.gateways[0], world.games[0]].includes(victim);
    const fault = isSpared ? 'paused' : names[turn % names.length];
    const began = new Date().toISOString();
    await faults[fault](victim, random, world);
    const seconds = await world.recovery();
    world.count(`faults: ${fault}`);
    console.info(`${began} ${victim.name} ${fault}; all well ${seconds.toFixed(1)} s after it was back`);
    await random.pick(world.games).call('/admin/plugins/shop/reload', {});
    await sleep(2000 + random.next() * 4000);
    if (database) await Promise.all(world.servers.map((server) => server.weigh()));
  }
}

/** Reads what is left in the database once every process has stopped. */
async function audit(world, shoppers) {
  const stored = new Map((await world.rows(PLAYERS_TABLE)).map((row) => [row.id, row]));
  const dataOf = (id, feature) => stored.get(id)?.features[feature]?.data;
  for (const { id, ledger, friend } of shoppers) {
    const coins = BigInt(dataOf(id, 'purse')?.coins.value ?? 0);
    world.check(id, () => ledger.checkBag({ coins, total: 0, latest: [], ...dataOf(id, 'bag') }));
    world.check(id, () => ledger.checkGifts(dataOf(friend.id, 'mail')?.gifts ?? []));
  }
  const gems = shoppers.reduce((sum, { id }) => sum + (dataOf(id, 'gems')?.count ?? 0), 0);
  world.check('All trades', () => assert.equal(gems, 0));
}

async function soak(world) {
  await Promise.all(world.servers.map((server) => server.start()));
  const guests = await Promise.all(Array.from({ length: players }, () => world.gateways[0].call('/lobby/guests', {})));
  const shoppers = guests.map((guest, index) => new Shopper(guest, randomOf(index + 1), world));
  shoppers.forEach((shopper, index) => (shopper.friend = shoppers.at(index - 1)));
  const lives = shoppers.map((shopper) => shopper.live().catch((error) => world.fail(error.stack)));
  await world.recovery();
  await doHarm(world);

  world.isStill = true;
  await world.agreement(shoppers);
  world.tally.set('seated at the count', shoppers.filter(({ client }) => client?.seat).length);
  world.isOver = true;
  await Promise.all(lives);
  await world.agreement(shoppers);
  await Promise.all(world.servers.map((server) => server.shutDown()));
  await audit(world, shoppers);
  world.tally.set(
    'acknowledged saves',
    shoppers.reduce((sum, { ledger }) => sum + ledger.promises, 0),
  );
}

function reportMemory(world) {
  const verdicts = world.servers.flatMap(({ name, lives }) =>
    lives.flatMap((samples) => judgeMemory(samples) ?? []).map((verdict) => ({ name, ...verdict })),
  );
  if (verdicts.length === 0) console.info('No process lived long enough to judge its memory.');
  for (const { name, seconds, early, late, isFlat } of verdicts) {
    const line = `${name} went from ${early.toFixed(1)} to ${late.toFixed(1)} MiB in a life of ${seconds.toFixed(0)} s`;
    (isFlat ? console.info : world.fail)(line);
  }
}

const folder = mkdtempSync(join(tmpdir(), 'realmgate-soak-'));
console.info(`${minutes} minutes on ${store}, seed ${seed}, ${players} players. Logs are in ${folder}`);
// Fewer seats than players, so that the channels are often full.
const database = await { postgres: startPostgres, rethinkdb: startRethinkDb }[store]?.();
const world = new World(database, folder, Math.round(players * 0.35));
await soak(world).catch((error) => world.fail(error.message));
await Promise.all([database?.stop(), ...world.servers.map((server) => server.kill())]);
reportMemory(world);
console.table(Object.fromEntries([...world.tally].sort()));
console.info(world.failures.length > 0 ? `${world.failures.length} failures.` : 'Passed.');
if (world.failures.length === 0) rmSync(folder, { recursive: true });
process.exit(world.failures.length > 0 ? 1 : 0);
