// What workers cost. The parent and all of its workers share the first core, so these compare CPU time, not capacity.
import { setTimeout as sleep } from 'node:timers/promises';
import { ADMIN_TOKEN, channelsOf, cpuSeconds, proportionalKiB, startRealmgate, using } from '../load/processes.js';
import { SERVERS } from '../load/servers.js';
import { relay, rush, timed } from '../load/workloads.js';

async function start(workers, rooms) {
  const server = await startRealmgate({ workers, channels: channelsOf(rooms) });
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
  const processes = await (await fetch(`http://127.0.0.1:${server.port}/admin/processes`, { headers })).json();
  const pids = [...new Set([server.pid, ...processes.map(({ pid }) => pid)])];
  return { ...server, pids, stop: () => server.stop('SIGTERM') };
}

/** Microseconds of CPU for a second of one player's play, in all processes together, and the parent's share. */
const play = (workers, { join }, rooms) =>
  using(start(workers, rooms), async ({ port, pid, pids }) => {
    const { cpu, players, parts } = await relay({ port, pid: pids, parts: [pid] }, join, { rooms, size: 50 });
    return { players, µs: (1e6 * cpu) / players, 'parent, %': workers && (100 * parts[0]) / (cpu - parts[0]) };
  });

/** Four workers against one process: with the same players in all, and with the same in each process. */
export async function workerCosts() {
  const rows = [];
  for (const [job, server] of Object.entries({ TCP: SERVERS.tcp, WebSocket: SERVERS.ws })) {
    const [quarter, whole, four] = [
      await play(undefined, server, 1),
      await play(undefined, server, 4),
      await play(4, server, 4),
    ];
    rows.push({ job, workers: 'none', ...quarter }, { job, workers: 'none', ...whole });
    rows.push({
      job,
      workers: 4,
      ...four,
      'to the same in all': four.µs / whole.µs,
      'to the same in each': four.µs / quarter.µs,
    });
  }
  return rows;
}

export async function workerGrowth() {
  const rows = [];
  for (const workers of [undefined, 1, 4, 16]) {
    await using(start(workers, 16), async ({ port, pids, startMs }) => {
      const started = cpuSeconds(pids);
      await sleep(3000);
      const idle = await timed(pids, () => sleep(5000));
      const MiB = pids.reduce((sum, one) => sum + proportionalKiB(one), 0) / 1024;
      const joins = await rush({ port, pid: pids }, SERVERS.tcp.join, { rooms: 16, players: 2000 });
      rows.push({
        workers: workers ?? 'none',
        'start, CPU s': started,
        'start, s': startMs / 1000,
        'idle, ms a second': (1000 * idle.cpu) / idle.seconds,
        MiB,
        'ms a join': 1000 / joins.perCpuSecond,
        'joins a second': joins.perSecond,
      });
    });
  }
  return rows;
}
