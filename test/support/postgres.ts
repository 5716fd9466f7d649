import { execFile, execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { freeze } from './freeze.js';
import { reservePorts } from './ports.js';
import { findProgram } from './programs.js';

/** Debian keeps the server's programs off the PATH, in a folder for each version. */
const DEBIAN = '/usr/lib/postgresql';
const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];

/** The server's path. Without it, skip: `describe.skipIf(!postgres)`. */
export const postgres =
  findProgram('postgres') ?? versions.map((one) => join(DEBIAN, one, 'bin/postgres')).find(existsSync);

/** PostgreSQL refuses to run as root, so root runs it as `nobody`. */
export const unprivileged = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

/** Writes a file that only the server's user can read. */
export function writePrivately(path, text) {
  writeFileSync(path, text, { mode: 0o600 });
  if (unprivileged) chownSync(path, unprivileged.uid, unprivileged.gid);
  return path;
}

export const newSchema = () => `test_${randomUUID().replaceAll('-', '')}`;

/** A connection such as another program would have. `url` is a `store` setting, whose schema it works in. */
export async function connectTo(url) {
  const { Client } = await import('pg');
  const [connectionString, options] = url.split('?');
  const schema = new URLSearchParams(options).get('schema') ?? 'realmgate';
  const client = new Client({ connectionString, options: `-c search_path=${schema}` }).on('error', () => {});
  await client.connect();
  return client;
}

/** Runs statements on a connection of their own, and gives the rows. */
export async function sql(url, text, values) {
  const client = await connectTo(url);
  return (await client.query(text, values).finally(() => client.end())).rows;
}

/**
 * A real server on loopback that is not running yet. It keeps its port and its data until `stop()`. The user `postgres`
 * needs no password, and every other does. Unless `settings` say so it does not sync, which only a power cut would show.
 */
export async function preparePostgres(settings = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'realmgate-postgres-'));
  if (unprivileged) chownSync(folder, unprivileged.uid, unprivileged.gid);
  const data = join(folder, 'data');
  const options = { ...unprivileged, cwd: folder, env: { ...process.env, LC_ALL: 'C' } };
  const initdb = join(dirname(realpathSync(postgres)), 'initdb');
  await promisify(execFile)(initdb, ['-D', data, '-U', 'postgres', '-E', 'UTF8', '-A', 'trust', '--no-sync'], options);
  const rules = ['host all postgres 127.0.0.1/32 trust', 'host all all 127.0.0.1/32 scram-sha-256'];
  writeFileSync(join(data, 'pg_hba.conf'), rules.join('\n'));
  const {
    ports: [port],
    release,
  } = await reservePorts();
  let child;
  let frozen = [];
  const thaw = () => frozen.splice(0).forEach((one) => one.kill('SIGCONT'));
  /** This signal ends the server and its children at once, and the next start recovers as after a crash. */
  const crash = () => (thaw(), child?.kill('SIGQUIT'));
  process.once('exit', crash);

  const server = {
    port,
    folder,
    data,
    /** The `store` setting for a schema, by default one that no other test has used. */
    url: (schema = newSchema()) => `postgres://postgres@127.0.0.1:${port}/postgres?schema=${schema}`,
    /** The ids of the server's processes. */
    pids() {
      const children = execFileSync('ps', ['-A', '-o', 'ppid=,pid='], { encoding: 'utf8' }).matchAll(/(\d+) +(\d+)/g);
      return [child.pid, ...[...children].filter(([, parent]) => +parent === child.pid).map(([, , pid]) => +pid)];
    },
    async start(more = {}) {
      const all = {
        listen_addresses: '127.0.0.1',
        port,
        unix_socket_directories: '',
        fsync: 'off',
        ...settings,
        ...more,
      };
      const words = Object.entries(all).flatMap(([name, value]) => ['-c', `${name}=${value}`]);
      child = spawn(postgres, ['-D', data, ...words], { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
      await new Promise((resolve, reject) => {
        let output = '';
        const read = (text) =>
          /ready to accept/.test((output += text)) && resolve(child.stderr.off('data', read).resume());
        child.stderr.on('data', read);
        child.once('error', reject).once('exit', () => reject(new Error(`postgres did not start:\n${output}`)));
      });
    },
    async kill() {
      if (crash()) await once(child, 'exit');
    },
    async restart(more) {
      await server.kill();
      await server.start(more);
    },
    freeze() {
      freeze(child);
      frozen = server.pids().map((pid) => ({ pid, kill: (signal) => signalIfAlive(pid, signal) }));
      frozen.forEach(freeze);
    },
    thaw,
    async stop() {
      await server.kill();
      release();
      process.off('exit', crash);
      rmSync(folder, { recursive: true, force: true });
    },
  };
  return server;
}

function signalIfAlive(pid, signal) {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** The same, running. */
export async function startPostgres(settings) {
  const server = await preparePostgres(settings);
  await server.start();
  return server;
}
