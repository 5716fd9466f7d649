import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { r } from 'rethinkdb-ts';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { realmgate } from '../support/command.ts';
import { rethinkdb, startRethinkDb } from '../support/rethinkdb.ts';
import { scratch } from '../support/scratch.ts';

const BUDGET = 16 * 1024 * 1024;
const percentile = (values, share) => Math.round(values.toSorted((a, b) => a - b)[Math.floor(values.length * share)]);

async function start(channels) {
  const server = await startRethinkDb();
  onTestFinished(() => server.stop());
  const cwd = scratch();
  writeFileSync(join(cwd, 'realmgate.yaml'), `listen: { port: 0 }\nstore: ${server.url('watched')}`);
  const url = await realmgate(['start'], { cwd }).url();
  const table = r.db('watched').table('servers');
  const row = (_, i) => ({
    id: `c${i}`,
    name: `Channel ${i}`,
    parent: `Host ${i % 10}`,
    ip: '127.0.0.1',
    port: 1000 + i,
    connections: 0,
    max_connections: 500,
  });
  await server.run(table.insert(Array.from({ length: channels }, row)));
  return { url, edit: (change) => server.run(change(table)) };
}

/** A watcher that parses nothing, so that the gateway is what is measured. Resolves at its first list. */
function watch(url, onList) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/socket.io/?EIO=4&transport=websocket`, {
    skipUTF8Validation: true,
  });
  onTestFinished(() => socket.terminate());
  return new Promise((resolve, reject) => {
    socket.on('error', reject).on('message', (data) => {
      const kind = data.toString('latin1', 0, 2);
      if (kind === '42') return resolve(onList(data));
      socket.send(kind === '40' ? '42["watch_servers"]' : kind === '2' ? '3' : '40');
    });
  });
}

test.skipIf(!rethinkdb)('an edit in the table reaches a watching client', async () => {
  const { url, edit } = await start(1000);
  let onList = () => {};
  await watch(url, (list) => onList(list));
  const delays = [];
  for (let round = 1; round <= 40; round++) {
    const is_offline = round % 2 === 1;
    const seen = new Promise(
      (resolve) => (onList = (list) => list.includes('"c7"') !== is_offline && resolve(performance.now())),
    );
    const begin = performance.now();
    await edit((table) => table.get('c7').update({ is_offline }));
    delays.push((await seen) - begin);
  }
  console.log(
    `From the edit to the client: median ${percentile(delays, 0.5)} ms, worst ${Math.round(Math.max(...delays))} ms`,
  );
  expect(delays).toHaveLength(40);
});

test.skipIf(!rethinkdb)(
  '10,000 watchers of 1,000 changing channels are pushed to in turn, within the budget',
  { timeout: 300_000 },
  async () => {
    const { url, edit } = await start(1000);
    const lists = Array(10_000).fill(0);
    let bytes = 0;
    for (let first = 0; first < lists.length; first += 100) {
      await Promise.all(
        Array.from({ length: 100 }, (_, i) => watch(url, ({ length }) => (lists[first + i]++, (bytes += length)))),
      );
    }
    bytes = 0;
    const begin = performance.now();
    const answers = [];
    while (lists.includes(1)) {
      await edit((table) => table.update({ connections: r.row('connections').add(1) }));
      for (let ask = 0; ask < 10; ask++) {
        const asked = performance.now();
        await (await fetch(`${url}/lobby/servers`)).arrayBuffer();
        answers.push(performance.now() - asked);
        await sleep(100);
      }
    }
    const seconds = (performance.now() - begin) / 1000;
    console.log(
      `Everyone had a new list in ${Math.round(seconds)} s at ${(bytes / seconds / 2 ** 20).toFixed(1)} MiB/s.`,
    );
    console.log(`Meanwhile a list over HTTP took ${percentile(answers, 0.5)} ms, p99 ${percentile(answers, 0.99)} ms.`);
    expect(bytes).toBeLessThan(BUDGET * (seconds + 1));
    expect(Math.max(...lists)).toBeLessThanOrEqual(3);
  },
);
