// Starts the measured servers on the first core. Everything binds loopback and ends with the caller.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';

export const ADMIN_TOKEN = 'a-token-for-the-benchmarks';
export const PEERS = join(homedir(), '.cache/realmgate-bench');
const MAIN = join(import.meta.dirname, '../../dist/node/main.js');

const children = new Set();
process.on('exit', () => children.forEach((child) => child.kill('SIGKILL')));
for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => process.exit(1));

export function installPeers() {
  cpSync(join(import.meta.dirname, '../peers'), PEERS, { recursive: true });
  execFileSync('npm', ['install', '--silent', '--prefer-offline'], { cwd: PEERS, stdio: 'inherit' });
}

/** Of a process, or of several together. */
export const cpuSeconds = (pids) =>
  [pids]
    .flat()
    .flatMap((pid) => readdirSync(`/proc/${pid}/task`).map((task) => `/proc/${pid}/task/${task}/schedstat`))
    .reduce((sum, path) => sum + Number(readFileSync(path, 'utf8').split(' ')[0]) / 1e9, 0);

/** Memory that processes share counts in part for each, so these add up. */
export const proportionalKiB = (pid) =>
  Number(/Pss:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))[1]);

export const residentKiB = (pids) =>
  [pids]
    .flat()
    .reduce((sum, pid) => sum + Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]), 0);

/** Resolves when the program says where it listens. BENCH_FLAGS gives Node more flags, such as `--cpu-prof`. */
async function start(args, { core = 0, ...options }) {
  const began = performance.now();
  const flags = process.env.BENCH_FLAGS?.split(' ') ?? [];
  const child = spawn('taskset', ['-c', core, process.execPath, ...flags, ...args], {
    stdio: ['ignore', 'pipe', 'pipe'],
    ...options,
  });
  children.add(child);
  const exited = once(child, 'exit').then(() => children.delete(child));
  let output = '';
  const port = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        const [, port] = /listening on \S+:(\d+)\s/.exec((output = (output + text).slice(-100_000))) ?? [];
        if (port) resolve(Number(port));
      });
    }
    void exited.then(() => reject(new Error(`${args[0]} did not start:\n${output}`)));
  });
  const stop = (signal = flags.length ? 'SIGTERM' : 'SIGKILL') => (child.kill(signal), exited);
  /** The next output that matches. */
  const printed = (pattern) =>
    new Promise((resolve) => {
      child.stdout.on('data', function look(text) {
        const match = pattern.exec(text);
        if (match && child.stdout.off('data', look)) resolve(match);
      });
    });
  return { pid: child.pid, port, printed, startMs: performance.now() - began, stop };
}

export const startPeer = (name, rooms) => start([`${name}.js`, rooms], { cwd: PEERS });

export const channelsOf = (rooms, extra) =>
  Array.from({ length: rooms }, (_, i) => ({
    id: `c${i}`,
    host: 'Host',
    ip: '127.0.0.1',
    max_connections: 60000,
    versions: ['1.0.0'],
    relay: true,
    ...extra,
  }));

/** The built command with default settings, but for those given. */
export async function startRealmgate(config, core) {
  const cwd = mkdtempSync(join(tmpdir(), 'realmgate-bench-'));
  writeFileSync(join(cwd, 'realmgate.yaml'), JSON.stringify({ listen: { port: 0 }, ...config }));
  const server = await start([MAIN, 'start'], {
    core,
    cwd,
    env: { ...process.env, REALMGATE_ADMIN_TOKEN: ADMIN_TOKEN },
  });
  return { ...server, stop: (signal) => server.stop(signal).then(() => rmSync(cwd, { recursive: true })) };
}

/** Runs a workload on a fresh server. */
export async function using(starting, workload) {
  const server = await starting;
  try {
    return await workload(server);
  } finally {
    await server.stop();
  }
}
