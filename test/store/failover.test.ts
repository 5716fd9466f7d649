import { r } from 'rethinkdb-ts';
import { expect, onTestFinished, test } from 'vitest';
import { PLAYERS_TABLE as TABLE } from '../../src/store/index.js';
import { RethinkStore } from '../../src/store/rethinkdb/rethink-store.js';
import { pause } from '../../src/store/retry.js';
import { prepareRethinkDb, rethinkdb } from '../support/rethinkdb.js';

const patiently = { timeout: 60_000, interval: 100 };

async function threeReplicas() {
  const servers = [];
  for (const name of ['first', 'second', 'third']) {
    const joins = servers.flatMap(({ clusterPort }) => ['--join', `127.0.0.1:${clusterPort}`]);
    const server = await prepareRethinkDb({ args: ['--server-name', name, ...joins] });
    onTestFinished(server.stop);
    await server.start();
    servers.push(server);
  }
  const [first] = servers;
  await expect.poll(() => first.run(r.db('rethinkdb').table('server_status').count()), patiently).toBe(3);
  const table = r.db('game').table(TABLE);
  await first.run(r.dbCreate('game'));
  await first.run(r.db('game').tableCreate(TABLE, { replicas: 3 }));
  await first.run(table.wait());
  const name = await first.run(table.config()('shards')(0)('primary_replica'));
  const [primary] = servers.splice(['first', 'second', 'third'].indexOf(name), 1);
  return {
    primary,
    url: `${primary.url('game')}?${servers.map(({ port }) => `fallback=127.0.0.1:${port}`).join('&')}`,
  };
}

test.skipIf(!rethinkdb)(
  'with three replicas, writes and the feed outlive the primary, and nothing acknowledged is lost',
  { timeout: 180_000 },
  async ({ signal }) => {
    const { primary, url } = await threeReplicas();
    const store = await RethinkStore.open(url);
    onTestFinished(() => store.close());
    let seen = [];
    store.watch(TABLE, ({ docs, doc }) => (seen = docs ?? [...seen, doc]));

    const acknowledged = [];
    const failures = new Set();
    async function write(writer, count) {
      for (let n = 0, done = 0; done < count && !signal.aborted; n++) {
        const doc = { id: `${writer}-${n}` };
        try {
          await store.put(TABLE, [{ doc }]);
          acknowledged.push(doc);
          if (++done === 10 && writer === 'a') void primary.kill();
        } catch ({ code }) {
          failures.add(code);
          await pause(signal);
        }
      }
    }
    await Promise.all(['a', 'b', 'c'].map((writer) => write(writer, 40)));

    expect([...failures]).toEqual(['unavailable']);
    expect(await store.list(TABLE)).toEqual(expect.arrayContaining(acknowledged));
    await expect.poll(() => seen).toEqual(expect.arrayContaining(acknowledged));
    await expect.poll(() => store.problem).toBeUndefined();
  },
);
