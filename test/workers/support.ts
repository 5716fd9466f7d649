import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { TestClient } from 'realmgate/testing';
import { MAIN } from '../support/command.js';
import { channel } from '../support/gate.js';

export const GAME = join(import.meta.dirname, 'fixtures/game.js');
export const TRANSPORTS = ['tcp', 'websocket', 'socket.io'];

/** Two workers, with the channel `one` in the first and `two` in the second. */
const DEFAULTS = {
  listen: { port: 0 },
  workers: 2,
  auth: { guests: true },
  plugins: [GAME],
  channels: [channel('one', { worker: 1 }), channel('two', { worker: 2 })],
};

export function isRunning(pid) {
  try {
    // An orphan that has ended may wait a while for someone to collect it.
    return process.platform === 'linux'
      ? !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
      : process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** The built command in a folder of its own. Call `end` when the tests are over. */
export function prepare(config = {}) {
  const root = mkdtempSync(join(tmpdir(), 'realmgate-workers-'));
  const server = {
    root,
    url: '',
    output: '',
    configure: (changes) =>
      writeFileSync(join(root, 'realmgate.yaml'), JSON.stringify({ ...DEFAULTS, ...config, ...changes })),
    /** Resolves at the banner, and rejects with the output if it exits first. */
    async start(args = ['start']) {
      const child = (server.child = spawn(process.execPath, [MAIN, ...args], { cwd: root }));
      server.output = '';
      server.exited = once(child, 'close').then(([code]) => code);
      server.url = await new Promise((resolve, reject) => {
        for (const stream of [child.stdout, child.stderr])
          stream.on('data', (text) => {
            const [, url] = /listening on (\S+)\s/.exec((server.output += text)) ?? [];
            if (url) resolve(url);
          });
        void server.exited.then(() => reject(new Error(server.output)));
      });
      server.token = readFileSync(join(root, 'data/admin-token'), 'utf8').trim();
      return server;
    },
    /** On a connection of its own, so that requests reach each worker in turn. */
    request: (method, path, body, headers) =>
      fetch(server.url + path, {
        method,
        headers: { authorization: `Bearer ${server.token}`, connection: 'close', ...headers },
        body: body && JSON.stringify(body),
      }),
    http: async (...request) => (await server.request(...request)).json(),
    ticket: (request, headers) => server.http('POST', '/lobby/tickets', { channel: 'one', ...request }, headers),
    guest: () => server.http('POST', '/lobby/guests', {}),
    command: async (line) => (await server.http('POST', '/admin/commands', { line })).output,
    /** In the order of the workers' numbers. */
    workers: async () => (await server.http('GET', '/admin/processes')).sort((a, b) => a.worker - b.worker),
    pids: async () => (await server.workers()).map(({ pid }) => pid),
    async join(target, { token, transport = 'tcp', ...options } = {}) {
      const client = new TestClient(server.url, { transport, ...options });
      onTestFinished(() => client.close());
      client.token = token ?? (await server.guest()).token;
      await client.join(target);
      return client;
    },
    until: (text) => expect.poll(() => server.output).toContain(text),
    async end() {
      if (server.child?.kill('SIGTERM')) await server.exited;
      rmSync(root, { recursive: true, force: true });
    },
  };
  server.configure();
  return server;
}

/** The same, for one test. */
export function own(config) {
  const server = prepare(config);
  onTestFinished(server.end);
  return server;
}
