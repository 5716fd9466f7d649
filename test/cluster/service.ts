import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { Processes } from '../../src/directory/index.js';
import { channel, createGate } from '../support/gate.js';
import { sharedStore } from '../support/shared-store.js';

/** A heartbeat for tests that wait for a verdict. */
export const QUICK = { heartbeat_seconds: 0.1 };

/** Instances that share one store, each by a connection of its own unless one is given. `start` adds one, by default with no channel. */
export function service(given) {
  const store = given ?? sharedStore();
  async function start(config = {}) {
    const gate = createGate({ store: given ?? store.connect(), channels: [], ...config });
    await gate.start();
    const processes = gate.use(Processes);
    return Object.assign(gate, { processes, id: processes.self });
  }

  /** An owner of the channel `one`, and gateways that list it. */
  async function ownerAndGateways({ one, owner: ownerConfig, ...config } = {}) {
    const owner = await start({ channels: [channel('one', one)], ...config, ...ownerConfig });
    const gateways = [await start(config), await start(config)];
    for (const gateway of gateways) await expect.poll(() => listed(gateway)).toContain('one');
    return { owner, gateway: gateways[0], other: gateways[1] };
  }
  return { store, start, ownerAndGateways };
}

export const listed = async (gate) => Object.values(await gate.list()).flatMap((rows) => rows.map(({ id }) => id));

/** Stands between others and one process, which advertises `address`. Set `target` to that process's port. */
export async function wire() {
  const sockets = new Set();
  const keep = (socket) => sockets.add(socket.on('error', () => {}).on('close', () => sockets.delete(socket)));
  let isStalled = false;
  const server = createServer((caller) => {
    const called = connect({ port: self.target, host: '127.0.0.1' });
    const call = { sent: [], answered: [] };
    self.calls.push(call);
    for (const [from, to, seen] of [
      [caller, called, call.sent],
      [called, caller, call.answered],
    ]) {
      keep(from.setNoDelay());
      from.on('data', (chunk) => seen.push(chunk) && to.write(chunk)).on('close', () => to.destroy());
      if (isStalled) from.pause();
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  const self = {
    address: `127.0.0.1:${port}`,
    target: 1,
    /** The bytes of each connection so far. */
    calls: [],
    /** Passes nothing on, and closes nothing, as if the other end were paused. */
    stall() {
      isStalled = true;
      for (const socket of sockets) socket.pause();
    },
    flow() {
      isStalled = false;
      for (const socket of sockets) socket.resume();
    },
    /** Breaks the connections of the moment. */
    snap: () => sockets.forEach((socket) => socket.destroy()),
    /** Breaks them and refuses new ones, as if the other end were killed. */
    cut() {
      server.close();
      self.snap();
    },
  };
  onTestFinished(self.cut);
  return self;
}
