import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { migrate, VALUES_TABLE, whenAvailable } from '../../src/store/index.js';
import { PostgresStore } from '../../src/store/postgres/postgres-store.js';
import { connectTo } from '../support/postgres.js';

export const patiently = (attempt) => whenAvailable(attempt, AbortSignal.timeout(30_000));

/** A migrated store. Only a test that asks for it takes a slow server for a frozen one. */
export async function open(url, timing) {
  const store = await PostgresStore.open(url, { timing: { silence: 50_000, query: 50_000, lock: 50_000, ...timing } });
  onTestFinished(() => store.close());
  await migrate(store);
  return store;
}

export const put = (store, ...docs) =>
  store.put(
    VALUES_TABLE,
    docs.map((doc) => ({ doc })),
  );

/** What a watcher hears, once it has heard the whole table. */
export async function watch(store) {
  const changes = [];
  store.watch(VALUES_TABLE, (change) => changes.push(change));
  await expect.poll(() => changes.length).toBeGreaterThan(0);
  return changes;
}

/** An operator's open transaction, which has run these statements. */
export async function begin(url, statements) {
  const client = await connectTo(url);
  onTestFinished(() => client.end());
  await client.query(`begin; ${statements}`);
  return client;
}

/** The same URL with other parts, such as a port or a password. */
export const withParts = (url, parts) => Object.assign(new URL(url), parts).href;

/** A network to the server, which can intercept the next request that has some word in it. */
export async function network(url) {
  const sockets = [];
  let trap;
  const proxy = createServer((near) => {
    const far = connect(new URL(url).port, '127.0.0.1');
    for (const socket of [near, far]) sockets.push(socket.on('error', () => {}).setNoDelay());
    const hangUp = () => far.destroy();
    far.pipe(near).on('close', hangUp);
    near.on('data', (bytes) => {
      if (!trap || !bytes.includes(trap.word)) return void far.write(bytes);
      far.unpipe(near.off('close', hangUp));
      /** Gives the server's answer, which the sender never gets. */
      async function deliver() {
        let answer = '';
        far.on('data', (more) => (answer += more.toString('latin1'))).resume();
        far.write(bytes);
        await expect.poll(() => answer.endsWith('Z\0\0\0\x05I')).toBe(true);
        return answer;
      }
      trap.resolve({ deliver, cut: () => near.destroy() });
      trap = undefined;
    });
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const cut = () => sockets.splice(0).forEach((socket) => socket.destroy());
  onTestFinished(() => (proxy.close(), cut()));
  const { port } = proxy.address();
  return {
    url: withParts(url, { port }),
    intercept: (word) => new Promise((resolve) => (trap = { word, resolve })),
    goDown: () => (proxy.close(), cut()),
    comeBack: () => proxy.listen(port, '127.0.0.1'),
  };
}
