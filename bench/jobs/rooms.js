// Rooms that open on demand.
import { setTimeout as sleep } from 'node:timers/promises';
import { byColyseus, byTicket } from '../load/players.js';
import { using } from '../load/processes.js';
import { rateRow } from '../load/rows.js';
import { peer, realmgate } from '../load/servers.js';
import { inParallel, timed } from '../load/workloads.js';

const ARENA = { kind: 'arena', host: 'Host', max_connections: 4, empty_seconds: 0, joinable: true };
const [ROUNDS, ROOMS_A_ROUND] = [20, 50];
/** For the server to see that a round's players have left, and after the last round, to close their rooms. */
const PAUSE_MS = { round: 50, last: 1500 };

/** Those who stay come from other addresses: once one has 14,000 connections to a port, Linux is slow to make the next. */
const address = () => `127.0.1.${1 + Math.floor(Math.random() * 16)}`;

/** Rooms of 4 open, fill, empty and close, while more and more others stay full. The rate by the clock has no pauses. */
async function openAndClose({ pid, port }, by, stages) {
  const fill = (rooms, join = by()) => inParallel(rooms * 4, 20, () => join(port, 'arena', () => {}));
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
  for (const alive of stages) {
    staying.push(...(await fill(alive - staying.length / 4, by({ address }))));
    const { cpu, seconds } = await timed(pid, play);
    rates.push({ alive, perCpuSecond: rooms / cpu, perSecond: rooms / (seconds - pauseSeconds) });
    console.error(`  ${JSON.stringify(rates.at(-1))}`);
  }
  if (staying.some(({ socket }) => socket.destroyed)) throw new Error('The server dropped a player who was to stay.');
  leave(staying);
  return rates;
}

export async function churn() {
  const ratesOf = (start, by, stages) => using(start(1), (server) => openAndClose(server, by, stages));
  const ours = await ratesOf(realmgate({ rooms: [ARENA] }), byTicket, [0, 2000, 4000]);
  // Its joins slow down as rooms are added, so it would take minutes to reach 4,000.
  const theirs = await ratesOf(peer('colyseus'), byColyseus, [0, 2000]);
  const job = ({ alive }) => `Rooms of 4 per CPU-second, beside ${alive} others`;
  return [
    ...theirs.map((rate, i) => rateRow(job(rate), ours[i], 'Colyseus', rate, '2 times')),
    ...ours.slice(1).map((rate) => rateRow(job(rate), rate, 'no others', ours[0], '80%')),
  ];
}
