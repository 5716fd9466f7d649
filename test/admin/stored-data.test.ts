import { readFileSync } from 'node:fs';
import { defineFeature, defineRanking, defineRecord, Entities, Game, Players, Rankings, Records } from 'realmgate';
import { defineEntity, t } from 'realmgate/packets';
import { expect, test } from 'vitest';
import { service } from '../cluster/service.js';
import { joinTcp } from '../support/clients.js';
import { channel, plugin, startGate } from '../support/gate.js';

const Bag = defineFeature({
  name: 'bag',
  defaults: { gold: 5, items: [{ id: 'bread', count: 1 }], seen: new Set([1]), pet: null },
});
const game = (feature = Bag) =>
  plugin(({ use }) => {
    use(Players).verify(({ request }) => ({ id: request.token }));
    use(Players).choose(({ identity }) => `${identity.id}-hero`);
    use(Players).add(feature);
  });
const command = async (gate, line) => (await gate.admin.runCommand({ line })).output;

test('players are found by account, owner, name and id, and each comes once however they are paged', async () => {
  const gate = await startGate({ auth: { accounts: { hash_cost: 1 } } });
  const { id: account } = await gate.admin.createAccount({ name: 'Mira' });
  const players = gate.use(Players);
  await players.create('z1', { owner: account, name: 'Miranda' });
  await players.create('z2', { owner: 'mira' });
  await players.create('mira/1', { name: 'MIRABEL' });
  const others = Array.from({ length: 23 }, (_, at) => `mira-${at + 10}`);
  for (const id of [...others, 'tobin']) await players.create(id);
  async function idsOf(search, limit) {
    const all = [];
    for (let page; (page = await gate.admin.listPlayers({ search, limit, after: all.at(-1)?.cursor })).length;)
      all.push(...page);
    return all.map(({ id }) => id);
  }
  for (const limit of [1, 10, 50]) expect(await idsOf('mira', limit)).toEqual(['z1', 'z2', 'mira/1', ...others]);
  expect(await idsOf('', 7)).toHaveLength(27);
  expect(await idsOf(account, 7)).toEqual(['z1']);
  expect(await command(gate, 'find-players miran')).toContain('Miranda');

  expect((await gate.admin.ban({ id: 'Miranda' })).warning).toContain('It is the name of "z1"');
  expect(await gate.admin.ban({ id: account })).not.toHaveProperty('warning');
  expect(await gate.admin.getPlayer({ id: 'z1' })).toMatchObject({ owner: account, ban: { id: account } });
  expect(await gate.admin.exportPlayer({ id: 'z1' })).toMatchObject({ account: { name: 'Mira' } });
});

test('a process without the game edits, exports and deletes a player who is online elsewhere', async () => {
  const { owner, gateway } = await service().ownerAndGateways({ owner: { plugins: [game()] } });
  const client = await joinTcp(owner, { token: 'ann' });
  const id = 'ann-hero';
  expect(await gateway.admin.listSessions({ search: 'HERO' })).toMatchObject([{ identity: 'ann', player: id }]);
  const bag = owner.use(Players).find(id).get(Bag);
  const { items } = bag;
  const edit = (set, more) => gateway.admin.editPlayer({ id, feature: 'bag', set, ...more });

  await edit({ gold: 70, seen: { $: 'set', value: [1, 2] }, pet: 'cat' }, { expect: { gold: 5 } });
  expect(bag).toMatchObject({ gold: 70, seen: new Set([1, 2]), pet: 'cat' });
  expect(bag.items).toBe(items);
  for (const [set, reason] of [
    [{ gold: '9' }, 'bag.gold holds a number, and not text'],
    [{ gold: 9, glod: 1 }, 'Did you mean "gold"?'],
    [{ seen: [1] }, 'bag.seen holds a Set, and not a list'],
    [{ items: [{ id: 'axe', cuont: 1 }] }, 'bag.items[0] lacks "count"'],
    [{ seen: { $: 'bigint', value: 'x' } }, 'BigInt'],
  ])
    await expect(edit(set)).rejects.toMatchObject({ code: 'invalid', message: expect.stringContaining(reason) });
  await expect(edit({ gold: 9 }, { expect: { gold: 5 } })).rejects.toMatchObject({ code: 'conflict' });
  await expect(edit({}, { feature: 'bags' })).rejects.toMatchObject({ code: 'not_found' });
  expect(bag.gold).toBe(70);
  await command(gateway, `edit-player ${id} bag '{ "title": "The Bold" }' force=true`);
  expect(bag.title).toBe('The Bold');

  await owner.use(Rankings).set(defineRanking({ name: 'arena' }), id, 3);
  expect(await gateway.admin.exportPlayer({ id })).toMatchObject({
    player: { id, owner: 'ann', features: { bag: { data: { gold: 70 } } } },
    account: null,
    scores: [{ ranking: 'arena', season: null, score: 3 }],
  });
  expect(await gateway.admin.listAudit({ search: 'export' })).toHaveLength(1);
  await gateway.admin.deletePlayer({ id });
  await client.closed;
  expect([await gateway.admin.listPlayers(), await gateway.admin.listRankings()]).toEqual([[], []]);
});

test("an offline player's old data is upgraded before it is edited", async () => {
  const { start } = service();
  const old = await start({ plugins: [game()] });
  await old.use(Players).create('ann');
  await old.admin.editPlayer({ id: 'ann', feature: 'bag', set: { gold: 7 } });
  const next = { ...Bag, upgrades: [(data) => void (data.gold *= 100)] };
  const gate = await start({ plugins: [game(next)] });
  const target = { id: 'ann', feature: 'bag' };
  expect((await gate.admin.getFeature(target)).data.gold).toBe(700);
  await gate.admin.editPlayer({ ...target, set: { gold: 701 }, expect: { gold: 700 } });
  expect((await gate.admin.getPlayer({ id: 'ann' })).features.bag).toMatchObject({ version: 2, data: { gold: 701 } });
});

test('records are paged, edited at their version and deleted, and the game hears of it', async () => {
  const Guild = defineRecord({ name: 'guild', defaults: { bank: 1 }, upgrades: [(data) => void (data.bank = -1)] });
  const Guilds = defineRecord({ name: 'guilds', defaults: {} });
  const { owner, gateway } = await service().ownerAndGateways();
  const ids = Array.from({ length: 25 }, (_, at) => `g/${at + 10}`);
  await owner.use(Players).transact([...ids.map(Guild.create), Guilds.create('all')], () => {});
  const heard = [];
  owner.use(Records).onChange(Guild, (id) => heard.push(id));
  expect(await gateway.admin.listRecordTypes()).toEqual([{ type: 'guild' }, { type: 'guilds' }]);
  const idsOf = async (query) => (await gateway.admin.listRecords({ type: 'guild', ...query })).map(({ id }) => id);
  expect([await idsOf({ limit: 12 }), await idsOf({ after: ids[11] })]).toEqual([ids.slice(0, 12), ids.slice(12)]);
  expect(await idsOf({ search: 'g/3' })).toEqual(ids.slice(20));

  const path = `/admin/stored/records/guild/${encodeURIComponent(ids[0])}`;
  expect((await gateway.rest('PATCH', path, { set: { bank: 'rich' } })).status).toBe(400);
  expect((await gateway.rest('PATCH', path, { set: { bank: 9 } })).body).toMatchObject({ version: 2 });
  expect(await owner.use(Records).read(Guild, ids[0])).toEqual({ bank: 9 });
  await gateway.rest('DELETE', path);
  expect(await owner.use(Records).read(Guild, ids[0])).toBeUndefined();
  await expect.poll(() => heard).toEqual([ids[0], ids[0]]);
});

test('a ranking is read in its own order by a service that has not yet named it', async () => {
  const Laps = defineRanking({ name: 'laps', order: 'lowest', seasons: 'monthly', players: false });
  const { start } = service();
  const first = await start();
  for (const [id, score] of Object.entries({ a: 30, b: 10, c: 20 })) await first.use(Rankings).set(Laps, id, score);
  await first.use(Rankings).set(defineRanking({ name: 'laps-2' }), 'a', 1);
  await first.stop();
  const gate = await start();
  expect(await gate.admin.listRankings({ after: 'laps-2' })).toEqual([Laps]);
  const idsOf = async (query) => (await gate.admin.listScores({ name: 'laps', ...query })).map(({ id }) => id);
  expect([await idsOf({ offset: 1 }), await idsOf({ around: 'b', limit: 3 })]).toEqual([
    ['c', 'a'],
    ['b', 'c'],
  ]);
  expect(await gate.admin.setScore({ name: 'laps', id: 'a', score: 5 })).toMatchObject({ rank: 1 });
  await gate.admin.removeScore({ name: 'laps', id: 'b' });
  expect([await idsOf(), await idsOf({ season: 'last' })]).toEqual([['a', 'c'], []]);
  await expect(gate.admin.listScores({ name: 'lap' })).rejects.toMatchObject({ code: 'not_found' });
});

test("another process's entities are given as places and as fields", async () => {
  const Hero = defineEntity({
    name: 'Hero',
    type: 1,
    fields: { x: t.f32, y: t.f32, buffs: t.map(t.string, t.u8) },
    private: { gold: t.i64 },
  });
  const Score = defineEntity({ name: 'Score', type: 2, fields: { red: t.u8 }, global: true });
  const { owner, gateway } = await service().ownerAndGateways();
  expect(await gateway.admin.mapEntities({ id: 'one' })).toEqual([]);
  await joinTcp(owner);
  const channel = owner.use(Game).channels.get('one');
  const entities = owner.use(Entities).of(channel);
  entities.spawn(Score, { red: 2 });
  const values = { x: 1, y: 2, buffs: new Map([['haste', 3]]), gold: 5n };
  entities.spawn(Hero, values, { owner: channel.sessions.get(1) }).x = 7;
  expect(await gateway.admin.mapEntities({ id: 'one' })).toEqual([
    { type: 'Hero', count: 1, axes: ['x', 'y'], points: [[2, 7, 2]] },
    { type: 'Score', count: 1, axes: [], points: [] },
  ]);
  expect(await gateway.admin.listEntities({ id: 'one', after: 1 })).toEqual([
    { id: 2, type: 'Hero', owner: 1, fields: { x: 7, y: 2, buffs: { haste: 3 }, gold: '5' } },
  ]);
  await expect(gateway.admin.listEntities({ id: 'two' })).rejects.toMatchObject({ code: 'not_found' });
});

test("the commands of the dashboard's guide work", async () => {
  const page = readFileSync(new URL('../../docs/guides/dashboard.md', import.meta.url), 'utf8');
  const lines = Array.from(page.matchAll(/^```\n(.*?)\n```$/gms), ([, code]) => code.split('\n')).flat();
  const gate = await startGate({ plugins: [game()], channels: [channel('aurora-1')] });
  const Guild = defineRecord({ name: 'guild', defaults: { bank: 0 } });
  await gate.use(Players).create('mira', { name: 'Mira' });
  await gate.use(Players).transact([Guild.create('wolves')], () => {});
  await gate.use(Rankings).set(defineRanking({ name: 'arena' }), 'ann', 1);
  const outputs = new Map();
  for (const line of lines) outputs.set(line, await command(gate, line));
  expect(outputs.get('export-player mira')).toMatch(/"gold":600.*"title":"The Bold"/);
  expect(outputs.get('set-score arena tobin 1500')).toContain('rank: 1');
});
