// What a cluster costs. These need `rethinkdb` on the PATH. The gateway has the first core, and the owner shares the
// others with the database and the load generator.
import { setTimeout as sleep } from 'node:timers/promises';
import { r } from 'rethinkdb-ts';
import { withDatabase } from '../load/databases.js';
import { channelsOf, cpuSeconds, startRealmgate } from '../load/processes.js';
import { capacity, measure, SERVERS } from '../load/servers.js';
import { inParallel, relay, rush } from '../load/workloads.js';

const { io, tcp } = SERVERS;

/** A gateway in front of an owner, measured as one server. `pick` chooses whose CPU time counts. */
const cluster =
  (database, pick = 'gateway') =>
  async (rooms) => {
    const store = database.url();
    const owner = await startRealmgate({ store, channels: channelsOf(rooms) }, 1);
    const gateway = await startRealmgate({ store });
    return {
      port: gateway.port,
      pid: { owner, gateway }[pick].pid,
      store,
      stop: () => Promise.all([owner.stop(), gateway.stop()]),
    };
  };

export const bridged = withDatabase(async (database) => {
  const theirs = (await capacity(io, 50, 800)).players;
  const ours = (await capacity({ ...io, start: cluster(database) }, 50, theirs * 0.7)).players;
  return [
    {
      job: 'Players bridged, a gateway core',
      ours,
      against: 'local Socket.IO',
      theirs,
      ratio: ours / theirs,
      target: '70%',
    },
  ];
});

export const clusterCosts = withDatabase(async (database) => {
  const rows = [];
  for (const [job, { join }, rooms] of [
    ['By ticket and TCP', tcp, 30],
    ['Bridged', io, 14],
  ]) {
    for (const process of ['owner', 'gateway']) {
      const server = { join, start: cluster(database, process) };
      const { cpu, players } = await measure(server, relay, { rooms, size: 50 });
      const { perCpuSecond, perSecond, kibPerPlayer } = await measure(server, rush, { rooms: 20 });
      rows.push({
        job,
        process,
        players,
        'ms a second of play': (1000 * cpu) / players,
        'ms a join': 1000 / perCpuSecond,
        'joins a second': perSecond,
        'KiB a player': kibPerPlayer,
      });
    }
  }
  return rows;
});

/** What an idle process costs, and what each published count costs the database and a process that only hears it. */
export const clusterGrowth = withDatabase(async (database) => {
  const rooms = 250;
  const service = await cluster(database)(rooms);
  const databasePid = await database.run(r.db('rethinkdb').table('server_status').nth(0)('process')('pid'));
  const connection = await r.connect({ host: '127.0.0.1', port: database.port });
  const table = r.db(new URL(service.store).pathname.slice(1)).table('servers');
  let counts = 0;
  void (await table.changes().run(connection)).each(() => void counts++);

  const [rows, bystanders] = [[], []];
  async function millisecondsOf(work) {
    const read = () => [bystanders[0].pid, databasePid].map((pid) => cpuSeconds(pid) * 1000);
    const before = read();
    await work();
    return read().map((after, i) => after - before[i]);
  }
  async function churn() {
    const players = await inParallel(rooms, 50, (room) => tcp.join(service.port, room, () => {}));
    await sleep(500);
    for (const { socket } of players) socket.destroy();
    await sleep(500);
  }
  for (const processes of [3, 10]) {
    while (bystanders.length < processes - 2) bystanders.push(await startRealmgate({ store: service.store }));
    await inParallel(2, 1, churn);
    const [idle] = await millisecondsOf(() => sleep(5000));
    counts = 0;
    const [heard, written] = await millisecondsOf(() => inParallel(6, 1, churn));
    rows.push({
      processes,
      'idle ms a second': idle / 5,
      'ms a count, each process': heard / counts,
      'ms a count, database': written / counts,
    });
  }
  await connection.close();
  await Promise.all([service, ...bystanders].map(({ stop }) => stop()));
  return rows;
});
