import { expect, test } from 'vitest';
import { joinIo, redeem } from '../support/clients.ts';
import { channel } from '../support/gate.ts';
import { act, Act, Bag, Done, Hero, nextDone, startGame, startPair, tokenOf } from './support.ts';

const ruled = (rule, config) => startGame(undefined, { channels: [channel('one', { rule })], ...config });

test.each([
  ["claims.role == 'admin' or claims.beta", { beta: true }, 1],
  ["claims.role == 'admin' or claims.beta", { role: 'admin' }, 1],
  ["claims.role == 'admin' or claims.beta", { role: null, beta: false }, 0],
  ["claims.role != 'muted' and claims.strikes == 0", {}, 1],
  ['claims.guild == claims.wanted or claims.beta', { wanted: 'owls', beta: 1 }, 1],
  ['claims.guild == claims.wanted', { wanted: 'owls' }, 0],
  ["[claims.realm.roles, value == 'tester']", { realm: { roles: ['user', 'tester'] } }, 1],
  ["[claims.realm.roles, value == 'tester']", {}, 0],
  ['claims.constructor or claims.sub.length', {}, 0],
  ['claims.beta', { beta: 'no' }, 0],
  ["identity.id in ('ann', 'bob') and not identity.guest and hero.level == 1", {}, 1],
])('the rule %s gives the claims %j the status %i', async (rule, claims, status) => {
  const answer = await (await ruled(rule)).apply('ann', claims);
  expect(answer).toMatchObject(status ? { status } : { reason: 'rule' });
});

test('a refusal shows a threshold, and never a list of accounts', async () => {
  const gate = await ruled("identity.id in ('boss') or claims.pin > 1234");
  expect((await gate.apply('ann')).message).toBe('You do not meet the requirements.');
  await gate.admin.updateChannel({ id: 'one', rule: "hero.level >= 10 or hero.name == 'boss'" });
  expect((await gate.apply('ann')).message).toBe('hero.level must be at least 10 (it is 1)');
});

test('in maintenance testers get in, and the rest are told why not, even with a ticket in hand', async () => {
  const gate = await startGame();
  const early = await gate.apply('bob');
  await gate.rest('PATCH', '/admin/hosts/Aurora', { rule: 'claims.tester', message: 'Back at 14:00.' });
  expect(await gate.apply('bob')).toEqual({ status: 0, reason: 'rule', message: 'Back at 14:00.' });
  expect((await redeem(early)).answer).toBe('NO rule');
  await gate.join('ann', {}, { tester: true });
  await gate.rest('PATCH', '/admin/hosts/Aurora', { rule: null });
  expect((await gate.apply('bob')).status).toBe(1);
});

test('a rule keeps out a client with no token', async () => {
  expect((await (await ruled('claims.beta', { auth: undefined })).ticket()).reason).toBe('rule');
});

test('a rule in the configuration or on a handler that does not compile stops the start', async () => {
  await expect(ruled('hero.levle > 1')).rejects.toThrow(/channel "one".*Did you mean "hero.level"/);
  await expect(startGame((players) => players.on(Act, { when: 'level >' }, () => {}))).rejects.toThrow(
    'plugin "game-logic"',
  );
});

test("a new rule is vetted by the channel's owner, and a bad one leaves the old", async () => {
  const { a, b } = await startPair(() => {}, { setUp: (players) => players.addValue('rank', () => 3) });
  expect((await a.rest('PATCH', '/admin/channels/two', { rule: 'rank > 5' })).status).toBe(200);
  const bad = await a.rest('PATCH', '/admin/channels/two', { rule: 'rnak > 1' });
  expect([bad.status, bad.body.message]).toEqual([400, expect.stringContaining('Did you mean "rank"?')]);
  expect((await b.rest('PATCH', '/admin/hosts/Aurora', { rule: 'rank > 1' })).status).toBe(400);
  expect((await b.apply('ann')).message).toContain('rank must be more than 5');
});

test('a rule sees unsaved data in another process, and a refusal leaves that session alone', async () => {
  const { a, b } = await startPair();
  await b.admin.updateChannel({ id: 'two', rule: '[bag.items, quality > 10] >= 2' });
  const ann = await a.join('ann');
  const { items } = a.players.find('ann').get(Bag);
  items.push({ quality: 11 }, { quality: 3 }, {});
  expect((await b.apply('ann')).reason).toBe('rule');
  expect(ann.notices.all).toEqual([]);
  items.push({ quality: 12n });
  expect((await joinIo(b, { channel: 'two', token: await tokenOf('ann') })).answer.status).toBe(1);
});

test("a handler's rule uses plugins' names and messages", async () => {
  const told = [];
  const gate = await startGame((players) => {
    const when = "hero.level >= 10 and {isopen, 'shop'} and [gems] >= 1";
    const otherwise = (why, player, { n }) => (told.push(why), player.send(Done, { n: n + 100 }));
    players.on(Act, { when, otherwise }, ({ n }, player) => player.send(Done, { n }));
    players.add(Hero);
    players.addFunction('isopen', (player, name) => player.get(Hero).name === name);
    players.addSet('gems', { rows: () => [1] });
    players.addMessages({ 'hero.level': { '>=': 'Reach level {0}' }, isopen: { true: 'Unlock the {0}' } });
  });
  const ann = await gate.join('ann');
  const answers = [];
  for (const change of [{}, { level: 10 }, { name: 'shop' }]) {
    Object.assign(gate.players.find('ann').get(Hero), change);
    ann.send(act(1));
    answers.push(await nextDone(ann));
  }
  expect([answers, told]).toEqual([
    [101, 101, 1],
    ['Reach level 10', 'Unlock the shop'],
  ]);
});
