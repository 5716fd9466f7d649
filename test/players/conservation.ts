// Bots trade and use guild banks while processes are killed and paused and the store goes away. No gold and no item may
// appear or vanish, and each deal counts once. The ordinary suite runs this briefly, and test/long at length.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { exportStore, importStore } from '../../src/store/index.ts';
import { realmgate } from '../support/command.ts';
import { freeze } from '../support/freeze.ts';
import { startGate, TOKEN } from '../support/gate.ts';
import { scratch } from '../support/scratch.ts';
import { act, nextDone } from './support.ts';
import { configOf, reach, seededRandom } from './trials.ts';

const plugins = [fileURLToPath(new URL('fixtures/market.js', import.meta.url))];
/** The market has four more players, who never log in. */
const BOTS = 12;
const GOODS = { gold: 18_000, items: Array.from({ length: 360 }, (_, id) => id) };
const PATIENT = { timeout: 120_000, interval: 50 };

/** One `realmgate start`, which can be started again on the same folder. */
class Server {
  /** What it has printed in each of its runs. */
  outputs = [];

  constructor(id, config) {
    this.id = id;
    this.folder = scratch();
    this.storage = { store: config.store, data: join(this.folder, 'data') };
    writeFileSync(join(this.folder, 'realmgate.yaml'), JSON.stringify(configOf(id, { plugins, ...config })));
  }

  async start() {
    const command = realmgate(['start'], { cwd: this.folder, env: { REALMGATE_ADMIN_TOKEN: TOKEN } });
    this.outputs.push(command);
    this.running = await reach(command, this.id);
  }

  async kill() {
    this.running.child.kill('SIGKILL');
    await this.running.exited;
  }

  async pause(milliseconds) {
    freeze(this.running.child);
    await sleep(milliseconds);
    this.running.child.kill('SIGCONT');
  }

  /** Makes every write to a file fail, as on a full disk. */
  async fillDisk(milliseconds) {
    const limit = (bytes) => execFileSync('prlimit', [`--pid=${this.running.child.pid}`, `--fsize=${bytes}:`]);
    limit(0);
    await sleep(milliseconds);
    limit('unlimited');
  }

  /** Asks again for as long as an outage lasts. */
  async ask(path, body) {
    let answer;
    const tryOnce = async () => (answer = await this.running.call(path, body)).code;
    await expect.poll(tryOnce, PATIENT).not.toBe('unavailable');
    expect(answer).not.toHaveProperty('code');
    return answer;
  }
}

/** Makes one deal after another, and repeats each until it is acknowledged. Now and then it logs in elsewhere. */
class Bot {
  deals = 0;
  repeats = 0;
  /** The answers that did not give the number of their deal, which means that one was lost or made twice. */
  miscounts = [];
  isStopping = false;
  isAbandoned = false;

  constructor(id, servers, random) {
    this.id = id;
    this.done = this.#play(servers, random);
  }

  async #play(servers, random) {
    for (let isSettled = false; !this.isAbandoned && !(this.isStopping && isSettled);) {
      const { running } = servers[Math.floor(random(servers.length))];
      const client = await Promise.race([running.join(this.id), running.exited.then(() => undefined)]).catch(() => {});
      for (let left = 1 + random(40); client && left > 0 && !client.socket.closed; left--) {
        isSettled = await this.#deal(client);
        if (this.isStopping && isSettled) break;
      }
      // Otherwise the next login takes the player from a live session.
      if (random(2) < 1) client?.socket.destroy();
      await sleep(random(100));
    }
  }

  async #deal(client) {
    const n = this.deals + 1;
    client.send(act(n));
    const answer = await Promise.race([nextDone(client), client.closed.then(() => 0)]).catch(() => 0);
    if (answer === 0) {
      this.repeats++;
      return sleep(20, false);
    }
    if (answer !== n) this.miscounts.push({ id: this.id, n, answer });
    this.deals = n;
    return true;
  }
}

/** What a backup of the running service holds, once it is restored. */
async function auditBackup({ storage }) {
  const [data, file] = [scratch(), join(scratch(), 'backup.jsonl')];
  await exportStore(storage, file);
  await importStore({ data }, file);
  const copy = await startGate({ store: undefined, data, plugins });
  return (await copy.http('GET', '/audit').finally(() => copy.stop())).body;
}

/**
 * Runs the market on `config.store`, which is any store's address, or left out for the embedded one. Each round has a
 * kill and an audit, and every `faultEvery`th has a pause, an outage and a backup too.
 *
 * `outage(count, servers)` takes the store away and resolves when it is back.
 */
export async function tradeThroughFaults({ config = {}, processes = 1, kills, faultEvery, pauses, outage }) {
  const random = seededRandom();
  const servers = Array.from({ length: processes }, (_, index) => new Server(`c${index}`, config));
  const anyServer = () => servers[Math.floor(random(processes))];
  onTestFailed(() => servers.forEach(({ id, outputs }) => console.log(id, outputs.at(-1).output.slice(-5000))));
  await Promise.all(servers.map((server) => server.start()));
  await servers[0].ask('/endow', {});
  const bots = Array.from({ length: BOTS }, (_, index) => new Bot(`p${index}`, servers, seededRandom(index + 1)));
  onTestFinished(() => bots.forEach((bot) => (bot.isAbandoned = true)));
  const total = (field) => bots.reduce((sum, bot) => sum + bot[field], 0);

  /** Each fault must strike while deals are being made. */
  async function letTrade() {
    const before = total('deals');
    await expect.poll(() => total('deals'), PATIENT).toBeGreaterThan(before + BOTS);
    await sleep(random(100));
  }

  let faults = 0;
  for (let kill = 1; kill <= kills; kill++) {
    if (kill % faultEvery === 0) {
      await letTrade();
      await anyServer().pause(pauses[faults % pauses.length]);
      await letTrade();
      await outage(faults++, servers);
      await letTrade();
      if (!servers[0].storage.store?.startsWith('served:'))
        expect((await auditBackup(servers[0])).goods, `the backup before kill ${kill}`).toEqual(GOODS);
    }
    await letTrade();
    const victim = anyServer();
    await victim.kill();
    await victim.start();
    expect((await anyServer().ask('/audit')).goods, `the audit after kill ${kill}`).toEqual(GOODS);
  }

  for (const bot of bots) bot.isStopping = true;
  await Promise.all(bots.map(({ done }) => done));
  const acknowledged = Object.fromEntries(bots.map(({ id, deals }) => [id, deals]));
  expect(bots.flatMap(({ miscounts }) => miscounts)).toEqual([]);
  for (const server of servers) {
    expect(await server.ask('/audit')).toMatchObject({ goods: GOODS, deals: acknowledged });
    expect(Object.fromEntries((await server.ask('/ranking')).map(({ id, score }) => [id, score]))).toEqual(
      acknowledged,
    );
    expect(server.outputs.flatMap(({ output }) => output.match(/.*A deal failed.*/g) ?? [])).toEqual([]);
  }
  return { kills, 'pauses, outages and backups': faults, deals: total('deals'), repeats: total('repeats') };
}

/** The outage of the embedded store. */
export const fullDisk = (_, [server]) => server.fillDisk(300);

/** The outage of a database server that has `restart`, `freeze` and `thaw`: by turns it is killed, and it hangs. */
export const crashOrHang = (database) => async (count) => {
  if (count % 2 === 0) return database.restart();
  database.freeze();
  await sleep(6000);
  database.thaw();
};
