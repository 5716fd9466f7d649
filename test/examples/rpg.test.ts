import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { TestClient } from 'realmgate/testing';
import * as rpg from '../../examples/rpg/protocol.js';
import { isRunning, prepare } from '../workers/support.js';

const folder = join(import.meta.dirname, '../../examples/rpg');
const config = parse(readFileSync(join(folder, 'realmgate.yaml'), 'utf8'));

const codeOf = (call) =>
  call.then(
    () => 'ok',
    ({ code }) => code,
  );
const zoneOf = (client) => client.entities.mine(rpg.Hero).length > 0 && client.seat.channel.split('.')[0];
const arrival = (client, zone) => expect.poll(() => zoneOf(client)).toBe(zone);
const belongings = (client) => expect.poll(() => client.received(rpg.Belongings).at(-1));

/** Swings until the target has fallen. */
async function fell(client, type, name, call = rpg.Attack) {
  const find = () => client.entities.all(type).find((one) => one.name === name);
  await expect.poll(find).toBeDefined();
  const { id, hp } = find();
  for (let hits = 0; hits < hp / 10; hits++)
    await expect.poll(() => codeOf(client.call(call, { target: id }))).toBe('ok');
}

describe.each([
  ['one process', undefined],
  ['two workers', 2],
])('the RPG in %s', (_, workers) => {
  const server = prepare({
    ...config,
    workers,
    auth: { accounts: { hash_cost: 1 } },
    channels: config.channels.map((channel) => ({ ...channel, ip: '127.0.0.1', port: 0 })),
    config_path: join(folder, config.config_path),
    plugins: config.plugins.map((plugin) => join(folder, plugin)),
  });
  beforeAll(() => server.start(), 60_000);
  afterAll(server.end);
  afterEach(() => expect(server.output).not.toMatch(/Plugin \S+ failed/));

  /** Registers an account with one hero, and plays them. The town and the forest are in different workers. */
  async function play(name, channel = 'town', transport = 'tcp') {
    const client = new TestClient(server.url, { transport });
    onTestFinished(() => client.close());
    await client.register(name, 'correct horse');
    await client.join('town');
    await client.call(rpg.CreateHero, { name });
    await client.join({ channel, hero: name });
    await arrival(client, channel);
    return client;
  }

  async function gather(leader, leaderName, member, name) {
    await leader.call(rpg.Invite, { name });
    expect(await member.notice('party_invitation')).toMatchObject({ from: leaderName });
    await member.call(rpg.JoinParty, { name: leaderName });
  }

  test('an account has up to three heroes, whom nobody else can play or name alike', async () => {
    const [ann, bob] = [await play('Ann'), await play('Bob')];
    expect(await codeOf(bob.call(rpg.CreateHero, { name: 'ANN' }))).toBe('name_taken');
    await expect(bob.join({ channel: 'town', hero: 'Ann' })).rejects.toMatchObject({ reason: 'auth' });
    const rivals = await Promise.all(['Zed', 'Zed', 'ZED'].map((name) => codeOf(bob.call(rpg.CreateHero, { name }))));
    expect(rivals.sort()).toEqual(['name_taken', 'name_taken', 'ok']);
    const made = await Promise.all(['Ada', 'Abe', 'Amy'].map((name) => codeOf(ann.call(rpg.CreateHero, { name }))));
    expect(made.sort()).toEqual(['ok', 'ok', 'too_many']);
    expect((await ann.call(rpg.ListHeroes)).names).toHaveLength(3);
  });

  test("a hero hunts the table's monsters, and keeps the loot on the way home", async () => {
    const cy = await play('Cy', 'forest');
    await fell(cy, rpg.Monster, 'rat');
    const wolf = cy.entities.all(rpg.Monster).find(({ name }) => name === 'wolf');
    expect(await codeOf(cy.call(rpg.Attack, { target: wolf.id }))).toBe('out_of_reach');
    await cy.call(rpg.Travel, { to: 'town' });
    await arrival(cy, 'town');
    await belongings(cy).toEqual({ gold: 105, items: ['sword', 'tail'] });
  });

  test('a trade happens once, on the terms that were offered', async () => {
    const [di, ed] = [await play('Di'), await play('Ed', 'forest', 'socket.io')];
    await di.call(rpg.Offer, { name: 'ed', item: 'sword', price: 30 });
    const deal = await ed.next(rpg.Offered);
    const answers = await Promise.all([{ ...deal, price: 1 }, deal, deal].map((one) => codeOf(ed.call(rpg.Buy, one))));
    expect(answers).toEqual(['no_offer', 'ok', 'no_offer']);
    await belongings(di).toEqual({ gold: 130, items: [] });
    await belongings(ed).toEqual({ gold: 70, items: ['sword', 'sword'] });
  });

  test("members pay into a guild's bank, and its master takes out", async () => {
    const [fay, gus] = [await play('Fay'), await play('Gus', 'forest')];
    expect(await codeOf(fay.call(rpg.Bank, { amount: 1 }))).toBe('rule');
    for (const client of [fay, gus]) await client.call(rpg.JoinGuild, { name: 'Wolves' });
    await Promise.all([fay, gus].map((client) => client.call(rpg.Bank, { amount: 60 })));
    expect(await codeOf(gus.call(rpg.Bank, { amount: 60 }))).toBe('gold');
    expect(await codeOf(gus.call(rpg.Bank, { amount: -1 }))).toBe('not_master');
    expect(await codeOf(fay.call(rpg.Bank, { amount: -121 }))).toBe('gold');
    expect(await fay.call(rpg.Bank, { amount: -100 })).toEqual({ bank: 20 });
    await belongings(fay).toMatchObject({ gold: 140 });
  });

  test('a friend is seen to come and go, hears whispers, and gets mail while away', async () => {
    const [hal, ivy] = [await play('Hal'), await play('Ivy', 'forest', 'websocket')];
    await hal.call(rpg.Befriend, { name: 'ivy' });
    expect(await hal.next(rpg.Friend)).toEqual({ name: 'Ivy', online: true });
    await hal.call(rpg.Whisper, { name: 'Ivy', text: 'psst' });
    expect(await ivy.next(rpg.Whispered)).toEqual({ name: 'Hal', text: 'psst' });
    await ivy.leave();
    expect(await hal.next(rpg.Friend)).toEqual({ name: 'Ivy', online: false });
    expect(await codeOf(hal.call(rpg.Whisper, { name: 'Ivy', text: 'psst' }))).toBe('offline');

    await hal.call(rpg.SendMail, { name: 'Ivy', text: 'For you', gold: 25 });
    expect((await ivy.notice('red_points')).points).toEqual({ mail: 0 });
    await ivy.join({ channel: 'forest', hero: 'Ivy' });
    expect((await ivy.notice('red_points')).points).toEqual({ mail: 1 });
    expect(await ivy.call(rpg.TakeMail)).toEqual({ letters: [{ name: 'Hal', text: 'For you', gold: 25 }] });
    await belongings(ivy).toMatchObject({ gold: 125 });
    expect(await hal.next(rpg.Friend)).toEqual({ name: 'Ivy', online: true });
  });

  test('a party enters a dungeon of its own', async () => {
    const [jo, kit] = [await play('Jo', 'forest'), await play('Kit', 'town', 'socket.io')];
    await gather(jo, 'Jo', kit, 'Kit');
    await jo.call(rpg.EnterDungeon);
    for (const client of [jo, kit]) await arrival(client, 'dungeon');
    expect(kit.seat.channel).toBe(jo.seat.channel);
    await fell(kit, rpg.Monster, 'skeleton');
    await expect.poll(() => jo.entities.all(rpg.Monster).map(({ name }) => name)).toEqual(['lich']);
  });

  test('a party meets two single players in a rated duel, and tops the leaderboard', async () => {
    const [lu, max] = [await play('Lu'), await play('Max', 'forest')];
    const [ned, oz] = [await play('Ned', 'forest', 'websocket'), await play('Oz')];
    await gather(lu, 'Lu', max, 'Max');
    for (const call of [rpg.QueueForDuel, rpg.LeaveQueue, rpg.QueueForDuel])
      for (const client of [lu, ned]) await client.call(call);
    // This one waits in the lobby.
    await oz.leave();
    await oz.join({ match: 'duel', hero: 'Oz' });
    for (const client of [lu, max, ned, oz]) await arrival(client, 'arena');

    await fell(lu, rpg.Hero, 'Ned', rpg.Strike);
    const [mate] = max.entities.mine(rpg.Hero);
    expect(await codeOf(lu.call(rpg.Strike, { target: mate.id }))).toBe('no_rival');
    await oz.leave();
    expect(await max.next(rpg.DuelEnded)).toEqual({ hasWon: true, rating: 1516 });
    expect(await ned.next(rpg.DuelEnded)).toEqual({ hasWon: false, rating: 1484 });
    for (const client of [lu, max, ned]) await arrival(client, 'town');
    const { top } = await ned.call(rpg.Leaderboard);
    expect(top.map(({ id, score }) => `${id} ${score}`).sort()).toEqual(['Lu 1516', 'Max 1516', 'Ned 1484', 'Oz 1484']);
  });

  test('a refresh neither loses a duel nor heals, and a login elsewhere gives it up', async () => {
    const [sam, tia, uma, vic] = [await play('Sam'), await play('Tia'), await play('Uma'), await play('Vic')];
    await gather(sam, 'Sam', tia, 'Tia');
    for (const client of [sam, uma, vic]) await client.call(rpg.QueueForDuel);
    for (const client of [sam, tia, uma, vic]) await arrival(client, 'arena');
    async function comeBack({ token }, request) {
      const client = Object.assign(new TestClient(server.url, { transport: 'tcp' }), { token });
      onTestFinished(() => client.close());
      await client.join(request);
      return client;
    }

    const target = uma.entities.mine(rpg.Hero)[0].id;
    await expect.poll(() => codeOf(sam.call(rpg.Strike, { target }))).toBe('ok');
    const back = await comeBack(uma, { rejoin: true, hero: 'Uma' });
    await expect.poll(() => back.entities.mine(rpg.Hero)[0]?.hp).toBe(20);
    await vic.leave();
    await fell(back, rpg.Hero, 'Sam', rpg.Strike);
    await comeBack(tia, { channel: 'town', hero: 'Tia' });
    expect(await back.next(rpg.DuelEnded, { seconds: 10 })).toEqual({ hasWon: true, rating: 1516 });
  });

  test.runIf(workers)('a party outlasts a restart, and the death of every worker', { timeout: 90_000 }, async () => {
    const [pia, rex] = [await play('Pia', 'forest'), await play('Rex')];
    await gather(pia, 'Pia', rex, 'Rex');
    const { party } = await rex.notice('party');
    const old = await server.pids();
    await server.http('POST', '/admin/restart', {});
    await expect.poll(() => old.some(isRunning), { timeout: 60_000 }).toBe(false);
    await pia.call(rpg.Whisper, { name: 'Rex', text: 'Still there?' });
    expect(await rex.next(rpg.Whispered)).toMatchObject({ name: 'Pia' });

    for (const pid of await server.pids()) process.kill(pid, 'SIGKILL');
    const again = new TestClient(server.url, { transport: 'tcp' });
    onTestFinished(() => again.close());
    again.token = rex.token;
    // Its request reaches the parent before that has noticed the deaths. The town's worker may be the last one back.
    const join = () => again.join({ channel: 'town', hero: 'Rex' }).catch(({ reason }) => reason);
    await expect.poll(join, { interval: 250, timeout: 40_000 }).toMatchObject({ channel: 'town' });
    expect((await again.notice('party', { seconds: 20 })).party).toEqual(party);
  });
});
