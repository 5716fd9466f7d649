import { once } from 'node:events';
import { connect, createServer, Server } from 'node:net';
import { onTestFinished, vi } from 'vitest';
import { Game } from 'realmgate';
import { Client } from 'realmgate/client';
import { definePacket, t } from 'realmgate/packets';
import { runBots } from 'realmgate/testing';
import { Inbox } from '../support/clients.js';
import { channel, startGate } from '../support/gate.js';

export const TRANSPORTS = ['socket.io', 'websocket', 'tcp'];

export const Say = definePacket({ name: 'Say', tag: 1, subject: 1, fields: { text: t.string } });
export const Said = definePacket({ name: 'Said', tag: 1, subject: 2, sentBy: 'server', fields: { text: t.string } });

const EVENTS = ['state', 'queue', 'retry', 'joined', 'closed', 'notice', 'left', 'error'];

/** A client that is closed after the test. `seen` has an inbox for each event, and `heard` one for what is said. */
export function clientOf(url, options) {
  const client = new Client(url, options);
  onTestFinished(() => client.close());
  const seen = Object.fromEntries(EVENTS.map((event) => [event, new Inbox()]));
  for (const event of EVENTS) client.on(event, seen[event].push);
  const heard = new Inbox();
  for (const packet of options?.protocol ? [] : [Say, Said])
    client.on(packet, ({ text }, from) => heard.push({ text, from }));
  return Object.assign(client, { seen, heard });
}

export async function joined(url, options, request = 'one') {
  const client = clientOf(url, options);
  await client.join(request);
  return client;
}

export const portOf = (gate) => Number(new URL(gate.url).port);
export const sessionIn = (gate, id = 'one') => [...gate.use(Game).channels.get(id).sessions.values()][0];

/** A TCP proxy on a bad network, in front of the port `target`. */
export async function startProxy(target = 0) {
  const pairs = new Set();
  const server = createServer({ noDelay: true }, (near) => {
    if (proxy.isDown) return void near.destroy();
    const far = connect({ port: proxy.target, host: '127.0.0.1', noDelay: true });
    const pair = { near, far, up: Infinity, down: Infinity, ...proxy.allowances.shift() };
    pairs.add(pair);
    for (const [from, to, way] of [
      [near, far, 'up'],
      [far, near, 'down'],
    ]) {
      from.on('error', () => {});
      from.on('data', (bytes) => {
        if (pair[way] > 0) to.write(bytes.subarray(0, pair[way]));
        proxy.swallowed[way] += Math.max(0, bytes.length - pair[way]);
        pair[way] = Math.max(0, pair[way] - bytes.length);
      });
      from.on('close', () => pair[way] > 0 && (to.end(), pairs.delete(pair)));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const proxy = {
    port,
    url: `http://127.0.0.1:${port}`,
    target,
    isDown: false,
    swallowed: { up: 0, down: 0 },
    /** How many bytes each of the next connections may pass, `up` and `down`. */
    allowances: [],
    /** The open connections pass this many more bytes, and then swallow the rest, a close included. */
    swallow(up = 0, down = 0) {
      for (const pair of pairs) Object.assign(pair, { up, down });
    },
    cut() {
      for (const { near, far } of pairs) for (const socket of [near, far]) socket.destroy();
      pairs.clear();
    },
  };
  onTestFinished(() => (proxy.cut(), void server.close()));
  return proxy;
}

/** A gate whose channel `one` is reached, by this transport, through a proxy. */
export async function startBehindProxy(transport, config = {}, keys = {}) {
  const proxy = await startProxy();
  const isTcp = transport === 'tcp';
  const address = isTcp ? { port: proxy.port, bind: { port: 0 } } : {};
  // The channel tells only the port that it advertises, so its own is read from its listener.
  const listen = vi.spyOn(Server.prototype, 'listen');
  const gate = await startGate({ channels: [channel('one', { ...address, ...keys })], ...config });
  const ports = listen.mock.contexts.flatMap((server) => server.address()?.port ?? []);
  listen.mockRestore();
  proxy.target = isTcp ? ports.find((port) => port !== portOf(gate)) : portOf(gate);
  return { gate, proxy, url: isTcp ? gate.url : proxy.url };
}

/** Runs bots until their report so far passes the test, however slow the machine is. */
export function playUntil(isDone, options) {
  const stop = new AbortController();
  const onProgress = (report) => isDone(report) && stop.abort();
  return runBots({ count: 4, rate: 50, seconds: 30, ...options, onProgress, signal: stop.signal });
}

export const allPlay = ({ bots, sent }) => bots.playing === bots.asked && sent > 10 * bots.asked;
