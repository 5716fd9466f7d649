// Rooms that open on demand.
import { setTimeout as sleep } from 'node:timers/promises';
import { rateRow } from '../load/rows.js';
import { measure, realmgate, SERVERS } from '../load/servers.js';
import { inParallel, timed } from '../load/workloads.js';

const ARENA = { kind: 'arena', host: 'Host', max_connections: 4, empty_seconds: 0, joinable: true };
const ALIVE = [0, 2000, 4000];
const [ROUNDS, ROOMS_A_ROUND] = [20, 50];
/** For the server to see that a round's players have left, and after the last round, to close their rooms. */
const PAUSE_MS = { round: 50, last: 1500 };

/** Rooms of 4 open, fill, empty and close, while more and more others stay full. The rate by the clock has no pauses. */
async function openAndClose({ pid, port }, join) {
  const fill = (rooms) => inParallel(rooms * 4, 20, () => join(port, 'arena', () => {}));
  const leave = (players) => players.forEach(({ socket }) => socket.destroy());
  async function play() {
    for (let round = 0; round < ROUNDS; round++) {
      leave(await fill(ROOMS_A_ROUND));
      await sleep(PAUSE_MS.round);
    }
    await sleep(PAUSE_MS.last);
  }
  const [rooms, pauseSeconds] = [ROUNDS * ROOMS_A_ROUND, (ROUNDS * PAUSE_MS.round + PAUSE_MS.last) / 1000];
  const [staying, rates] = [[], []];
  // The first row must not be the coldest, since the others are held against it.
  await inParallel(2, 1, play);
  for (const alive of ALIVE) {
    staying.push(...(await fill(alive - staying.length / 4)));
    const { cpu, seconds } = await timed(pid, play);
    rates.push({ perCpuSecond: rooms / cpu, perSecond: rooms / (seconds - pauseSeconds) });
    console.error(`  ${JSON.stringify({ alive, ...rates.at(-1) })}`);
  }
  if (staying.some(({ socket }) => socket.destroyed)) throw new Error('The server dropped a player who was to stay.');
  leave(staying);
  return rates;
}

export async function churn() {
  const ours = await measure({ ...SERVERS.tcp, start: realmgate({ rooms: [ARENA] }) }, openAndClose, { rooms: 1 });
  const theirs = await measure(SERVERS.colyseus, openAndClose, { rooms: 1 });
  return ALIVE.map((alive, i) => {
    const job = `Rooms of 4 per CPU-second, beside ${alive} others`;
    return rateRow(job, ours[i], 'Colyseus', theirs[i], alive ? 'within 20% of the first row' : '2 times');
  });
}
