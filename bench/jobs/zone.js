// A world that the server runs, beside Colyseus. bench/peers/zone-rules.js has its rules.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'realmgate/client';
import { benchEntityDecoding } from '../entity-decoding.js';
import { byColyseus, bySocketIo, byTicket, byWebSocket, darkrift } from '../load/players.js';
import { channelsOf, cpuSeconds, PEERS, startPeer, startRealmgate, using } from '../load/processes.js';
import { row } from '../load/rows.js';
import { mediansOf } from '../load/servers.js';
import { inParallel } from '../load/workloads.js';

export const plugins = [join(import.meta.dirname, '../zone.js')];
const RECEIPT_BYTES = 12 * 1024;
const RECEIPT_DELAY_MS = 100;
const [steer, receipt] = [darkrift({ tag: 1, subject: 1 }).frame, darkrift({ tag: 255, subject: 6 }).frame];
/** It sends whole frames, and only counts the bytes that come. */
const counting = { frame: (frame) => frame, cut: (onBytes) => (_, at, end) => (onBytes(end - at), end) };

/** Seats resumable players, who send receipts as the client libraries do. */
export function resumably(by, options) {
  const join = by({ ...options, framing: counting, request: () => ({ resumable: true }) });
  return async (port, room) => {
    let [received, due, seated] = [0, 0, undefined];
    function onBytes(size) {
      if ((received += size) < due) return;
      due = Infinity;
      setTimeout(sendReceipt, RECEIPT_DELAY_MS);
    }
    function sendReceipt() {
      due = received + RECEIPT_BYTES;
      const count = Buffer.alloc(6);
      count.writeUIntLE(received, 0, 6);
      seated?.socket.write(seated.wrap(receipt(count)));
    }
    seated = await join(port, room, onBytes);
    return { socket: seated.socket, wrap: (payload) => seated.wrap(steer(payload)) };
  };
}

const ours = (by) => ({
  start: (rooms) => startRealmgate({ channels: channelsOf(rooms, { relay: false }), plugins }),
  join: resumably(by),
});

export const ZONES = {
  TCP: ours(byTicket),
  WebSocket: ours(byWebSocket),
  'Socket.IO': ours(bySocketIo),
  Colyseus: { start: () => startPeer('colyseus-zone', 1), join: byColyseus() },
};

/** Each player steers five times a second. One in `slowOneIn` reads nothing. A server may have a `gateway` process. */
export function playZone(name, zone, seconds = 4, server = ZONES[name]) {
  process.env.ZONE = JSON.stringify(zone);
  const { rooms = 1, slowOneIn } = zone;
  return using(server.start(rooms), async ({ pid, port, printed, gateway = [] }) => {
    const players = await inParallel(zone.players, 20, (i) => server.join(port, i % rooms, () => {}));
    players.forEach(({ socket }, i) => i % slowOneIn === 0 && socket.pause());
    let turn = 0;
    const timer = setInterval(() => {
      for (let i = turn++ % 10; i < players.length; i += 10)
        players[i].socket.write(players[i].wrap(Buffer.alloc(32, Math.random() * 251)));
    }, 20);
    async function sample() {
      const answer = printed(/ticks (\d+);/);
      process.kill(pid, 'SIGWINCH');
      const [, ticks] = await answer;
      const bytes = players.reduce((sum, { socket }) => sum + socket.bytesRead, 0);
      return { ticks, cpu: cpuSeconds(pid), gatewayCpu: cpuSeconds(gateway), bytes, time: performance.now() / 1000 };
    }
    await sleep(2500);
    const before = await sample();
    await sleep(seconds * 1000);
    const after = await sample();
    const spent = (key) => after[key] - before[key];
    const isWhole = players.every(({ socket }) => !socket.destroyed);
    clearInterval(timer);
    for (const { socket } of players) socket.destroy();
    const result = {
      held: isWhole && spent('ticks') / spent('time') >= 19.6,
      ms: (spent('cpu') * 1000) / spent('ticks'),
      gatewayMs: (spent('gatewayCpu') * 1000) / spent('ticks'),
      ticksASecond: spent('ticks') / spent('time'),
      bytes: spent('bytes') / players.length / spent('ticks'),
    };
    console.error(`  ${name} ${JSON.stringify({ ...zone, ...result })}`);
    return result;
  });
}

const compare = (...zones) => mediansOf(3, 'ms', zones, (zone) => playZone(...zone));

export async function zone() {
  const loads = [
    ['TCP', { players: 1600 }],
    ['WebSocket', { players: 1200 }],
    ['Socket.IO', { players: 800 }],
  ];
  const [theirs, ...results] = await compare(['Colyseus', { players: 400 }], ...loads);
  const [bare, wooded] = await compare(['TCP', { players: 200 }], ['TCP', { players: 200, idle: 50_000 }]);
  const crowd = { players: 500, monstersEach: 0, allSee: true };
  const [ourCrowd, theirCrowd] = await compare(['TCP', crowd], ['Colyseus', crowd]);
  return [
    ...loads.map(([name, { players }], i) =>
      row(`CPU ms a tick, ${players} players by ${name}`, results[i].ms, 'Colyseus with 400', theirs.ms, 'at most 1'),
    ),
    row('Bytes for a player and a tick', results[0].bytes, 'Colyseus', theirs.bytes, 'at most 0.5'),
    row('CPU ms a tick, 200 players and 50,000 idle entities', wooded.ms, 'none idle', bare.ms, 'at most 1.1'),
    row('CPU ms a tick, 500 who all see each other', ourCrowd.ms, 'Colyseus with no views', theirCrowd.ms, 'under 1'),
  ];
}

/** Other worlds than the one that was tuned for. They have no peer, and look for a slow corner. */
export function zoneShapes() {
  const shapes = Object.entries({
    'The usual zone': {},
    '60 fields, of which 6 more change': { stats: 56 },
    'Text and an array of 20 that change': { bags: true },
    'A filter on every entity': { filter: true },
    'Views of 10': { seen: 10 },
    'Views of 2,000': { players: 50, monstersEach: 100, seen: 2000 },
    'Everything jumps at once, every second': { jumps: true },
    'A third of the clients read nothing': { slowOneIn: 3 },
    '1,000 rooms of one player and 10 monsters': { players: 1000, rooms: 1000, monstersEach: 10, allSee: true },
  });
  return inParallel(shapes.length, 1, async (i) => {
    const [job, { players = 400, ...shape }] = shapes[i];
    const { ms, bytes, held } = await playZone('TCP', { players, ...shape }, 3);
    return { job, players, 'CPU ms a tick': ms, 'bytes a player and tick': bytes, held: held ? 'yes' : 'NO' };
  });
}

export async function zoneClient() {
  const rows = [];
  for (const count of [100, 2000]) {
    const { ours, theirs } = await benchEntityDecoding(count, PEERS);
    rows.push(row(`A client applies a tick of ${count} entities, µs`, ours, '@colyseus/schema', theirs, 'under 1'));
  }
  const players = 50;
  process.env.ZONE = JSON.stringify({ players });
  const kib = await using(ZONES.TCP.start(1), async ({ pid, port, printed }) => {
    const buffers = async () => Number((await [printed(/buffers (\d+);/), process.kill(pid, 'SIGURG')][0])[1]);
    const before = await buffers();
    const clients = Array.from(
      { length: players },
      () => new Client(`http://127.0.0.1:${port}`, { transport: 'tcp', version: '1.0.0' }),
    );
    for (const client of clients) await client.join('c0');
    await sleep(300_000);
    const after = await buffers();
    await Promise.all(clients.map((client) => client.close()));
    return (after - before) / players / 1024;
  });
  return [...rows, row('KiB of buffers for a resumable player, after 5 minutes', kib, 'the limit', 64, 'under 1')];
}

/** The most players whose ticks all run, to within a twentieth. */
async function mostHeld(name, from) {
  const holds = async (players) => (await playZone(name, { players }, 3)).held;
  let [low, high] = [0, Infinity];
  for (let players = from; high - low > Math.max(10, low / 20);) {
    if ((await holds(players)) || (await holds(players))) low = players;
    else high = players;
    players = Math.round(high === Infinity ? low * 1.3 : (Math.max(low, high / 1.7) + high) / 2);
  }
  return low;
}

export async function zoneCapacity() {
  const theirs = await mostHeld('Colyseus', 350);
  const rows = [];
  for (const [name, times] of Object.entries({ TCP: 4, WebSocket: 3, 'Socket.IO': 2 }))
    rows.push(
      row(
        `Players held, one zone, ${name}`,
        await mostHeld(name, theirs * times),
        'Colyseus',
        theirs,
        `${times} times`,
      ),
    );
  return rows;
}
