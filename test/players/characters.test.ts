import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Character, Store } from 'realmgate';
import { expect, test } from 'vitest';
import { MemoryStore, PLAYER_META_TABLE, PLAYERS_TABLE } from '../../src/store/index.ts';
import { Inbox } from '../support/clients.ts';
import { scratch } from '../support/scratch.ts';
import { act, Act, Bag, closed, startGame, startPair } from './support.ts';

test('a player who is created before the first login gets mail, and then the create hook', async () => {
  const gate = await startGame((players) => players.add(Bag, { create: (bag) => bag.items.push('starter') }));
  await gate.players.create('ann');
  await gate.players.update('ann', (ann) => ann.get(Bag).items.push('gift'));
  await gate.join('ann');
  expect(gate.players.find('ann').get(Bag).items).toEqual(['gift', 'starter']);
  await expect(gate.players.create('ann')).rejects.toMatchObject({ code: 'conflict' });
});

test("an identity's players are those created for it, and those that it was the first to log in as", async () => {
  const gate = await startGame((players) => players.choose(({ identity, request }) => request.hero ?? identity.id));
  const { players } = gate;
  await players.create('mage', { owner: 'ann' });
  await players.create('rogue', { owner: 'ann/x' });
  for (const hero of ['knight', undefined]) await gate.join('ann', { hero });
  await gate.join('gm', { hero: 'knight' });
  expect([await players.ownedBy('ann'), await players.ownedBy('gm')]).toEqual([['ann', 'knight', 'mage'], []]);
  await players.transact(
    ['ann', 'knight'].map((id) => Character.change(id, { owner: 'bob' })),
    () => {},
  );
  await players.find('knight').save();
  expect([await players.ownedBy('ann'), await players.ownedBy('bob')]).toEqual([['mage'], ['ann', 'knight']]);
});

test('of two processes that claim one name, one gets it and the other creates nothing', async () => {
  const { a, b, store } = await startPair();
  const claims = await Promise.allSettled([
    a.players.create('1', { name: 'Zoë' }),
    b.players.create('2', { name: 'ZOE\u0308' }),
    b.players.create('3', { name: ' ｚo\u200bë' }),
  ]);
  expect(claims.map(({ reason }) => reason?.code).sort()).toEqual(['conflict', 'conflict', undefined]);
  expect((await store.list(PLAYERS_TABLE)).map(({ id }) => id)).toEqual([await a.players.named('zoë')]);
  for (const name of ['', ' ', 7]) await expect(a.players.create('4', { name })).rejects.toThrow('name must be');
});

test('a new name frees the old one, unless its transaction fails', async () => {
  const gate = await startGame();
  const { players } = gate;
  await players.create('ann', { name: 'Ann' });
  await gate.join('ann');
  const rename = (name, change = () => {}) => players.transact([Character.change('ann', { name })], change);
  await expect(rename('Anna', () => JSON.parse('{'))).rejects.toThrow('JSON');
  await rename('ANN');
  expect([await players.named('Ann'), await players.named('Anna')]).toEqual(['ann', undefined]);
  await rename('Anna');
  expect([await players.named('Ann'), await players.named('Anna')]).toEqual([undefined, 'ann']);
});

test.each(['a', 'b'])('deleting a player from process %s ends the session, and leaves nothing behind', async (from) => {
  const deleted = [];
  const pair = await startPair((players) => {
    players.add(Bag, { logout: (bag) => bag.gold++ });
    players.choose(() => 'mage');
    players.onDelete(async (id) => deleted.push(await id));
  });
  const { players } = pair[from];
  await players.create('mage', { owner: 'ann', name: 'Merlin' });
  const ann = await pair.a.join('ann');
  await players.delete('mage');
  expect([deleted, (await closed(ann)).message]).toEqual([['mage'], 'Your character has been deleted.']);
  await expect(players.delete('mage')).rejects.toMatchObject({ code: 'not_found' });
  await pair.a.stop();
  expect([await pair.store.list(PLAYERS_TABLE), await pair.store.list(PLAYER_META_TABLE)]).toEqual([[], []]);
  expect(pair.a.logs.filter(({ level }) => level >= 50)).toEqual([]);
});

test('a handler can delete its own player, and pass on what they had', async () => {
  const gate = await startGame((players) => {
    players.add(Bag);
    const bequeath = (old, heir) => (heir.get(Bag).gold += old.get(Bag).gold);
    players.on(Act, (_, { id }) => players.transact([Character.delete(id), Character.create('heir')], bequeath));
  });
  const ann = await gate.join('ann');
  gate.players.find('ann').get(Bag).gold = 9;
  ann.send(act(1));
  await closed(ann);
  await gate.join('ann');
  expect([gate.players.find('ann').get(Bag).gold, (await gate.stored('heir', 'bag')).gold]).toEqual([0, 9]);
});

test('a deletion whose listener failed is announced again after a restart', async () => {
  const store = new MemoryStore();
  const first = await startGame((players) => players.onDelete(() => Promise.reject(new Error('no'))), { store });
  for (const id of ['ann', 'bob']) await first.players.create(id).then(() => first.players.delete(id));
  await first.players.create('ann');
  await first.stop();
  // This one lacks the listener's plugin, and clears only its own deletion's note.
  const gateway = await startGame(undefined, { store, plugins: [] });
  await gateway.players.create('cy').then(() => gateway.players.delete('cy'));
  await gateway.stop();
  const heard = new Inbox();
  await startGame((players) => players.onDelete(heard.push), { store });
  expect(await heard.next()).toBe('bob');
  await expect.poll(() => store.list(PLAYER_META_TABLE)).toEqual([]);
});

test('what a stop could not store of a deleted player does not replace a new one of that id', async () => {
  const config = { store: undefined, data: scratch() };
  const first = await startGame(undefined, config);
  await first.players.transact([Character.create('ann')], (ann) => (ann.get(Bag).gold = 9));
  const unsaved = await first.use(Store).get(PLAYERS_TABLE, 'ann');
  await first.players.delete('ann');
  await first.players.create('ann');
  await first.stop();
  writeFileSync(join(config.data, 'unsaved-players.json'), JSON.stringify([unsaved]));
  expect(await (await startGame(undefined, config)).players.read('ann', (ann) => ann.get(Bag).gold)).toBe(0);
});
