import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LMDB_OPTIONS } from '../../src/store/embedded/lmdb-file.ts';
import { channel } from '../support/gate.ts';
import { scratch } from '../support/scratch.ts';
import { ownDatabase, sharedStore } from '../support/shared-store.ts';
import { Bag, failingStore, startGame } from './support.ts';
import { killRepeatedly, raceRepeatedly } from './trials.ts';

test('after kill -9 on the embedded store, acknowledged saves are there and nobody is half-saved', async () => {
  expect(await killRepeatedly(2, { data: scratch() })).toBeGreaterThan(0);
});

test('the embedded store syncs before it acknowledges', () => {
  expect(LMDB_OPTIONS).toMatchObject({ overlappingSync: false });
  for (const shortcut of ['noSync', 'noMetaSync', 'mapAsync']) expect(LMDB_OPTIONS).not.toHaveProperty(shortcut);
});

test('a stop with no store and no data folder says what was lost', async () => {
  const store = failingStore();
  const gate = await startGame(undefined, { store });
  await gate.join('ann');
  store.fail();
  await expect(gate.stop()).rejects.toThrow('last state of 1 player. There is no data folder');
});

test('racing logins through two processes leave one session, and lose or duplicate nothing', async () => {
  const store = await sharedStore().setting();
  const { acknowledged } = await raceRepeatedly(6, 5, [
    { store, data: scratch() },
    { store, data: scratch() },
  ]);
  expect(acknowledged).toBeGreaterThan(0);
});

test('players that a stop could not save are stored at the next start, unless loaded since', async () => {
  const server = await ownDatabase();
  const config = { store: server.url(), data: scratch(), cluster: { heartbeat_seconds: 0.1 } };
  const gate = await startGame(undefined, config);
  for (const id of ['ann', 'bob']) await gate.join(id);
  await server.kill();
  for (const player of gate.players.online()) player.get(Bag).gold = 7;
  await expect(gate.stop()).rejects.toThrow(/2 players\. It is in .*unsaved-players\.json/);
  await server.start();
  const other = await startGame(undefined, { ...config, data: scratch(), channels: [channel('two')] });
  await other.join('bob');
  other.players.find('bob').get(Bag).gold = 1;
  await other.stop();
  const again = await startGame(undefined, config);
  const goldOf = (id) => again.players.read(id, (player) => player.get(Bag).gold);
  expect([await goldOf('ann'), await goldOf('bob')]).toEqual([7, 1]);
  expect(existsSync(join(config.data, 'unsaved-players.json'))).toBe(false);
  expect(readdirSync(config.data).filter((name) => name.startsWith('overtaken-players'))).toHaveLength(1);
});
