// npm run soak -- [--minutes 20] [--seed 1] [--players 100] [--store postgres|rethinkdb|embedded]
// Players of examples/rpg come and go while each process is killed, paused and restarted in turn. The seed
// fixes the faults and each player's choices, but not how they interleave. After a failure, the logs are kept.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { z } from 'zod';
import { PLAYERS_TABLE, RECORDS_TABLE } from '../../src/store/index.ts';
import { Random } from '../fuzz/random.ts';
import { startPostgres } from '../support/postgres.ts';
import { startRethinkDb } from '../support/rethinkdb.ts';
import { checkTotals } from './ledger.ts';
import { judgeMemory } from './memory.ts';
import { Player } from './player.ts';
import { placeOf, World } from './world.ts';

const number = z.coerce.number().positive();
const schema = z.object({
  minutes: number.default(20),
  seed: number.int().default(1),
  players: number.int().min(10).default(100),
  store: z.enum(['postgres', 'rethinkdb', 'embedded']).default('postgres'),
});
const options = Object.fromEntries(Object.keys(schema.shape).map((name) => [name, { type: 'string' }]));
const { minutes, seed, players: playerCount, store } = schema.parse(parseArgs({ options }).values);
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

const randomOf = (stream) => new Random(seed * 100_003 + stream);

const FAULTS = {
  async killed(victim, random, world) {
    const { database, games } = world;
    world.outages.begin(await world.processesOf(victim));
    // A game dies with its saves held up, or one that is acknowledged too early would nearly always land.
    if (games.includes(victim)) database?.freeze();
    await sleep(random.next() * 2000);
    await victim.kill();
    database?.thaw();
    await sleep(random.next() * 5000);
    await victim.start();
  },
  async paused(victim, random, world) {
    // Within a lease, past a lease, and past the life of a link.
    const chance = random.next();
    const seconds = chance < 0.5 ? 3 : chance < 0.9 ? 15 : 50;
    // Past a lease, other processes take the victim's players. Workers run on while their parent is paused.
    world.outages.begin(world.database && seconds > 3 ? await world.processesOf(victim) : []);
    victim.freeze();
    await sleep(seconds * 1000);
    victim.thaw();
  },
  async restarted(victim, _, world) {
    world.outages.begin(await world.processesOf(victim));
    await (victim.shutDown ?? victim.kill).call(victim);
    await victim.start();
  },
};

const WORKER_FAULTS = {
  ...FAULTS,
  async 'lost a worker'(victim, random, world) {
    const worker = random.pick((await world.processesOf(victim)).filter(({ pid }) => pid !== world.spared));
    world.outages.begin([worker]);
    process.kill(worker.pid, 'SIGKILL');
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
    // A leak shows only in a long life, so after a while one process of each kind is no longer ended.
    const isLate = minutes >= 10 && progress() > (database ? 0.35 : 0.5);
    const isSpared = isLate && [world.gateways[0], world.games[0]].includes(victim);
    if (isSpared && !database) world.spared ??= (await world.processesOf(victim))[0].pid;
    const choices = names.filter((name) => !isSpared || ['paused', 'lost a worker'].includes(name));
    const fault = choices[turn % choices.length];
    const began = new Date().toISOString();
    await faults[fault](victim, random, world);
    const seconds = await world.recovery();
    world.outages.end();
    world.count(`faults: ${fault}`);
    console.info(`${began} ${victim.name} ${fault}; all well ${seconds.toFixed(1)} s after it was back`);
    await random.pick(world.games).call(`/admin/plugins/${random.chance(0.8) ? 'rpg' : 'audit'}/reload`, {});
    world.count('reloads');
    await sleep(2000 + random.next() * 4000);
  }
}

/** Reads what is left in the database once every process has stopped. */
async function audit(world, players) {
  const stored = new Map((await world.rows(PLAYERS_TABLE)).map((row) => [row.id, row]));
  const heroes = players.map(({ name, diary, mailbox }) => {
    const { features } = stored.get(name);
    const data = Object.assign({}, ...['bag', 'mail', 'duelist', 'diary'].map((feature) => features[feature]?.data));
    const hero = { gold: 100, items: ['sword'], letters: [], rating: 1500, total: 0, latest: [], ...data };
    world.check(name, () => diary.check({ ...hero, ink: features.ink?.data.used ?? 0 }));
    world.check(name, () => mailbox.expect()(hero.letters.map(({ text }) => text)));
    return hero;
  });
  const guilds = (await world.rows(RECORDS_TABLE)).flatMap(({ features }) => features.guild?.data ?? []);
  world.check('All heroes', () => checkTotals(heroes, guilds));
}

async function soak(world) {
  await Promise.all(world.servers.map((server) => server.start()));
  const players = Array.from({ length: playerCount }, (_, index) => new Player(index, randomOf(index + 1), world));
  await world.eventually('The town did not open', async () =>
    assert.equal((await world.gateways[0].call('/lobby/servers')).Aurora.length, world.channels.length),
  );
  for (const player of players) await player.register(players);
  const lives = players.map((player) => player.live().catch((error) => world.fail(error.stack)));
  await world.recovery();
  await doHarm(world);

  world.isStill = true;
  await world.agreement(players);
  world.tally.set('seated at the count', players.filter(({ client }) => client?.seat).length);
  world.isOver = true;
  await Promise.all(lives);
  await world.agreement(players);
  await Promise.all(world.servers.map((server) => server.shutDown()));
  await audit(world, players);
  for (const room of world.rooms) world.count(`rooms: ${placeOf(room)}`);
  // Totals that nothing has touched would prove nothing.
  for (const what of ['Buy', 'SendMail', 'Bank', 'Attack', 'transfers', 'duels won'])
    if (!world.tally.has(what)) world.fail(`The run was too short or too quiet to have any: ${what}`);
}

function reportMemory(world) {
  const verdicts = world.servers.flatMap((server) =>
    server.lives().flatMap((samples) => {
      const verdict = judgeMemory(samples);
      return verdict ? { name: samples[0].isWorker ? 'A worker' : server.name, ...verdict } : [];
    }),
  );
  if (verdicts.length === 0) console.info('No process lived long enough to judge its memory.');
  for (const { name, seconds, early, late, isFlat } of verdicts) {
    const line = `${name} went from ${early.toFixed(1)} to ${late.toFixed(1)} MiB in a life of ${seconds.toFixed(0)} s`;
    (isFlat ? console.info : world.fail)(line);
  }
}

const folder = mkdtempSync(join(tmpdir(), 'realmgate-soak-'));
console.info(`${minutes} minutes on ${store}, seed ${seed}, ${playerCount} players. Logs are in ${folder}`);
// Fewer seats than players, so that the channels are often full.
const database = await { postgres: startPostgres, rethinkdb: startRethinkDb }[store]?.();
const world = new World(database, folder, Math.round(playerCount * 0.35));
await soak(world).catch((error) => world.fail(error.message));
await Promise.all([database?.stop(), ...world.servers.map((server) => server.kill())]);
reportMemory(world);
console.table(Object.fromEntries([...world.tally].sort()));
console.info(world.failures.length > 0 ? `${world.failures.length} failures.` : 'Passed.');
if (world.failures.length === 0) rmSync(folder, { recursive: true });
process.exit(world.failures.length > 0 ? 1 : 0);
