// The measured servers, each with its way of joining, and the search for how many players one holds.
import { join } from 'node:path';
import { bare, byColyseus, bySocketIo, byTicket, byWebSocket } from './players.js';
import { channelsOf, startPeer, startRealmgate, using } from './processes.js';
import { relay } from './workloads.js';

export const WITH_GAME = { plugins: [join(import.meta.dirname, '../game.js')] };

export const realmgate = (config, channel) => (rooms) =>
  startRealmgate({ channels: channelsOf(rooms, channel), ...config });
export const peer = (name) => (rooms) => startPeer(name, rooms);

export const SERVERS = {
  tcp: { start: realmgate(), join: byTicket() },
  ws: { start: realmgate(), join: byWebSocket() },
  io: { start: realmgate(), join: bySocketIo() },
  colyseus: { start: peer('colyseus'), join: byColyseus() },
  socketio: { start: peer('socketio'), join: bySocketIo() },
  floor: { start: peer('floor'), join: bare() },
  tickets: { start: peer('tickets'), join: byTicket() },
};

export const measure = ({ start, join }, workload, options) =>
  using(start(options.rooms), (server) => workload(server, join, options));

/** Each server's median run, by one of its figures. They take turns, so that a slow minute of the machine falls on all alike. */
export async function mediansOf(runs, figure, servers, run) {
  const results = servers.map(() => []);
  while (runs-- > 0) for (const [i, server] of servers.entries()) results[i].push(await run(server));
  return results.map((ofOne) => ofOne.sort((a, b) => a[figure] - b[figure])[ofOne.length >> 1]);
}

export const medianOf = async (runs, figure, run) => (await mediansOf(runs, figure, [undefined], run))[0];

/**
 * The largest load held, to within a twentieth. It steps from `from` players by half as many again until a load fails
 * twice, and then halves the gap. A load of 2.7 rooms is 3 that send at nine tenths of the rate.
 */
export async function capacity(server, size, from) {
  async function attempt(load) {
    const rooms = Math.ceil(load);
    const measured = await measure(server, relay, { rooms, size, hertz: (20 * load) / rooms });
    const result = { ...measured, players: Math.round(load * size) };
    console.error(`  ${JSON.stringify(result, (_, value) => (typeof value === 'number' ? +value.toFixed(2) : value))}`);
    return result.held && result;
  }
  let best = { players: 0 };
  let [low, high] = [0, Infinity];
  for (let rooms = from / size; high - low > low / 20 && rooms > 0.1 && rooms < 2000;) {
    const held = (await attempt(rooms)) || (await attempt(rooms));
    if (held) [low, best] = [rooms, held];
    else high = rooms;
    rooms = high === Infinity ? low * 1.5 : (Math.max(low, high / 2) + high) / 2;
  }
  return best;
}
