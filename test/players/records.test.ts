import { defineRecord, defineService, Records } from 'realmgate';
import { expect, test } from 'vitest';
import { Inbox } from '../support/clients.ts';
import { startGate } from '../support/gate.ts';
import { startGame, startPair } from './support.ts';

const Guild = defineRecord({ name: 'guild', defaults: { bank: 0, members: new Set() } });
const Guilds = defineRecord({ name: 'guilds', defaults: {} });

test('records are read, changed and deleted', async () => {
  const gate = await startGame();
  const records = gate.use(Records);
  expect(await records.read(Guild, 'wolves')).toBeUndefined();
  await expect(records.update(Guild, 'wolves', () => {})).rejects.toThrow('There is no guild "wolves".');
  await gate.players.transact([Guild.create('wolves')], (guild) => guild.members.add(1n));
  expect(await records.update(Guild, 'wolves', (guild) => (guild.bank += 5))).toBe(5);
  (await records.read(Guild, 'wolves')).bank = 99;
  expect(await records.read(Guild, 'wolves')).toEqual({ bank: 5, members: new Set([1n]) });
  expect(await gate.players.transact([Guild.delete('wolves')], (guild) => guild.bank)).toBe(5);
  await expect(records.delete(Guild, 'wolves')).rejects.toMatchObject({ code: 'not_found' });
});

test('records are upgraded like features, and older code refuses newer data', async () => {
  const gate = await startGame();
  const records = gate.use(Records);
  const upgrades = [({ bank, ...rest }) => ({ ...rest, gold: BigInt(bank) })];
  const Newer = defineRecord({ name: 'guild', defaults: { gold: 0n, motto: 'none', members: new Set() }, upgrades });
  await gate.players.transact([Guild.create('wolves')], (guild) => (guild.bank = 5));
  expect(await records.read(Newer, 'wolves')).toEqual({ gold: 5n, motto: 'none', members: new Set() });
  expect(await records.update(Newer, 'wolves', (guild) => ++guild.gold)).toBe(6n);
  await expect(records.update(Guild, 'wolves', () => {})).rejects.toThrow('has version 2');
});

test('pages go through one type by id', async () => {
  const gate = await startGame();
  const ids = async (range) => (await gate.use(Records).page(Guild, range)).map(({ id }) => id);
  await gate.players.transact([...['b/2', 'c', 'a', 'b/1'].map(Guild.create), Guilds.create('a')], () => {});
  expect(await ids()).toEqual(['a', 'b/1', 'b/2', 'c']);
  expect([await ids({ limit: 2 }), await ids({ after: 'b/1' })]).toEqual([
    ['a', 'b/1'],
    ['b/2', 'c'],
  ]);
  expect(await ids({ prefix: 'b/', after: 'b/1' })).toEqual(['b/2']);
  await expect(ids({ limit: 1001 })).rejects.toThrow('up to 1000');
});

test('changes to one record from two processes all count', async () => {
  const { a, b } = await startPair();
  const deposit = (gate) => gate.players.transact([Guild.refOrCreate('wolves')], (guild) => ++guild.bank);
  const results = await Promise.all(Array.from({ length: 200 }, (_, n) => deposit(n % 2 ? a : b)));
  expect([new Set(results).size, (await a.use(Records).read(Guild, 'wolves')).bank]).toEqual([200, 200]);
});

test('listeners hear of the changes of any process, and not of a transaction that only reads', async () => {
  const heard = new Inbox();
  const { b } = await startPair((_, { use }) => use(Records).onChange(Guild, heard.push), { setUp: () => {} });
  const records = b.use(Records);
  await b.players.transact([Guild.create('a'), Guilds.create('other')], () => {});
  await b.players.transact([Guild.ref('a'), Guild.create('b')], () => {});
  await records.update(Guild, 'b', (guild) => guild.bank++);
  await records.delete(Guild, 'a');
  for (const id of 'abba') expect(await heard.next()).toBe(id);
});

test('a game keeps its own service called "records"', async () => {
  const Own = defineService('records');
  const gate = await startGate({
    plugins: [{ name: 'records', modules: [({ provide }) => ({ awake: () => provide(Own, { isOwn: true }) })] }],
  });
  expect([gate.use(Own).isOwn, await gate.use(Records).page(Guild)]).toEqual([true, []]);
});
