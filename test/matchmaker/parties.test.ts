import { expect, test, vi } from 'vitest';
import { Game, Matchmaker, Parties, Players, RealmgateError } from 'realmgate';
import { MemoryStore } from '../../src/store/index.js';
import { QUICK, service } from '../cluster/service.js';
import { joinTcp } from '../support/clients.js';
import { channel } from '../support/gate.js';
import { csharpClient, hasMono } from '../support/mono.js';
import { virtualTime } from '../support/virtual-time.js';
import { ask, client, duels, guest, idsOf, startDuels, untilWaiting } from './support.js';

const DUEL = { match: 'duel' };

async function online(gate, target = 'one', options = {}) {
  const { id, token } = await guest(gate);
  const player = Object.assign(client(gate, options, token), { id });
  await player.join(target);
  return player;
}

async function party(gate, leader, ...members) {
  for (const { id } of members) {
    await gate.use(Parties).invite(leader.id, id);
    await gate.use(Parties).join(id, leader.id);
  }
}

async function untilInOneRoom(players) {
  const rooms = () => [...new Set(players.map(({ seat }) => seat?.channel))];
  await expect.poll(rooms, { timeout: 10_000 }).toEqual([expect.stringMatching(/^arena\./)]);
  return rooms()[0];
}

test('a party across two processes, a player in a zone and one in the lobby make one match', async () => {
  const { start } = service();
  const started = [];
  const mode = { teams: [2, 2], traits: { map: ({ request }) => request.map }, rule: 'a.map == b.map' };
  const config = duels(mode, undefined, started);
  const one = await start({ ...config, channels: [channel('one')] });
  const two = await start({ ...config, channels: [channel('two')] });
  const [ann, bob, cy] = [await online(one), await online(two, 'two', { transport: 'tcp' }), await online(two, 'two')];
  await party(one, ann, bob);
  await expect(two.use(Matchmaker).enqueue('duel', bob.id)).rejects.toMatchObject({ name: 'Declined', code: 'rule' });
  await one.use(Matchmaker).enqueue('duel', ann.id, { map: 'ice' });
  await two.use(Matchmaker).enqueue('duel', cy.id, { map: 'ice' });
  await untilWaiting(one, 3);

  const { id, token } = await guest(one);
  const di = client(one, { transport: 'websocket' }, token);
  await di.join({ ...DUEL, map: 'ice' });
  await untilInOneRoom([ann, bob, cy, di]);
  await expect.poll(() => started.length).toBe(1);
  expect(idsOf(started[0])).toEqual([[ann.id, bob.id].sort(), [cy.id, id].sort()]);
  expect(started[0].teams[0].map((player) => player.party)).toEqual(
    Array(2).fill((await one.use(Parties).of(ann.id)).id),
  );
});

test('a party waits for a member in the lobby to ask too, and takes along one who is online', async () => {
  const gate = await startDuels({ teams: [3] }, { limits: { party_away_seconds: 1 } });
  const [ann, bob, cy] = [await online(gate), await online(gate), await online(gate)];
  await party(gate, ann, bob, cy);
  await Promise.all([ann.leave(), bob.leave()]);
  const first = bob.join(DUEL);
  await untilWaiting(gate, 1);
  await Promise.all([first, ann.join(DUEL)]);
  await untilInOneRoom([ann, bob, cy]);
});

test('a wait ends with a cancel, a change of party or a logout, and lasts through a change of zone', async () => {
  const heard = [];
  const channels = [channel('one'), channel('two')];
  const gate = await startDuels({ teams: [2, 2] }, { channels }, (own) =>
    own.onCancel((player, { message }) => heard.push([player, message])),
  );
  const { matchmaker } = gate;
  const [ann, bob, cy, di] = await Promise.all([0, 1, 2, 3].map(() => online(gate)));
  async function expectEnd(action, words) {
    await matchmaker.enqueue('duel', ann.id);
    await action();
    await expect.poll(() => heard.splice(0)).toEqual([[ann.id, expect.stringContaining(words)]]);
    await untilWaiting(gate, 0);
  }
  await expectEnd(() => party(gate, ann, bob), 'party has changed');
  await expectEnd(async () => expect(await matchmaker.cancel(bob.id)).toBe(true), 'cancelled');
  await expectEnd(() => bob.leave(), 'offline');
  expect(await matchmaker.cancel(ann.id)).toBe(false);
  await bob.join('one');

  await party(gate, ann, cy);
  await expect(matchmaker.enqueue('duel', ann.id)).rejects.toThrow('too large');
  await gate.use(Parties).leave(cy.id);
  for (const { id } of [ann, ann, cy]) await matchmaker.enqueue('duel', id);
  await gate
    .use(Players)
    .online()
    .find(({ id }) => id === bob.id)
    .session.transfer('two');
  await matchmaker.enqueue('duel', di.id);
  await untilInOneRoom([ann, bob, cy, di]);
  expect([heard, gate.use(Game).channels.get('one').sessions.size]).toEqual([[], 0]);
});

test('an online player who has dropped is not matched until they are back', async () => {
  const gate = await startDuels();
  const { id, token } = await guest(gate);
  const { socket } = await joinTcp(gate, { token, resumable: true });
  const [bob, cy] = [await online(gate), await online(gate)];
  await gate.matchmaker.enqueue('duel', id);
  socket.destroy();
  await expect.poll(async () => (await gate.admin.listSessions()).some(({ held }) => held)).toBe(true);
  for (const player of [bob, cy]) await gate.matchmaker.enqueue('duel', player.id);
  await untilInOneRoom([bob, cy]);

  const back = client(gate, {}, token);
  await back.join('one');
  const di = await online(gate, DUEL);
  await untilInOneRoom([back, di]);
});

test("when the matchmaker's process goes, online players and running matches ask again", async () => {
  const { start } = service();
  const started = [];
  const config = { ...duels({}, undefined, started), cluster: QUICK };
  const first = await start({ ...config, rooms: [] });
  await expect(first.use(Matchmaker).cancel('nobody')).resolves.toBe(false);
  const game = await start({ ...config, channels: [channel('one')] });
  const [ann, bob, cy, di, ed] = await Promise.all([0, 1, 2, 3, 4].map(() => online(game)));
  const enqueue = ({ id }) => game.use(Matchmaker).enqueue('duel', id);
  await Promise.all([ann, bob].map(enqueue));
  await expect.poll(() => started.length).toBe(1);
  await enqueue(cy);
  await first.stop();
  await enqueue(di);
  await untilInOneRoom([cy, di]);

  const [match] = started;
  match.replace(match.teams.flat().find(({ id }) => id === bob.id));
  await expect.poll(() => bob.state).toBe('lobby');
  await expect(bob.join({ rejoin: true })).rejects.toMatchObject({ reason: 'ticket' });
  await enqueue(ed);
  await untilInOneRoom([ann, ed]);
});

test.skipIf(!hasMono)('the C# client waits for a match, and asks again when its place is lost', async () => {
  const { start } = service();
  const config = { ...duels(), cluster: QUICK };
  const first = await start(config);
  const gateway = await start({ auth: config.auth, cluster: QUICK });
  const puppet = await csharpClient(gateway.url);
  const joining = puppet.ask('join', { ...DUEL, token: (await guest(gateway)).token });
  expect(await puppet.next('queue')).toMatchObject({ size: 1 });
  await start(config);
  await first.stop();
  const rival = await online(gateway, DUEL, { retrySeconds: 20 });
  expect(await joining).toMatchObject({ channel: rival.seat.channel });
});

test('a request is refused while a store outage keeps the parties from loading, and the next is matched', async () => {
  const play = virtualTime();
  const store = new MemoryStore();
  const gate = await startDuels({}, { store });
  const [ann, bob] = [await guest(gate), await guest(gate)];
  const outage = new RealmgateError('unavailable', 'The store is down.');
  const failing = ['get', 'list', 'range', 'patch', 'put', 'commit'].map((name) =>
    vi.spyOn(store, name).mockRejectedValue(outage),
  );
  const answer = ask(gate, { ...DUEL, token: ann.token });
  await play(21_000);
  // The request's own time and the parties' run out together, and each has its words.
  expect(await answer).toMatchObject({ status: 0, reason: 'unavailable' });
  for (const spy of failing) spy.mockRestore();
  const players = [ann, bob].map(({ token }) => client(gate, {}, token));
  await Promise.all(players.map((player) => player.join(DUEL)));
  await untilInOneRoom(players);
});
