// A world that the server runs, beside Colyseus. bench/peers/zone-rules.js has its rules.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'realmgate/client';
import { benchEntityDecoding } from '../entity-decoding.js';
import { byColyseus, bySocketIo, byTicket, byWebSocket, darkrift } from '../load/players.js';
import { channelsOf, cpuSeconds, PEERS, startPeer, startRealmgate, using } from '../load/processes.js';
import { mediansOf } from '../load/servers.js';
import { inParallel } from '../load/workloads.js';

const plugins = [join(import.meta.dirname, '../zone.js')];
const resumable = { framing: darkrift({ tag: 1, subject: 1 }), request: () => ({ resumable: true }) };
const ours = (join) => ({ start: () => startRealmgate({ channels: channelsOf(1, { relay: false }), plugins }), join });

export const ZONES = {
  TCP: ours(byTicket(resumable)),
  WebSocket: ours(byWebSocket(resumable)),
  'Socket.IO': ours(bySocketIo(resumable)),
  Colyseus: { start: () => startPeer('colyseus-zone', 1), join: byColyseus() },
};

/** Each player steers five times a second. */
export function playZone(name, zone, seconds = 4) {
  process.env.ZONE = JSON.stringify(zone);
  return using(ZONES[name].start(), async ({ pid, port, printed }) => {
    const players = await inParallel(zone.players, 20, () => ZONES[name].join(port, 0, () => {}));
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
      return { ticks, cpu: cpuSeconds(pid), bytes, time: performance.now() / 1000 };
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
      bytes: spent('bytes') / players.length / spent('ticks'),
    };
    console.error(`  ${name} ${JSON.stringify({ ...zone, ...result })}`);
    return result;
  });
}

const row = (job, ours, against, theirs, target) => ({ job, ours, against, theirs, ratio: ours / theirs, target });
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

export async function zoneClient() {
  const rows = [];
  for (const count of [100, 2000]) {
    const { ours, theirs } = await benchEntityDecoding(count, PEERS);
    rows.push(row(`A client applies a tick of ${count} entities, µs`, ours, '@colyseus/schema', theirs, 'under 1'));
  }
  const players = 50;
  process.env.ZONE = JSON.stringify({ players });
  const kib = await using(ZONES.TCP.start(), async ({ pid, port, printed }) => {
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
