// Trials of real processes. The ordinary suite runs them briefly, and test/long at length.
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { redeem } from '../support/clients.ts';
import { run } from '../support/command.ts';
import { freeze } from '../support/freeze.ts';
import { channel, TOKEN } from '../support/gate.ts';
import { act, auth, Done, tokenOf } from './support.ts';

export const startMiner = (id, config) => startProgram('miner.js', id, config);

/** The configuration of a process that has one channel. */
export function configOf(id, config) {
  return { listen: { port: 0 }, auth, channels: [channel(id)], cluster: { heartbeat_seconds: 0.1 }, ...config };
}

/** Runs a game of `fixtures/`. */
export function startProgram(name, id, config) {
  const file = fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
  const options = { env: { REALMGATE_ADMIN_TOKEN: TOKEN }, stdio: ['ignore', 'pipe', 'pipe', 'ipc'] };
  return reach(run(process.execPath, [file, JSON.stringify(configOf(id, config))], options), id);
}

/** Waits for a program to start, and gives it ways to call a route and to join its channel. */
export async function reach(program, id) {
  const url = await program.url();
  const call = async (path, body) => {
    const request = { method: body ? 'POST' : 'GET', headers: { authorization: `Bearer ${TOKEN}` } };
    return (await fetch(url + path, { ...request, body: body && JSON.stringify(body) })).json();
  };
  /** Gives nothing if it is refused. */
  async function join(player, to = id) {
    const answer = await call('/lobby/tickets', { channel: to, token: await tokenOf(player) });
    const client = answer.status === 1 && (await redeem(answer));
    return client && client.answer.startsWith('OK') ? client : undefined;
  }
  return Object.assign(program, { call, join });
}

/** The same numbers on every run. */
export function seededRandom(state = 7) {
  return (below) => ((state = (state * 48_271) % 2_147_483_647) / 2_147_483_647) * below;
}

/** One player's items: each has a number of its own, and is acknowledged once it is saved. */
class Claim {
  acknowledged = new Set();
  #next = 1;

  constructor(id) {
    this.id = id;
  }

  /** Mines until the session ends or the count is reached. */
  async mine(client, count = Infinity) {
    for (let done = 0; done < count; done++) {
      client.send(Buffer.concat([act(this.#next++), act(this.#next++)]));
      const answered = client.frames.next((bytes) => Done.tryDecode(bytes));
      const answer = await Promise.race([
        answered,
        client.closed.then(() => undefined),
        sleep(15_000, undefined, { ref: false }),
      ]);
      if (!answer) return;
      const { n } = Done.decode(answer);
      this.acknowledged.add(n - 1).add(n);
    }
  }

  /** Checks the player as `miner` has them, between handlers. */
  async check(miner) {
    let items;
    const coinsOutsideTheBag = async () => {
      const { features } = await miner.call(`/admin/players/${this.id}`);
      items = features.bag?.data.items ?? [];
      return Number(features.purse?.data.coins.value ?? 0) + items.length;
    };
    await expect.poll(coinsOutsideTheBag).toBe(0);
    const held = new Set(items);
    expect(held.size).toBe(items.length);
    expect([...this.acknowledged].filter((n) => !held.has(n))).toEqual([]);
  }
}

/** Kills the game under traffic again and again. Gives how many items were acknowledged. */
export async function killRepeatedly(kills, config, alsoKill = async () => {}) {
  const random = seededRandom();
  const claims = Array.from({ length: 8 }, (_, index) => new Claim(`p${index}`));
  for (let kill = 0; kill <= kills; kill++) {
    const miner = await startMiner('one', { players: { save_seconds: 0.05 }, ...config });
    if (kill > 0) for (const claim of claims) await claim.check(miner);
    const clients = await Promise.all(claims.map(({ id }) => miner.join(id)));
    await Promise.all(claims.map((claim, index) => claim.mine(clients[index], 1)));
    const mining = claims.map((claim, index) => claim.mine(clients[index]));
    await sleep(random(300));
    miner.child.kill('SIGKILL');
    await Promise.all([alsoKill(kill), miner.exited, ...mining]);
  }
  return claims.reduce((sum, { acknowledged }) => sum + acknowledged.size, 0);
}

/** Races two logins of one player through two processes, while the last winner mines and is sometimes paused. */
export async function raceRepeatedly(rounds, pauseEvery, configs) {
  const random = seededRandom();
  const miners = [await startMiner('one', configs[0]), await startMiner('two', configs[1])];
  const claim = new Claim('ann');
  const tally = { refused: 0, pauses: 0 };
  let holder = { miner: miners[0], client: await miners[0].join('ann') };
  for (let round = 1; round <= rounds; round++) {
    const mining = [claim.mine(holder.client)];
    await sleep(random(10));
    if (round % pauseEvery === 0) {
      // By turns, for less than a lease and for more.
      const { child } = holder.miner;
      freeze(child);
      mining.push(sleep(tally.pauses++ % 2 ? 200 : 4000).then(() => child.kill('SIGCONT')));
    }
    const logIn = async (miner) => {
      const client = await miner.join('ann');
      if (client) await claim.mine(client, 2);
      else tally.refused++;
      return { miner, client };
    };
    const racers = await Promise.all(miners.map(logIn));
    if (racers.every(({ client }) => !client)) holder.client.socket.destroy();
    await Promise.all(mining);
    const alive = () => racers.filter(({ client }) => client && !client.socket.closed);
    await expect.poll(() => alive().length).toBeLessThan(2);
    [holder] = alive();
    while (!holder?.client) holder = await logIn(miners[round % 2]);
    await expect.poll(async () => (await holder.miner.call('/admin/sessions')).length).toBe(1);
    await claim.check(holder.miner);
  }
  return { ...tally, acknowledged: claim.acknowledged.size };
}
