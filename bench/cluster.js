// What a player, a join and a channel cost the processes of a cluster, in CPU time. It needs `rethinkdb` on the PATH.
//
//   npm run build && node --import tsx bench/cluster.js [play|join|spread] [PLAYERS] [ROOM]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { r } from 'rethinkdb-ts';
import WebSocket from 'ws';
import { createRealmgate } from '../dist/src/index.js';
import { darkriftFrame, Distribution } from '../dist/src/packets/index.js';

const HERTZ = 20;
const BODY = 32;
const SECONDS = 6;
const FRAME = Buffer.from(darkriftFrame({ distribution: Distribution.others, tag: 1, subject: 1 }, Buffer.alloc(BODY)));
const STAMP = FRAME.length - 8;

/** A measured process: it is sent its configuration, and then answers each message with what it has used. */
async function serve() {
  const [config] = await once(process, 'message');
  const gate = createRealmgate(config);
  await gate.start();
  process.on('disconnect', () => gate.stop().then(() => process.exit()));
  process.on('message', (wanted) => {
    if (wanted === 'memory') globalThis.gc();
    const { user, system } = process.cpuUsage();
    process.send({ cpu: (user + system) / 1000, memory: process.memoryUsage.rss() });
  });
  process.send(gate.url);
}

async function startNode(store, channels = []) {
  const data = mkdtempSync(join(tmpdir(), 'realmgate-bench-'));
  const execArgv = [
    '--expose-gc',
    ...(process.env.PROFILE ? ['--cpu-prof', '--cpu-prof-dir', process.env.PROFILE] : []),
  ];
  const child = fork(import.meta.filename, ['serve'], { execArgv });
  const ask = async (message) => (child.send(message), (await once(child, 'message'))[0]);
  return {
    url: await ask({ listen: { port: 0 }, store, data, channels }),
    cpu: async () => (await ask('cpu')).cpu,
    memory: async () => (await ask('memory')).memory,
    async stop() {
      child.disconnect();
      await once(child, 'exit');
      rmSync(data, { recursive: true });
    },
  };
}

const rooms = (count, max_connections) =>
  Array.from({ length: count }, (_, n) => ({ id: `r${n}`, host: 'Bench', port: 0, relay: true, max_connections }));

/** Socket.IO's wire by hand, since the stock client would cost more than the server. With no channel it stays in the lobby. */
function socketIo(url, channel, onBytes) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/socket.io/?EIO=4&transport=websocket`);
  const player = {
    send(bytes) {
      socket.send('451-["packet",{"_placeholder":true,"num":0}]');
      socket.send(bytes);
    },
    close: () => socket.terminate(),
  };
  return new Promise((resolve, reject) =>
    socket.on('error', reject).on('message', (data, isBinary) => {
      if (isBinary) return onBytes?.(data);
      const text = data.toString();
      if (text[0] === '0') socket.send('40');
      else if (text === '2') socket.send('3');
      else if (text.startsWith('40') && channel) socket.send(`421["authenticate_client",{"channel":"${channel}"}]`);
      else if (text.startsWith('40') || text.startsWith('431[{"status":1')) resolve(player);
      else if (text.startsWith('431')) reject(new Error(text));
    }),
  );
}

async function tcp(url, channel, onBytes) {
  const answer = await fetch(`${url}/lobby/tickets`, { method: 'POST', body: JSON.stringify({ channel }) });
  const { ticket, port } = await answer.json();
  const socket = connect({ port, host: '127.0.0.1', noDelay: true }).on('error', () => {});
  socket.write(`${ticket}\n`);
  await once(socket, 'data');
  if (onBytes) socket.on('data', onBytes);
  return { send: (bytes) => socket.write(bytes), close: () => socket.destroy() };
}

async function inBatches(count, open) {
  const opened = [];
  while (opened.length < count) {
    const size = Math.min(50, count - opened.length);
    opened.push(...(await Promise.all(Array.from({ length: size }, (_, n) => open(opened.length + n)))));
  }
  return opened;
}

/** The CPU milliseconds that each node spends while `work` runs. */
async function cpuOf(nodes, work) {
  const before = await Promise.all(nodes.map((node) => node.cpu()));
  await work();
  return Promise.all(nodes.map(async (node, n) => (await node.cpu()) - before[n]));
}

const WAYS = [
  ['local Socket.IO', socketIo, false],
  ['bridged Socket.IO', socketIo, true],
  ['ticket and TCP', tcp, true],
];

async function eachWay(database, channels, rounds, measure) {
  const table = [];
  for (let round = 0; round < rounds; round++) {
    for (const [way, open, isRemote] of WAYS) {
      if (process.env.WAY && !way.includes(process.env.WAY)) continue;
      const store = database.url('bench');
      const owner = await startNode(store, channels);
      const gateway = isRemote ? await startNode(store) : owner;
      const nodes = [...new Set([gateway, owner])];
      table.push({ way, ...(await measure(nodes, (channel, onBytes) => open(gateway.url, channel, onBytes))) });
      for (const node of nodes) await node.stop();
    }
  }
  console.table(table);
}

const named = (values, unit, scale) =>
  Object.fromEntries(
    values.toReversed().map((value, n) => [`${['owner', 'gateway'][n]} ${unit}`, +(value * scale).toFixed(1)]),
  );

/** Everyone sends 32 bytes 20 times a second to the others in their room. */
const play = (database, count = 1000, room = 50) =>
  eachWay(database, rooms(Math.ceil(count / room), room), 2, async (nodes, open) => {
    let [sent, received, writes, delays] = [0, 0, 0, []];
    const players = await inBatches(count, (n) =>
      open(`r${Math.floor(n / room)}`, (bytes) => {
        received += bytes.length / FRAME.length;
        writes++;
        // The first frame of a write is the one that has waited longest.
        if (bytes.length % FRAME.length === 0) delays.push(performance.now() - bytes.readDoubleLE(STAMP));
      }),
    );
    async function run(seconds) {
      [sent, received, writes, delays] = [0, 0, 0, []];
      for (const start = performance.now(); performance.now() - start < seconds * 1000; await sleep(1)) {
        for (const due = ((performance.now() - start) / 1000) * HERTZ * count; sent < due; sent++) {
          const frame = Buffer.from(FRAME);
          frame.writeDoubleLE(performance.now(), STAMP);
          players[(sent * 7919) % count].send(frame);
        }
      }
    }
    await run(3);
    const cpu = await cpuOf(nodes, () => run(SECONDS));
    for (const player of players) player.close();
    return {
      ...named(cpu, 'µs/player/s', 1000 / count / SECONDS),
      'front µs/write': Math.round((cpu[0] * 1000) / writes),
      'writes/player/s': Math.round(writes / count / SECONDS),
      'arrived %': Math.round((100 * received) / sent / (room - 1)),
      'p99 of oldest, ms': Math.round(delays.sort((a, b) => a - b)[Math.floor(delays.length * 0.99)]),
    };
  });

const joins = (database, count = 5000) =>
  eachWay(database, rooms(count / 50, 100), 1, async (nodes, open) => {
    const joinAll = () => inBatches(count, (n) => open(`r${n % (count / 50)}`));
    const before = await Promise.all(nodes.map((node) => node.memory()));
    let players;
    const cpu = await cpuOf(nodes, async () => (players = await joinAll()));
    const grown = await Promise.all(nodes.map(async (node, n) => (await node.memory()) - before[n]));
    for (const player of players) player.close();
    return { ...named(cpu, 'µs/join', 1000 / count), ...named(grown, 'KiB/player', 1 / 1024 / count) };
  });

/** What each published count costs the database and a process that only hears it, and what an idle process costs. */
async function spread(database, count = 250) {
  const store = database.url('bench');
  const owner = await startNode(store, rooms(count, 1000));
  const feed = await r.connect({ host: '127.0.0.1', port: database.port });
  let changes = 0;
  void (await r.db('bench').table('servers').changes().run(feed)).each(() => void changes++);
  const server = { cpu: () => cpuOfPid(database.pid) };
  const [table, bystanders] = [[], []];
  for (const wanted of [1, 9]) {
    while (bystanders.length < wanted) bystanders.push(await startNode(store));
    const [idle] = await cpuOf([bystanders[0]], () => sleep(SECONDS * 1000));
    changes = 0;
    const [heard, written] = await cpuOf([bystanders[0], server], async () => {
      for (let turn = 0; turn < 8; turn++) {
        const players = await inBatches(count, (n) => tcp(owner.url, `r${n}`));
        await sleep(500);
        for (const player of players) player.close();
        await sleep(500);
      }
    });
    table.push({
      processes: wanted + 1,
      'idle ms/s': +(idle / SECONDS).toFixed(1),
      'bystander µs/count': Math.round((heard * 1000) / changes),
      'database µs/count': Math.round((written * 1000) / changes),
    });
  }
  await feed.close();
  for (const node of [...bystanders, owner]) await node.stop();
  console.table(table);
}

/** On Linux, where a tick is 10 ms. */
function cpuOfPid(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13, 15);
  return (Number(user) + Number(system)) * 10;
}

const [job = 'play', ...sizes] = process.argv.slice(2);
if (job === 'serve') await serve();
else {
  const { startRethinkDb } = await import('../test/support/rethinkdb.ts');
  const database = await startRethinkDb();
  try {
    database.pid = await database.run(r.db('rethinkdb').table('server_status').nth(0)('process')('pid'));
    await { play, join: joins, spread }[job](database, ...sizes.map(Number));
  } finally {
    await database.stop();
  }
}
