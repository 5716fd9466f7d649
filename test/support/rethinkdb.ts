import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { r } from 'rethinkdb-ts';
import { freeze } from './freeze.js';
import { reservePorts } from './ports.js';
import { findProgram } from './programs.js';

/** The server's path. Without it, skip: `describe.skipIf(!rethinkdb)`. */
export const rethinkdb = findProgram('rethinkdb');

/** A real server on loopback that is not running yet. It keeps its ports and its data until `stop()`. */
export async function prepareRethinkDb({ password = '', args = [] } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'realmgate-rethinkdb-'));
  const {
    ports: [port, clusterPort],
    release,
  } = await reservePorts();
  let child;
  let databases = 0;
  const killAtExit = () => child?.kill('SIGKILL');
  process.once('exit', killAtExit);

  const server = {
    port,
    clusterPort,
    /** The `store` setting for a database, by default one that no other test has used. */
    url: (database = `test_${++databases}`) =>
      `rethinkdb://${password && `admin:${encodeURIComponent(password)}@`}127.0.0.1:${port}/${database}`,
    /** Runs a query on a connection of its own, as another program would. */
    async run(query) {
      const connection = await r.connect({ host: '127.0.0.1', port, password, silent: true });
      return query.run(connection).finally(() => connection.close());
    },
    async start() {
      const options = [
        ['--directory', join(folder, 'data'), '--bind', '127.0.0.1'],
        ['--driver-port', port, '--cluster-port', clusterPort],
        ['--no-http-admin', '--no-update-check', '--cache-size', 64, '--cores', 1],
        password ? ['--initial-password', password] : [],
        args,
      ];
      child = spawn(rethinkdb, options.flat().map(String), { stdio: ['ignore', 'pipe', 'pipe'] });
      await new Promise((resolve, reject) => {
        let output = '';
        for (const stream of [child.stdout, child.stderr])
          stream.on('data', (text) => (output += text).includes('Server ready') && resolve());
        child.once('error', reject).once('exit', () => reject(new Error(`rethinkdb did not start:\n${output}`)));
      });
    },
    async kill() {
      if (child?.kill('SIGKILL')) await once(child, 'exit');
    },
    async shutDown() {
      if (child?.kill('SIGTERM')) await once(child, 'exit');
    },
    async restart() {
      await server.kill();
      await server.start();
    },
    freeze: () => freeze(child),
    thaw: () => child.kill('SIGCONT'),
    async stop() {
      await server.kill();
      release();
      process.off('exit', killAtExit);
      rmSync(folder, { recursive: true, force: true });
    },
  };
  return server;
}

/** The same, running. */
export async function startRethinkDb(options) {
  const server = await prepareRethinkDb(options);
  await server.start();
  return server;
}
