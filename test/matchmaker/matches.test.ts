import { expect, test } from 'vitest';
import { Admission, Declined, Game, Matchmaker, Rooms } from 'realmgate';
import { runBots, startGame } from 'realmgate/testing';
import { service, QUICK } from '../cluster/service.js';
import { arena } from '../rooms/support.js';
import { frame, lobby, redeem, textOf } from '../support/clients.js';
import { ask, askAsGuest, client, duels, guest, idsOf, roomsOf, startDuels, untilWaiting, waiting } from './support.js';

const DUEL = { match: 'duel' };
const poll = (gate, { channel, ticket }) => ask(gate, { channel, ticket });
const leave = (gate, { channel, ticket }) => gate.http('POST', '/lobby/leave', { channel, ticket });

async function guestClient(gate, options?) {
  const { id, token } = await guest(gate);
  return Object.assign(client(gate, options, token), { id });
}

test('clients of every transport meet in balanced teams, which the room knows from its opening on', async () => {
  const ratings = new Map();
  const seen = [];
  const gate = await startDuels(
    { teams: [2, 2], rating: async ({ player }) => ratings.get(player) },
    {},
    (own, { use }) => {
      use(Rooms).onOpen('arena', (room) => seen.push(own.get(room.id).teams.map(({ length }) => length)));
      use(Game).onJoin((session) => seen.push(own.get(session.channel).playerOf(session).id === session.identity.id));
    },
  );
  const transports = ['socket.io', 'websocket', 'tcp', 'tcp'];
  const players = await Promise.all(transports.map((transport) => guestClient(gate, { transport })));
  players.forEach(({ id }, i) => ratings.set(id, [1000, 1010, 1080, 1090][i]));
  const seats = await Promise.all(players.map((one) => one.join({ ...DUEL, rating: 9000 })));

  const [room] = await roomsOf(gate);
  expect(seats.map(({ channel }) => channel)).toEqual(Array(4).fill(room.id));
  await expect.poll(() => gate.started.length).toBe(1);
  const teams = gate.started[0].teams.map((team) => team.map(({ rating }) => rating).sort());
  expect(teams.sort()).toEqual([
    [1000, 1090],
    [1010, 1080],
  ]);
  expect(seen).toEqual([[2, 2], true, true, true, true]);
  expect(await askAsGuest(gate, { channel: room.id })).toMatchObject({ reason: 'rule' });

  const [mode] = await gate.admin.listMatchModes();
  expect(mode).toMatchObject({ name: 'duel', waiting: 0, matches: 1, median_wait: expect.any(Number) });
  const metrics = await fetch(`${gate.url}/metrics`, { headers: { authorization: 'Bearer a-token-for-tests' } });
  expect(await metrics.text()).toMatch(/^realmgate_matched_players_total\{.*mode="duel".*\} 4$/m);
});

test('a plain client waits as in a queue, and clients with no identity are told apart by their tickets', async () => {
  const gate = await startDuels({}, { auth: undefined });
  const first = await gate.http('POST', '/lobby/tickets', DUEL);
  const place = { status: 2, position: 1, size: 1, wait: null, channel: 'match:duel' };
  expect(first).toMatchObject({ status: 202, body: place });
  const bob = await lobby(gate);
  const [ticket, seat] = await Promise.all([poll(gate, first.body), bob.ask('authenticate_client', DUEL)]);
  expect([ticket.channel, seat.status]).toEqual([seat.channel, 1]);
  (await redeem(ticket)).send(frame('en garde'));
  expect(textOf(await bob.frames.next())).toBe('en garde');
  await expect.poll(() => gate.started.length).toBe(1);
  expect(gate.started[0].teams.map(([{ session }]) => session.transport)).toEqual(['tcp', 'socket.io']);
});

test('versions, rules, checks and the rating refuse before the wait, and a wrong mode is named', async () => {
  const rating = ({ request }) => {
    if (request.deserter) throw new Declined('deserter', 'Wait five minutes.');
    return request.broken ? Number.NaN : 0;
  };
  const mode = { rating, traits: { region: ({ request }) => request.region } };
  const rooms = [arena({ versions: ['2'], rule: 'identity.guest' })];
  const gate = await startDuels(mode, { rooms }, (_, { use }) => use(Admission).check(({ request }) => !request.cheat));
  const refusals = [
    [{ version: '1' }, { reason: 'version' }],
    [{ cheat: true }, { reason: 'auth' }],
    [{ deserter: true }, { reason: 'rule', message: 'Wait five minutes.' }],
    [{ broken: true }, { reason: 'unavailable' }],
    [{ region: {} }, { reason: 'request', message: expect.stringContaining('region') }],
    [{ match: 'Duel' }, { reason: 'unavailable', message: expect.stringContaining('no such kind of match') }],
    [{ match: 5 }, { reason: 'request' }],
    [{ channel: 'match:other', ticket: 'x' }, { reason: 'ticket' }],
    [{ channel: 'match:duel' }, { reason: 'unavailable' }],
  ];
  for (const [fields, refusal] of refusals)
    expect(await askAsGuest(gate, { ...DUEL, version: '2', ...fields })).toMatchObject(refusal);
  expect(await waiting(gate)).toBe(0);

  const add = (fields) => () => gate.matchmaker.add({ name: 'other', room: 'arena', teams: [1, 1], ...fields });
  expect(add({ traits: { region: () => 1 }, rule: 'a.regoin == b.region' })).toThrow(/a\.region/);
  expect(add({ shortHanded: { afterSeconds: 1, teams: [2, 1] } })).toThrow(/shortHanded.teams/);
  expect(add({ name: 'duel' })).toThrow(/already/);
});

test('nobody is matched who has cancelled, dropped or asked again, and a dropped client keeps its place', async () => {
  const gate = await startDuels();
  const quitter = await guestClient(gate, { transport: 'tcp' });
  const joining = quitter.join(DUEL);
  await expect.poll(() => quitter.state).toBe('queued');
  quitter.cancelJoin();
  await expect(joining).rejects.toMatchObject({ name: 'AbortError' });
  await untilWaiting(gate, 0);

  const [ann, bob] = [await guest(gate), await guest(gate)];
  const socket = await lobby(gate);
  void socket.ask('authenticate_client', { ...DUEL, token: ann.token });
  const annsPlace = await socket.events('queue_position').next();
  socket.socket.close();
  await expect.poll(async () => (await gate.http('GET', '/')).body.connections).toBe(0);

  const older = await ask(gate, { ...DUEL, token: bob.token });
  const newer = await ask(gate, { ...DUEL, token: bob.token });
  expect(await poll(gate, older)).toMatchObject({ reason: 'request' });
  expect(await poll(gate, newer)).toMatchObject({ status: 2, size: 2 });

  const seat = await poll(gate, annsPlace);
  expect(idsOf(gate.matchmaker.get(seat.channel))).toEqual([[ann.id], [bob.id]]);
  // As after a page refresh at the very moment of the match.
  expect(await ask(gate, { ...DUEL, token: bob.token })).toMatchObject({ status: 1, channel: seat.channel });
});

test('one who is banned while waiting is refused, and the others keep their places', async () => {
  const gate = await startDuels({ teams: [1, 2] });
  const [ann, bob] = [await guest(gate), await guest(gate)];
  const places = [await ask(gate, { ...DUEL, token: ann.token }), await ask(gate, { ...DUEL, token: bob.token })];
  await gate.admin.ban({ id: bob.id });
  await askAsGuest(gate, DUEL);
  expect(await poll(gate, places[1])).toMatchObject({ reason: 'banned' });
  await expect.poll(() => roomsOf(gate)).toEqual([]);
  await askAsGuest(gate, DUEL);
  expect(await poll(gate, places[0])).toMatchObject({ status: 1 });
});

test('one who never arrives is replaced, and a running match is served before new ones', async () => {
  const gate = await startDuels();
  const [ann, bob, cy] = await Promise.all([0, 1, 2].map(() => guestClient(gate)));
  const absent = await askAsGuest(gate, DUEL);
  const { channel } = await ann.join(DUEL);
  await leave(gate, absent);
  await expect.poll(() => idsOf(gate.matchmaker.get(channel))).toEqual([[], [ann.id]]);
  expect(gate.started).toEqual([]);
  expect(await bob.join(DUEL)).toMatchObject({ channel });
  await expect.poll(() => gate.started.length).toBe(1);

  const [match] = gate.started;
  const closed = new Promise((resolve) => bob.on('closed', resolve));
  match.replace(match.teams[0][0]);
  expect(await closed).toMatchObject({ reason: 'kicked' });
  // He waits for a new match, and is not put back into this one.
  await ask(gate, { ...DUEL, token: bob.token });
  expect(await cy.join(DUEL)).toMatchObject({ channel });
  expect(await waiting(gate)).toBe(1);
  expect([gate.started.length, (await roomsOf(gate)).length]).toEqual([1, 1]);
});

test('a match starts short-handed after its wait, and can fill up later', async () => {
  const gate = await startDuels({ teams: [2, 2], shortHanded: { afterSeconds: 0.3, teams: [1, 0] } });
  const { channel } = await (await guestClient(gate)).join(DUEL);
  await expect.poll(() => gate.started.length).toBe(1);
  gate.started[0].fill();
  for (let i = 0; i < 3; i++) expect(await (await guestClient(gate)).join(DUEL)).toMatchObject({ channel });
  expect(gate.started[0].teams.map(({ length }) => length)).toEqual([2, 2]);
});

test.each(['socket.io', 'tcp'])('after a relaunch, a player by %s has their seat and team back', async (transport) => {
  const gate = await startDuels();
  const { id, token } = await guest(gate);
  const place = await ask(gate, { ...DUEL, token, resumable: true });
  const { channel } = await (await guestClient(gate)).join(DUEL);
  const dropped = await redeem(await poll(gate, place));
  await expect.poll(() => gate.started.length).toBe(1);
  const [[player]] = gate.started[0].teams;
  dropped.socket.destroy();

  const seat = await client(gate, { transport }, token).join({ rejoin: true });
  expect([seat.channel, player.id, player.session.id]).toEqual([channel, id, seat.session]);
  expect(gate.started.length).toBe(1);
});

test('the limits hold, and nobody waits for a host that is offline or a room that cannot open', async () => {
  const limits = { match_places_per_address: 2, queue_size: 3 };
  const gate = await startDuels({ teams: [5, 5] }, { limits, trust_proxy: ['127.0.0.1'], auth: undefined });
  const from = (last) => ask(gate, DUEL, { 'x-forwarded-for': `203.0.113.${last}` });
  const answers = [await from(1), await from(1), await from(1), await from(2), await from(2)];
  expect(answers.map(({ reason }) => reason)).toEqual([undefined, undefined, 'limit', undefined, 'full']);
  await gate.admin.updateHost({ name: 'Aurora', is_offline: true });
  expect(await poll(gate, answers[0])).toMatchObject({ reason: 'unavailable' });

  const broken = await startDuels({ teams: [1] }, {}, (_, { use }) => use(Rooms).onOpen('arena', () => expect.fail()));
  await expect((await guestClient(broken)).join(DUEL)).rejects.toMatchObject({ reason: 'unavailable' });
});

test('400 at once through three processes get one seat each, in 100 full rooms', async () => {
  const { start } = service();
  const config = { ...duels({ teams: [2, 2] }), auth: undefined };
  const gates = [await start(config), await start(config), await start()];
  const seats = await Promise.all(
    Array.from({ length: 400 }, async (_, i) => {
      let answer = await ask(gates[i % 3], DUEL);
      while (answer.status === 2) answer = await poll(gates[(i + 1) % 3], answer);
      return answer.ticket;
    }),
  );
  expect(new Set(seats).size).toBe(400);
  expect((await roomsOf(gates[2])).map(({ connections }) => connections)).toEqual(Array(100).fill(4));
  expect(await gates[2].admin.listMatchModes()).toMatchObject([{ matches: 100, waiting: 0 }]);
});

test("when the matchmaker's process goes, clients of every transport ask again by themselves", async () => {
  const { start } = service();
  const config = { ...duels({ teams: [2, 2] }), cluster: QUICK };
  const first = await start(config);
  const gateway = await start({ auth: config.auth, cluster: QUICK });
  const join = async (transport) => (await guestClient(gateway, { transport, retrySeconds: 20 })).join(DUEL);
  const joins = ['socket.io', 'websocket', 'tcp'].map(join);
  await untilWaiting(gateway, 3);
  await start(config);
  await first.stop();
  const seats = await Promise.all([...joins, join('tcp')]);
  expect(new Set(seats.map(({ channel }) => channel)).size).toBe(1);
});

test('the test kit and the bots ask for matches', async () => {
  const game = await startGame({ ...duels(), auth: undefined });
  const [ann, bob] = await Promise.all([game.join(DUEL), game.join(DUEL)]);
  expect(game.gate.use(Matchmaker).get(ann.seat.channel).room.id).toBe(bob.seat.channel);
  const report = await runBots({ url: game.gate.url, match: 'duel', count: 6, seconds: 0.5 });
  expect(report).toMatchObject({ isClean: true, bots: { joined: 6 } });
  await game.stop();
});
