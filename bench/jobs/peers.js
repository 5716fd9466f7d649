// The jobs that have a peer and a target. Each gives rows of `{ job, ours, peer, theirs, target }`.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Distribution } from 'realmgate/packets';
import { benchCodecs } from '../codecs.js';
import { bare, byColyseus, bySocketIo, byTicket, callFraming, darkrift } from '../load/players.js';
import { PEERS, using } from '../load/processes.js';
import { rateRow, row } from '../load/rows.js';
import { capacity, measure, mediansOf, peer, realmgate, SERVERS, WITH_GAME } from '../load/servers.js';
import { list, relay, requests, roundTrips, rush } from '../load/workloads.js';
import { benchRules } from '../rules.js';

export { churn } from './rooms.js';

const { tcp, ws, io, colyseus, socketio, floor, tickets } = SERVERS;

const ratesOf = (servers, run) => mediansOf(3, 'perCpuSecond', servers, run);

export async function rooms50() {
  const theirs = (await capacity(colyseus, 50, 100)).players;
  const [overTcp, overIo, bareNode] = [
    await capacity(tcp, 50, theirs * 10),
    await capacity(io, 50, theirs * 5),
    await capacity(floor, 50, theirs * 10),
  ];
  const overWs = await capacity(ws, 50, overTcp.players * 0.7);
  const [ourDelay, theirDelay] = await mediansOf(3, 'p99', [tcp, colyseus], (server) =>
    measure(server, relay, { rooms: 2, size: 50 }),
  );
  return [
    row('Players held, rooms of 50, TCP', overTcp.players, 'Colyseus', theirs, '10 times'),
    row('Players held, rooms of 50, TCP', overTcp.players, 'bare Node', bareNode.players),
    row('Players held, rooms of 50, WebSocket', overWs.players, 'TCP', overTcp.players, '70%'),
    row('Players held, rooms of 50, Socket.IO', overIo.players, 'Colyseus', theirs, '5 times'),
    row('p99 with 100 players, ms', ourDelay.p99, 'Colyseus', theirDelay.p99, 'under 15 ms'),
  ];
}

export async function rooms8() {
  const theirs = (await capacity(colyseus, 8, 600)).players;
  const ours = (await capacity(tcp, 8, theirs * 3)).players;
  return [
    row('Players held, rooms of 8, TCP', ours, 'Colyseus', theirs, '3 times'),
    row('Players held, rooms of 8, TCP', ours, 'bare Node', (await capacity(floor, 8, ours)).players),
  ];
}

export async function idle() {
  const framing = darkrift({ distribution: Distribution.all, tag: 1, subject: 1 });
  const trip = async (start, join) => (await using(start(1), (server) => roundTrips(server, join))).p50;
  const echo = await trip(peer('echo'), bare());
  return [
    row(
      'Idle round trip, TCP, ms',
      await trip(realmgate(), byTicket({ framing })),
      'a bare echo',
      echo,
      'at most 1 ms more',
    ),
    row('Idle round trip, Socket.IO, ms', await trip(realmgate(), bySocketIo({ framing })), 'a bare echo', echo),
  ];
}

export async function joins() {
  const servers = [tcp, io, colyseus, socketio, tickets];
  const rushOn = (server) => measure(server, rush, { rooms: 20 });
  const [byTcp, byIo, theirs, handWritten, bareFastify] = await mediansOf(5, 'perCpuSecond', servers, rushOn);
  return [
    rateRow('Joins per CPU-second, ticket and TCP', byTcp, 'Colyseus', theirs, '2 times'),
    rateRow('Joins per CPU-second, ticket and TCP', byTcp, 'bare Fastify', bareFastify),
    rateRow('Joins per CPU-second, Socket.IO', byIo, 'hand-written', handWritten, '90%'),
    rateRow('Joins per CPU-second, Socket.IO', byIo, 'Colyseus', theirs, 'ahead'),
    row('KiB a seated player, TCP', byTcp.kibPerPlayer, 'Colyseus', theirs.kibPerPlayer, 'a third'),
  ];
}

export async function lists() {
  const rows = [];
  for (const [channels, target] of [
    [200, '2 times'],
    [20, 'ahead'],
  ]) {
    const [ours, theirs] = await ratesOf([io, socketio], ({ start }) => using(start(channels), list));
    rows.push(rateRow(`Lists per CPU-second, ${channels} channels`, ours, 'hand-written', theirs, target));
  }
  return rows;
}

export async function handlers() {
  const { pack } = createRequire(join(PEERS, 'package.json'))('msgpackr');
  const ours = {
    start: realmgate(WITH_GAME),
    join: byTicket({ framing: darkrift({ tag: 2, subject: 1 }) }),
    payload: Buffer.alloc(12, 1),
  };
  const calls = {
    ...ours,
    join: byTicket({ framing: callFraming }),
    payload: Buffer.concat([Buffer.of(2, 1, 0, 1, 0, 0, 0), ours.payload]),
  };
  const theirs = {
    start: peer('colyseus'),
    join: byColyseus({ type: 2 }),
    payload: pack({ id: 70_000, x: 1.5, y: 2.5 }),
  };
  const echo = { start: peer('echo'), join: bare(), payload: ours.payload };
  const rows = [];
  for (const [burst, job] of [
    [1, 'Answers per CPU-second'],
    [4, 'Answers per CPU-second, 4 to a write'],
  ]) {
    const ask = (server) => measure(server, requests, { rooms: 20, burst, payload: server.payload });
    const [rate, callRate, theirRate, echoRate] = await ratesOf([ours, calls, theirs, echo], ask);
    rows.push(
      rateRow(job, rate, 'Colyseus', theirRate, '2 times'),
      rateRow(job, rate, 'a bare echo', echoRate),
      rateRow(`${job}, to calls`, callRate, 'Colyseus', theirRate),
    );
  }
  return rows;
}

export const codecs = () =>
  benchCodecs(PEERS).map(({ case: name, direction, realmgate: ours, lead }) =>
    row(`${name}, million ${direction}s a CPU-second`, 1e3 / ours, 'the faster peer', 1e3 / (ours * lead)),
  );

export const rules = async () =>
  (await benchRules({ peers: PEERS })).map(({ condition, realmgate: ours, ratio }) =>
    row(`${condition}, million rules a CPU-second`, 1e3 / ours, 'the faster peer', 1e3 / (ours * ratio), '2 times'),
  );
