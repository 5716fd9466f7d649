// The measured workloads. Each is bounded in time and count, and talks to loopback only.
import { setTimeout as sleep } from 'node:timers/promises';
import { cpuSeconds, residentKiB } from './processes.js';
import { socketIo } from './transports.js';

export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)] ?? Infinity;
const leave = (players) => players.forEach(({ socket }) => socket.destroy());

export async function inParallel(count, width, task) {
  const results = [];
  let next = 0;
  async function work() {
    for (let i; (i = next++) < count;) results[i] = await task(i);
  }
  await Promise.all(Array.from({ length: width }, work));
  return results;
}

/** Gives the seconds that a task took, and the CPU seconds of the server and of the load generator in that time. */
export async function timed(pid, task) {
  const [cpu, own, start] = [cpuSeconds(pid), cpuSeconds(process.pid), performance.now()];
  await task();
  return {
    seconds: (performance.now() - start) / 1000,
    cpu: cpuSeconds(pid) - cpu,
    own: cpuSeconds(process.pid) - own,
  };
}

/** Every player sends a payload to the others in its room, 20 times a second, evenly spread over the tick. */
export async function relay({ pid, port, parts = [] }, join, { rooms, size, bytes = 32, hertz = 20, seconds = 3 }) {
  const offered = rooms * size * hertz * (size - 1);
  const sampleEvery = offered > 100_000 ? 61 : 1;
  const delays = [];
  let delivered = -Infinity;
  function onPayload(received, at) {
    if (++delivered % sampleEvery === 0) delays.push(performance.now() - received.readDoubleLE(at));
  }
  const players = await inParallel(rooms * size, 20, (i) => join(port, i % rooms, onPayload));
  await sleep(300);
  // Every player's message is this one with another time in it. It is the time when it was due, so a late sender counts.
  const mark = Buffer.from('the time');
  const message = Buffer.from(players[0].wrap(Buffer.concat([mark], bytes)));
  const timeAt = message.indexOf(mark);
  const [begin, gap] = [performance.now(), 1000 / hertz / players.length];
  let sent = 0;
  const timer = setInterval(() => {
    for (const due = (performance.now() - begin) / gap; sent < due; sent++) {
      const copy = Buffer.from(message);
      copy.writeDoubleLE(begin + sent * gap, timeAt);
      players[sent % players.length].socket.write(copy);
    }
  }, 1);
  await sleep(1500);
  delivered = 0;
  const [time, ...ofParts] = await Promise.all([pid, ...parts].map((one) => timed(one, () => sleep(seconds * 1000))));
  const [share, p50, p99] = [delivered / time.seconds / offered, percentile(delays, 0.5), percentile(delays, 0.99)];
  clearInterval(timer);
  leave(players);
  const load = { cpu: time.cpu / time.seconds, generator: time.own / time.seconds };
  return {
    players: players.length,
    held: share >= 0.98 && p99 <= 100,
    share,
    p50,
    p99,
    ...load,
    parts: ofParts.map((part) => part.cpu / part.seconds),
  };
}

/** A login rush, 50 at a time, after a thousand to warm up. It also gives the memory of a seated player. */
export async function rush({ pid, port }, join, { rooms, players = 5000 }) {
  const seat = (count) => inParallel(count, 50, (i) => join(port, i % rooms, () => {}));
  leave(await seat(1000));
  await sleep(1000);
  const before = residentKiB(pid);
  let seated;
  const { cpu, seconds } = await timed(pid, async () => (seated = await seat(players)));
  await sleep(1000);
  const kibPerPlayer = (residentKiB(pid) - before) / players;
  leave(seated);
  return { perCpuSecond: players / cpu, perSecond: players / seconds, kibPerPlayer };
}

/** 200 lobby connections ask for the server list, each waiting for its answer before it asks again. */
export async function list({ pid, port }, requests = 30_000) {
  const peers = await inParallel(200, 20, () => socketIo(port));
  const ask = (count) =>
    Promise.all(
      peers.map((peer) => inParallel(count / peers.length, 1, () => peer.ask('get_active_servers', {}, false))),
    );
  await ask(requests / 5);
  const { cpu, seconds } = await timed(pid, () => ask(requests));
  leave(peers);
  return { perCpuSecond: requests / cpu, perSecond: requests / seconds };
}

/** Each player sends `burst` requests every 50 ms, and the server answers each. */
export async function requests({ pid, port }, join, { rooms, payload, burst = 1, players = 1000, seconds = 3 }) {
  let answers = 0;
  const seated = await inParallel(players, 20, (i) => join(port, i % rooms, () => answers++));
  const message = Buffer.concat(Array(burst).fill(seated[0].wrap(payload)));
  const [begin, gap] = [performance.now(), 50 / players];
  let sent = 0;
  const timer = setInterval(() => {
    for (const due = (performance.now() - begin) / gap; sent < due; sent++)
      seated[sent % players].socket.write(message);
  }, 1);
  await sleep(1500);
  answers = 0;
  const { cpu } = await timed(pid, () => sleep(seconds * 1000));
  clearInterval(timer);
  leave(seated);
  return { perCpuSecond: answers / cpu, perSecond: answers / seconds };
}

/** One player alone sends a frame that comes back, and waits a moment before the next. */
export async function roundTrips({ port }, join, count = 500) {
  let back;
  const { socket, wrap } = await join(port, 0, () => back(performance.now()));
  const times = await inParallel(count, 1, async () => {
    await sleep(2);
    const [arrival, start] = [new Promise((resolve) => (back = resolve)), performance.now()];
    socket.write(wrap(Buffer.alloc(32)));
    return (await arrival) - start;
  });
  socket.destroy();
  return { p50: percentile(times, 0.5), p99: percentile(times, 0.99) };
}
