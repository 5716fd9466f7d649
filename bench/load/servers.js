// The measured servers, each with its way of joining, and the search for how many players one holds.
import { join } from 'node:path';
import { bare, byColyseus, bySocketIo, byTicket } from './players.js';
import { channelsOf, startPeer, startRealmgate, using } from './processes.js';
import { relay } from './workloads.js';

export const WITH_GAME = { plugins: [join(import.meta.dirname, '../game.js')] };

export const realmgate = (config, channel) => (rooms) =>
  startRealmgate({ channels: channelsOf(rooms, channel), ...config });
export const peer = (name) => (rooms) => startPeer(name, rooms);

export const SERVERS = {
  tcp: { start: realmgate(), join: byTicket() },
  io: { start: realmgate(), join: bySocketIo() },
  colyseus: { start: peer('colyseus'), join: byColyseus() },
  socketio: { start: peer('socketio'), join: bySocketIo() },
  floor: { start: peer('floor'), join: bare() },
};

export const measure = ({ start, join }, workload, options) =>
  using(start(options.rooms), (server) => workload(server, join, options));

/** The median of a few runs, by one of their figures. */
export async function medianOf(runs, figure, run) {
  const results = [];
  while (results.length < runs) results.push(await run());
  return results.sort((a, b) => a[figure] - b[figure])[runs >> 1];
}

/**
 * The largest load held, to within a twentieth or one room. It steps from `from` players by half as many again until a
 * load fails twice, and then halves the gap.
 */
export async function capacity(server, size, from) {
  async function attempt(rooms) {
    const result = await measure(server, relay, { rooms, size });
    console.error(`  ${JSON.stringify(result, (_, value) => (typeof value === 'number' ? +value.toFixed(2) : value))}`);
    return result.held && result;
  }
  let best = { players: 0 };
  let [low, high] = [0, Infinity];
  for (let rooms = Math.ceil(from / size); high - low > Math.max(1, low / 20) && rooms < 2000;) {
    const held = (await attempt(rooms)) || (await attempt(rooms));
    if (held) [low, best] = [rooms, held];
    else high = rooms;
    rooms = high === Infinity ? Math.ceil(low * 1.5) : Math.ceil((Math.max(low, high / 2) + high) / 2 - 0.5);
  }
  return best;
}
