// Times password logins, joins with a token and a page of accounts: node bench/accounts.js, after a build.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Accounts } from 'realmgate';
import { Client } from 'realmgate/client';
import { startGame } from 'realmgate/testing';

const PASSWORD = 'correct horse';

/** The client's CPU time counts too, since it is in this process. */
async function time(name, count, job) {
  for (let n = 0; n < count / 4; n++) await job(n);
  const [cpu, loop] = [process.cpuUsage(), performance.eventLoopUtilization()];
  for (let n = 0; n < count; n++) await job(n);
  const { user, system } = process.cpuUsage(cpu);
  const [used, busy] = [(user + system) / 1e3, performance.eventLoopUtilization(loop).active].map((ms) => ms / count);
  console.log(`${name}: ${used.toFixed(2)} ms of CPU, ${busy.toFixed(2)} ms on the game's thread`);
}

async function withGame(accounts, run) {
  const data = mkdtempSync(join(tmpdir(), 'realmgate-'));
  const channels = [{ id: 'one', host: 'Aurora', ip: '127.0.0.1', port: 0 }];
  const game = await startGame({ store: undefined, data, channels, auth: { accounts, guests: true } });
  const client = new Client(game.gate.url, { transport: 'websocket' });
  await run(game.gate, client, () => client.join('one').then(() => client.leave()));
  await game.stop();
  rmSync(data, { recursive: true });
}

await withGame(true, async (_, client) => {
  await client.register('ann', PASSWORD);
  await time('A login', 8, () => client.logIn('ann', PASSWORD));
  for (const name of ['ann', 'nobody'])
    await time(`A wrong password for ${name}`, 8, () => client.logIn(name, 'wrong').catch(() => {}));
});

await withGame(false, async (_, client, visit) => {
  client.token = (await client.createGuest()).token;
  await time("A guest's join, with accounts off", 400, visit);
});

await withGame({ hash_cost: 1 }, async (gate, client, visit) => {
  await client.register('ann', PASSWORD);
  let made = 0;
  for (const size of [200, 20_000]) {
    while (made < size)
      await Promise.all(Array.from({ length: 200 }, () => gate.use(Accounts).create(`hero${made++}`, PASSWORD)));
    await time(`An account's join, among ${size}`, 400, visit);
    await time(`A page of 100, among ${size}`, 100, () => gate.admin.listAccounts({ search: 'hero1' }));
  }
});
