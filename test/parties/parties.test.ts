import { readFileSync, writeFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Parties, Presence, Rooms, Store } from 'realmgate';
import { Client } from 'realmgate/client';
import { defineCall, definePacket, t } from 'realmgate/packets';
import { FailingStore, startGame } from 'realmgate/testing';
import { MemoryStore, PARTIES_TABLE } from '../../src/store/index.js';
import { Inbox } from '../support/clients.js';
import { plugin } from '../support/gate.js';
import { scratch } from '../support/scratch.js';
import { arrival, LAYOUTS, Said, startWorld } from './support.js';

const usesParties = plugin(({ use }) => void use(Parties));
const codeOf = (promise) => promise.then(String, ({ code }) => code);
const nextParty = async (client) => (await client.notice('party')).party;

/** Ann and Cy are in the channel `one`, and Bob and Di in `two`. */
async function startWithPlayers(isCluster, config) {
  const world = await startWorld(isCluster, { plugins: [usesParties], ...config });
  const clients = {};
  for (const [index, name] of ['ann', 'bob', 'cy', 'di'].entries())
    clients[name] = await world.join(name, index % 2 ? 'two' : 'one');
  for (const gate of [world.a, world.b, world.c]) await expect.poll(() => gate.use(Presence).where('di')).toBeDefined();
  const parties = world.c.use(Parties);
  async function gather(leader, ...members) {
    for (const member of members) {
      await parties.invite(leader, member);
      await parties.join(member, leader);
    }
  }
  return { ...world, ...clients, parties, gather };
}

describe.each(LAYOUTS)('in %s', (_, isCluster) => {
  test('a party begins, changes its leader and ends, and everyone concerned hears', async () => {
    const { b, ann, bob, cy, parties, gather } = await startWithPlayers(isCluster);
    const changes = new Inbox();
    b.use(Parties).onChange((party, before) => changes.push([party?.members, before?.members]));

    await parties.invite('ann', 'bob');
    for (const client of [ann, bob])
      expect(await client.notice('party_invitation')).toMatchObject({ from: 'ann', to: 'bob', seconds: 60 });
    await b.use(Parties).join('bob', 'ann');
    expect(await bob.notice('party_invitation')).toMatchObject({ seconds: 0 });
    expect(await nextParty(bob)).toEqual(await parties.of('ann'));
    expect(await changes.next()).toEqual([['ann', 'bob'], undefined]);

    await gather('ann', 'cy', 'di');
    await parties.send('bob', Said, { text: 'hi' });
    for (const client of [ann, bob, cy]) expect(await client.next(Said)).toEqual({ text: 'hi' });
    await parties.promote('ann', 'di');
    await parties.remove('di', 'ann');
    expect(await parties.of('ann')).toBeUndefined();
    await parties.leave('di');
    expect(await parties.of('cy')).toMatchObject({ leader: 'bob', members: ['bob', 'cy'] });
    await parties.leave('bob');
    const leaders = [];
    for (let party; (party = await nextParty(cy));) leaders.push(party.leader);
    expect(leaders).toEqual(['ann', 'ann', 'di', 'di', 'bob']);
    await expect.poll(() => b.use(Store).list(PARTIES_TABLE)).toEqual([]);
  });

  test('a party enters a room together or not at all, and lasts through it', async () => {
    const rooms = [{ kind: 'cave', host: 'Aurora', max_connections: 3 }];
    const { a, b, ann, bob, cy, parties, gather } = await startWithPlayers(isCluster, { rooms });
    await gather('ann', 'bob', 'cy', 'di');
    expect(await codeOf(parties.enterRoom('bob', 'cave'))).toBe('not_leader');
    expect(await codeOf(parties.enterRoom('ann', 'cave'))).toBe('full');
    expect([a, b].flatMap((gate) => gate.use(Rooms).all())).toEqual([]);
    await parties.leave('di');
    const id = await parties.enterRoom('ann', 'cave');
    for (const client of [ann, bob, cy]) await arrival(client, id);
    expect((await parties.of('cy')).members).toEqual(['ann', 'bob', 'cy']);
  });

  test('an offline member stays for a while, or for as long as they are kept', async () => {
    const limits = { party_away_seconds: 0.5 };
    const { b, ann, bob, cy, join, parties, gather } = await startWithPlayers(isCluster, { limits });
    await gather('ann', 'bob', 'cy', 'di');
    const release = b.use(Parties).keep('bob');
    await bob.close();
    await cy.close();
    expect((await nextParty(await join('cy', 'two'))).members).toContain('cy');
    await ann.close();
    await expect.poll(() => parties.of('di')).toMatchObject({ leader: 'cy', members: ['bob', 'cy', 'di'] });
    expect(await parties.transfer('cy', 'one').catch(({ cause }) => cause.player)).toBe('bob');
    release();
    await expect.poll(() => parties.of('bob'), { timeout: 8000 }).toBeUndefined();
  });
});

test('what a player may not do is declined with its reason', async () => {
  const { parties, gather } = await startWithPlayers(false, { limits: { party_size: 3 } });
  expect(await codeOf(parties.invite('ann', 'ann'))).toBe('invalid');
  expect(await codeOf(parties.invite('ann', 'nobody'))).toBe('offline');
  expect(await codeOf(parties.join('bob', 'ann'))).toBe('not_invited');
  await parties.invite('bob', 'di');
  await parties.invite('cy', 'bob');
  await gather('ann', 'bob');
  expect(await codeOf(parties.join('di', 'bob'))).toBe('not_invited');
  expect(await codeOf(parties.join('bob', 'cy'))).toBe('in_party');
  expect(await codeOf(parties.invite('cy', 'bob'))).toBe('in_party');
  for (const action of ['invite', 'remove', 'promote'])
    expect(await codeOf(parties[action]('bob', 'ann'))).toBe('not_leader');
  for (const action of ['remove', 'promote']) expect(await codeOf(parties[action]('ann', 'cy'))).toBe('not_member');

  for (const end of [() => parties.decline('cy', 'ann'), () => parties.remove('ann', 'cy')]) {
    await parties.invite('ann', 'cy');
    await end();
    expect(await codeOf(parties.join('cy', 'ann'))).toBe('not_invited');
  }
  for (const name of ['cy', 'di']) await parties.invite('ann', name);
  const joins = await Promise.all(['cy', 'di'].map((name) => codeOf(parties.join(name, 'ann'))));
  expect(joins).toEqual(['undefined', 'party_full']);
});

test('invitations expire, and a player may send only so many', async () => {
  const limits = { invitation_seconds: 0.2, invitations_per_minute: 2 };
  const { bob, parties } = await startWithPlayers(false, { limits });
  for (const name of ['bob', 'bob', 'cy']) await parties.invite('ann', name);
  expect(await codeOf(parties.invite('ann', 'di'))).toBe('limit');
  await parties.invite('cy', 'di');
  for (const seconds of [0.2, 0]) expect(await bob.notice('party_invitation')).toMatchObject({ seconds });
  expect(await codeOf(parties.join('bob', 'ann'))).toBe('not_invited');
});

test('another process takes the parties over, and removes the members who went with the first', async () => {
  const { a, di, gather } = await startWithPlayers(true, { limits: { party_away_seconds: 0.2 } });
  await gather('ann', 'bob', 'di');
  expect(await a.use(Store).get('realmgate_leases', 'realmgate.parties')).toMatchObject({ holder: a.id });
  await a.stop();
  let party;
  while ((party = await nextParty(di)).leader === 'ann');
  expect(party).toMatchObject({ leader: 'bob', members: ['bob', 'di'] });
});

test('open invitations outlast the process that held the parties, unless their sender went with it', async () => {
  const { a, b, cy, di, parties } = await startWithPlayers(true);
  await parties.invite('bob', 'di');
  await parties.invite('ann', 'di');
  await parties.invite('di', 'cy');
  await cy.notice('party_invitation');
  await parties.decline('cy', 'di');
  expect(await a.use(Store).get('realmgate_leases', 'realmgate.parties')).toMatchObject({ holder: a.id });
  await a.stop();
  expect([await codeOf(parties.join('di', 'ann')), await codeOf(parties.join('cy', 'di'))]).toEqual([
    'not_invited',
    'not_invited',
  ]);
  await parties.join('di', 'bob');
  expect(await nextParty(di)).toMatchObject({ members: ['bob', 'di'] });
  await expect.poll(() => b.use(Store).list(PARTIES_TABLE)).toMatchObject([{ members: ['bob', 'di'] }]);
});

test('parties work while the store is down, and it catches up', async () => {
  const store = new FailingStore(new MemoryStore());
  const { parties, gather } = await startWithPlayers(false, { store });
  await parties.of('ann');
  store.fail();
  await gather('ann', 'bob');
  expect((await parties.of('bob')).leader).toBe('ann');
  store.recover();
  await expect.poll(() => store.list(PARTIES_TABLE)).toMatchObject([{ members: ['ann', 'bob'] }]);
});

test("the guide's plugin and client work", async () => {
  const page = readFileSync(new URL('../../docs/guides/parties.md', import.meta.url), 'utf8');
  const example = (language) => new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, 's').exec(page)[1];
  const file = joinPath(scratch(), 'social.ts');
  writeFileSync(file, example('ts'));
  const game = await startGame({ plugins: [file], auth: { guests: true } });
  onTestFinished(game.stop);
  const who = { player: t.string };
  const call = (name, subject, request = who) => defineCall({ name, tag: 4, subject, request });
  const Heard = definePacket({ name: 'Heard', tag: 4, subject: 1, fields: { ...who, text: t.string } });
  const Friend = definePacket({ name: 'Friend', tag: 4, subject: 2, fields: { ...who, online: t.bool } });
  const [annId, bobId] = [await new Client(game.gate.url).createGuest(), await new Client(game.gate.url).createGuest()];
  const ann = await game.join({ token: annId.token });
  await ann.call(call('Befriend', 2), { player: bobId.id });
  expect(await ann.next(Friend)).toEqual({ player: bobId.id, online: false });
  const bob = await game.join({ token: bobId.token });
  expect(await ann.next(Friend)).toEqual({ player: bobId.id, online: true });
  await ann.call(call('Whisper', 1, { ...who, text: t.string }), { player: bobId.id, text: 'psst' });
  expect(await bob.next(Heard)).toEqual({ player: annId.id, text: 'psst' });

  const lines = new Inbox();
  const names = {
    client: bob,
    myId: bobId.id,
    Accept: call('Accept', 4),
    console: { log: (line) => lines.push(line) },
  };
  new Function(...Object.keys(names), example('js'))(...Object.values(names));
  await ann.call(call('Invite', 3), { player: bobId.id });
  expect(await lines.next()).toEqual([annId.id, bobId.id]);
  await ann.call(call('Descend', 5, {}));
  await expect.poll(() => bob.seat?.channel).toMatch(/^dungeon\./);
});
