// Rooms that open on demand.
import { setTimeout as sleep } from 'node:timers/promises';
import { rateRow } from '../load/rows.js';
import { measure, mediansOf, realmgate, SERVERS } from '../load/servers.js';
import { inParallel, timed } from '../load/workloads.js';

const ARENA = { kind: 'arena', host: 'Host', max_connections: 4, empty_seconds: 0, joinable: true };
const ROOMS_A_ROUND = 50;

/** Rooms of 4 open, fill, empty and close, while `alive` others stay full. */
async function openAndClose({ pid, port }, join, { alive, rounds = 20 }) {
  const fill = (rooms) => inParallel(rooms * 4, 20, () => join(port, 'arena', () => {}));
  async function play(count) {
    while (count-- > 0) {
      for (const { socket } of await fill(ROOMS_A_ROUND)) socket.destroy();
      await sleep(50);
    }
    await sleep(1500);
  }
  const staying = await fill(alive);
  await play(5);
  const { cpu, seconds } = await timed(pid, () => play(rounds));
  for (const { socket } of staying) socket.destroy();
  return { perCpuSecond: (rounds * ROOMS_A_ROUND) / cpu, perSecond: (rounds * ROOMS_A_ROUND) / seconds };
}

export async function churn() {
  const servers = [{ ...SERVERS.tcp, start: realmgate({ rooms: [ARENA] }) }, SERVERS.colyseus];
  const rows = [];
  for (const alive of [0, 2000, 4000]) {
    const run = (server) => measure(server, openAndClose, { rooms: 1, alive });
    const [ours, theirs] = await mediansOf(3, 'perCpuSecond', servers, run);
    const job = `Rooms of 4 per CPU-second, beside ${alive} others`;
    const target = alive ? 'within 20% of the first row' : '2 times';
    rows.push(rateRow(job, ours, 'Colyseus', theirs, target));
  }
  return rows;
}
