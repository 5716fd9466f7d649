// Times a login, a save and a trade on the embedded store and on a PostgreSQL that syncs to disk:
// node --import tsx bench/stores.js [embedded] [postgres], after a build. It needs Linux.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { createRealmgate, defineFeature, Players } from 'realmgate';
import { Client } from 'realmgate/client';
import { startPostgres } from '../test/support/postgres.ts';

const SIZES = [
  { items: 50, count: 1000, atOnce: [1, 100] },
  { items: 5000, count: 40, atOnce: [1] },
];
const Bag = defineFeature({ name: 'bag', defaults: { gold: 0, items: [] } });
const times = (length, make) => Array.from({ length }, (_, n) => make(n));

function game({ use }) {
  function init() {
    use(Players).add(Bag);
    use(Players).verify(({ request }) => ({ id: request.name }));
  }
  return { init };
}

const cpuMsOf = (pids) => pids.reduce((sum, pid) => sum + parseInt(readFileSync(`/proc/${pid}/schedstat`)) / 1e6, 0);

async function measure(database, count, atOnce, job) {
  const pids = database?.pids() ?? [];
  const [start, cpu, databaseCpu, waits] = [performance.now(), process.cpuUsage(), cpuMsOf(pids), []];
  let next = 0;
  async function work() {
    while (next < count) {
      const before = performance.now();
      await job(next++);
      waits.push(performance.now() - before);
    }
  }
  await Promise.all(times(atOnce, work));
  const { user, system } = process.cpuUsage(cpu);
  const figures = {
    'median ms': waits.sort((a, b) => a - b)[count >> 1],
    'a second': (count * 1000) / (performance.now() - start),
    'CPU ms': (user + system) / 1000 / count,
    'database CPU ms': (cpuMsOf(pids) - databaseCpu) / count,
  };
  return Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, Number(value.toPrecision(2))]));
}

async function run(database) {
  const data = mkdtempSync(join(tmpdir(), 'realmgate-'));
  const channels = [{ id: 'one', host: 'Aurora', ip: '127.0.0.1', port: 0, max_connections: 5000 }];
  const plugins = [{ name: 'market', modules: [game] }];
  const config = { listen: { port: 0 }, store: database?.url(), data, channels, plugins };
  const gate = createRealmgate(config, { logger: pino({ level: 'warn' }) });
  await gate.start();
  const players = gate.use(Players);
  const [clients, rows] = [[], []];
  for (const { items, count, atOnce } of SIZES) {
    for (const width of atOnce) {
      const idOf = (n) => `${items}/${width}/${n % count}`;
      const fill = (player) =>
        (player.get(Bag).items = times(items, (id) => ({ id, name: `Item ${id}`, wear: id / 7 })));
      await Promise.all(times(count, (n) => players.create(idOf(n)).then(() => players.update(idOf(n), fill))));
      const jobs = {
        login(n) {
          clients.push(new Client(gate.url, { transport: 'tcp' }));
          return clients.at(-1).join({ channel: 'one', name: idOf(n) });
        },
        save(n) {
          const player = players.find(idOf(n));
          player.get(Bag).gold++;
          return player.save();
        },
        trade: (n) =>
          players.transact([idOf(2 * n), idOf(2 * n + 1)], (seller, buyer) => {
            buyer.get(Bag).items.push(seller.get(Bag).items.pop());
            buyer.get(Bag).gold -= 5;
            seller.get(Bag).gold += 5;
          }),
      };
      for (const [job, act] of Object.entries(jobs))
        rows.push({ job, items, 'at once': width, ...(await measure(database, count, width, act)) });
    }
  }
  await Promise.all(clients.map((client) => client.close()));
  await gate.stop();
  rmSync(data, { recursive: true });
  return rows;
}

for (const store of process.argv.length > 2 ? process.argv.slice(2) : ['embedded', 'postgres']) {
  const database = store === 'postgres' ? await startPostgres({ fsync: 'on' }) : undefined;
  console.log(store);
  console.table(await run(database).finally(() => database?.stop()));
}
