import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineRanking, Game, Rankings, Store } from 'realmgate';
import { describe, expect, test } from 'vitest';
import { writeExport } from '../../src/store/export-file.js';
import {
  exportStore,
  importStore,
  LEASES_TABLE,
  META_TABLE,
  PLAYERS_TABLE,
  SERVERS_TABLE,
} from '../../src/store/index.js';
import { TABLES } from '../../src/store/schema.js';
import { auth, Bag, startGame } from '../players/support.js';
import { joinIo } from '../support/clients.js';
import { channel } from '../support/gate.js';
import { scratch } from '../support/scratch.js';
import { emptyStoreOn, hasDatabase, storeKind } from '../support/shared-store.js';

const Arena = defineRanking({ name: 'arena' });

/** As version 0.1.0 did. */
function exportEveryRow(store, path) {
  async function* rows() {
    for (const table of TABLES) for (const doc of await store.list(table)) yield { table, doc };
  }
  return writeExport(path, 1, rows());
}

describe.runIf(hasDatabase)('a copy of a running service', () => {
  test.each([
    ['an export', (storage, _, path) => exportStore(storage, path), false],
    ['a file that has every row', (_, store, path) => exportEveryRow(store, path), true],
  ])('is independent when restored from %s', async (_, write, hasToken) => {
    const newStorage = async () => ({ store: await emptyStoreOn(storeKind), data: scratch() });
    const [original, restored] = [await newStorage(), await newStorage()];
    const config = { auth: { ...auth, guests: true } };
    const live = await startGame(undefined, { ...config, ...original, channels: [channel('one'), channel('two')] });
    await live.use(Game).open(channel('match'));
    const { id, token } = (await live.http('POST', '/lobby/guests')).body;
    const client = await joinIo(live, { token });
    await live.players.update(id, (player) => (player.get(Bag).gold = 5));
    await live.use(Rankings).set(Arena, id, 5);

    // The row that a service makes when it is given no token.
    await live.use(Store).put(META_TABLE, [{ doc: { id: 'admin_token', token: 'live' } }]);

    const path = join(scratch(), 'backup.jsonl');
    await write(original, live.use(Store), path);
    const { written } = await importStore(restored, path);
    expect(await importStore(restored, path)).toEqual({ written: 0, unchanged: written });
    expect(await importStore(original, path)).toEqual({ written: 0, unchanged: written });
    const copy = await startGame(undefined, { ...config, ...restored });

    expect((await copy.use(Store).get(META_TABLE, 'admin_token')) !== undefined).toBe(hasToken);
    expect(await copy.admin.listProcesses()).toHaveLength(1);
    expect((await copy.list()).Aurora).toMatchObject([{ id: 'one' }]);
    expect(await copy.use(Store).get(SERVERS_TABLE, 'two')).toMatchObject({ is_offline: true, connections: 0 });
    expect(await copy.row('match')).toBeUndefined();
    expect((await copy.use(Store).get(PLAYERS_TABLE, id)).holder).toBeNull();
    expect(await copy.use(Store).list(LEASES_TABLE)).toEqual([]);
    expect((await copy.use(Rankings).add(Arena, id, 1)).score).toBe(6);

    await copy.players.update(id, (player) => player.get(Bag).gold++);
    await joinIo(copy, { token });
    expect([live, copy].map(({ players }) => players.find(id).get(Bag).gold)).toEqual([5, 6]);
    await copy.admin.announce({ message: 'Only a test.' });
    await copy.admin.kickAll({});
    await live.admin.announce({ message: 'Still here.' });
    await client.notices.next(({ message }) => message === 'Still here.');
    expect(client.notices.all).toHaveLength(1);
  });
});

test('players that a stop could not store reach a store that was restored meanwhile', async () => {
  const [data, path] = [scratch(), join(scratch(), 'backup.jsonl')];
  const annWith = (gold) => {
    const features = { bag: { version: 1, day: null, data: { gold } } };
    return { id: 'ann', holder: 'stopped', epoch: 3, stamp: '', saved_at: '', features };
  };
  await writeExport(path, 1, [{ table: PLAYERS_TABLE, doc: annWith(1) }]);
  await importStore({ data }, path);
  writeFileSync(join(data, 'unsaved-players.json'), JSON.stringify([annWith(2)]));
  const gate = await startGame(undefined, { store: undefined, data });
  expect(await gate.players.read('ann', (ann) => ann.get(Bag).gold)).toBe(2);
});
