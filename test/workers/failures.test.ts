import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { placeChannels } from '../../src/cli/workers/placement.js';
import { freeze } from '../support/freeze.js';
import { channel } from '../support/gate.js';
import { Earn, Where } from './fixtures/game.js';
import { GAME, isRunning, own } from './support.js';

test('a killed worker comes back with every acknowledged save, and a killed parent takes its workers with it', async () => {
  const server = await own().start();
  const [ann, bob] = [await server.guest(), await server.guest()];
  const [victim, bystander] = [await server.join('one', ann), await server.join('two', bob)];
  const [first, second] = await server.pids();
  await victim.call(Earn, { saves: true });
  process.kill(first, 'SIGKILL');
  await server.until('Worker 1 ended with SIGKILL');
  expect(await bystander.call(Earn, { saves: true })).toEqual({ gold: 1 });
  await expect.poll(async () => (await server.http('GET', '/lobby/servers')).Aurora).toHaveLength(2);
  const back = await server.join('one', ann);
  expect(await back.call(Earn, { saves: false })).toEqual({ gold: 2 });
  const pids = await server.pids();
  expect(pids).toEqual([(await back.call(Where, {})).pid, second]);

  server.child.kill('SIGKILL');
  expect(await back.notice('closed')).toMatchObject({ reason: 'stopping' });
  await expect.poll(() => pids.filter(isRunning)).toEqual([]);
  expect(existsSync(join(server.root, 'data/worker-1/unsaved-players.json'))).toBe(true);
  // What the orphans could not save is stored by whoever starts next, even with no workers.
  server.configure({ workers: undefined });
  await server.start();
  expect(await (await server.join('one', ann)).call(Earn, { saves: false })).toEqual({ gold: 3 });
});

test('a worker ends with its parent, though the parent died while it was being given a socket', async () => {
  const server = await own().start();
  const pids = await server.pids();
  onTestFinished(() => pids.filter(isRunning).forEach((pid) => process.kill(pid, 'SIGKILL')));
  const bystander = await server.join('two');
  const url = new URL((await server.ticket({ via: 'websocket', token: (await server.guest()).token })).url);
  const head = (path, more = '') => `GET ${path} HTTP/1.1\r\nHost: ${url.host}\r\n${more}\r\n`;
  // One for each worker, so the second worker has one that it must give to the first.
  const sockets = pids.map(() => connect(url.port, url.hostname).on('error', () => {}));
  onTestFinished(() => sockets.forEach((socket) => socket.destroy()));
  await Promise.all(sockets.map((socket) => (socket.write(head('/healthz')), once(socket, 'data'))));

  freeze(server.child);
  const upgrade = head(url.pathname + url.search, 'Connection: Upgrade\r\nUpgrade: websocket\r\n');
  await Promise.all(sockets.map((socket) => new Promise((resolve) => socket.write(upgrade, resolve))));
  await bystander.call(Where, {});
  server.child.kill('SIGKILL');
  await expect.poll(() => pids.filter(isRunning)).toEqual([]);
});

test('a start that fails in a worker says why once, and leaves nothing running', async () => {
  const server = own({ plugins: [{ plugin: GAME, options: { fails: true } }] });
  await expect(server.start()).rejects.toThrow('Plugin "test-game" failed in init: as it was told to');
  expect(await server.exited).toBe(1);
  expect(server.output.match(/failed in init/g)).toHaveLength(1);
  expect(server.output).toMatch(/at .*game\.js:\d+/);
});

test("dev runs roles on workers, on a plugin's store, and reloads each of them", async () => {
  const server = own({ plugins: [join(import.meta.dirname, '../../examples/store/json-store.ts')], workers: 5 });
  const roles = `<XML><Lobby><Plugin Name="gateway"/><Plugin Name="admin"/></Lobby>
    <Game><Plugin Name="game"/><Plugin Name="${GAME}"/><Plugin Name="./mine.js"/></Game></XML>`;
  const write = (text) =>
    writeFileSync(join(server.root, 'mine.js'), `export default { name: 'mine', modules: [] }; ${text}`);
  writeFileSync(join(server.root, 'Plugin.xml'), roles);
  write('');
  await server.start(['dev', '--workers', '2']);
  const clients = [
    await server.join('one', { transport: 'websocket' }),
    await server.join('two', { transport: 'socket.io' }),
  ];
  const pids = await Promise.all(clients.map(async (client) => (await client.call(Where, {})).pid));
  expect(await server.pids()).toEqual([pids[0], pids[0], pids[1], pids[1]]);
  await clients[0].call(Earn, { saves: true });
  expect(existsSync(join(server.root, 'data/json/realmgate_players.jsonl'))).toBe(true);
  write('// saved');
  await expect.poll(() => server.output.match(/INFO.*Reloaded mine/g)).toHaveLength(2);
});

test('channels go to the worker with the fewest seats, unless they are pinned or running', () => {
  const sized = (id, max_connections, worker) => channel(id, { max_connections, worker });
  const channels = [sized('a', 10), sized('b', 500), sized('c', 400), sized('d', 200, 1)];
  expect(Object.fromEntries(placeChannels(channels, 2))).toEqual({ d: 1, b: 2, c: 1, a: 2 });
  expect(Object.fromEntries(placeChannels(channels, 2, new Map([['b', 1]])))).toEqual({ d: 1, b: 1, c: 2, a: 2 });
  expect(() => placeChannels([sized('a', 1, 3)], 2)).toThrow('"a" is pinned to worker 3, and there are only 2.');
  expect(() => placeChannels(channels, 2, new Map([['d', 2]]))).toThrow('and runs in worker 2');
});
