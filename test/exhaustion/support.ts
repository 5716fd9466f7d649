import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { frame, joinIo, joinTcp, textOf } from '../support/clients.ts';
import { MAIN, run } from '../support/command.ts';
import { channel, TOKEN } from '../support/gate.ts';
import { scratch } from '../support/scratch.ts';

export const asOperator = { authorization: `Bearer ${TOKEN}` };

/** One request on a connection of its own. `from` is the loopback address that it comes from. */
export async function ask(url, method, path, { body, headers, from, agent = false } = {}) {
  const [response] = await once(
    request(url + path, { method, headers, localAddress: from, agent }).end(body && JSON.stringify(body)),
    'response',
  );
  return { status: response.statusCode, text: Buffer.concat(await response.toArray()).toString() };
}

/** The built command, after a line of shell such as `ulimit -n 100`. */
export function launch(config, shell = 'true', env = { REALMGATE_ADMIN_TOKEN: TOKEN }) {
  const file = join(scratch(), 'realmgate.json');
  writeFileSync(file, JSON.stringify({ listen: { port: 0 }, channels: [channel('one')], ...config }));
  return run('sh', ['-c', `${shell}; exec "$@"`, 'sh', process.execPath, MAIN, 'start', '--config', file], { env });
}

/** The same, started, with what the plain clients need. */
export async function startCommand(config, shell) {
  const running = launch(config, shell);
  const url = await running.url();
  return {
    url,
    running,
    rest: (method, path, body) => ask(url, method, path, { body, headers: asOperator }),
    ticket: async (extra) =>
      JSON.parse((await ask(url, 'POST', '/lobby/tickets', { body: { channel: 'one', ...extra } })).text),
  };
}

/** Seats a player on each transport. The function that it gives shows that they hear each other. */
export async function seatTwo(gate, requests = []) {
  const players = [await joinIo(gate, requests[0]), await joinTcp(gate, requests[1])];
  async function expectPlay() {
    const text = crypto.randomUUID();
    for (const player of players) player.send(frame(text));
    for (const { frames } of players) expect(await frames.next((bytes) => textOf(bytes) === text)).toBeDefined();
  }
  return Object.assign(expectPlay, { players });
}

/** Sockets that say nothing. The function that it gives counts those that are still open. */
export function silentSockets(port, count, from) {
  const sockets = Array.from({ length: count }, () =>
    connect({ host: '127.0.0.1', port, localAddress: from })
      .on('error', () => {})
      .resume(),
  );
  const end = () => sockets.forEach((socket) => socket.destroy());
  onTestFinished(end);
  return Object.assign(() => sockets.filter(({ closed }) => !closed).length, { end });
}

export const hasSmallDisks =
  spawnSync('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'small', import.meta.dirname]).status === 0;

/** A tmpfs of 2 MiB. It is mounted in a namespace of its own, and reached through the process that holds that. */
export async function smallDisk() {
  const point = scratch();
  const holder = spawn('unshare', [
    '-rm',
    'sh',
    '-c',
    'mount -t tmpfs -o size=2m small "$0" && echo && exec cat',
    point,
  ]);
  onTestFinished(() => holder.kill());
  await once(holder.stdout, 'data');
  const path = `/proc/${holder.pid}/root${point}`;
  const filler = join(path, 'filler');
  return {
    path,
    fill: () => expect(() => writeFileSync(filler, Buffer.alloc(4 << 20))).toThrow('ENOSPC'),
    makeRoom: () => rmSync(filler),
  };
}
