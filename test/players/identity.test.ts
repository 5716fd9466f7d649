import { once } from 'node:events';
import { createServer } from 'node:http';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { Admission, Game, refuse } from 'realmgate';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MemoryStore, META_TABLE, PLAYERS_TABLE } from '../../src/store/index.ts';
import { frame, Inbox, joinIo, lobby, redeem, tcp, textOf } from '../support/clients.ts';
import { channel, createGate } from '../support/gate.ts';
import {
  act,
  Act,
  auth,
  Bag,
  closed,
  Done,
  failingStore,
  nextDone,
  SECRET,
  startGame,
  startPair,
  tokenOf,
} from './support.ts';

const guestOf = async (gate) => (await gate.http('POST', '/lobby/guests')).body;

test('a JWT needs the right key, algorithm, issuer and audience, a subject and a future expiry', async () => {
  const gate = await startGame(undefined, { auth: { jwt: { secret: SECRET, issuer: 'us', audience: 'game' } } });
  const good = { iss: 'us', aud: 'game', sub: 'ann', exp: Date.now() / 1000 + 600 };
  const signed = (claims, secret) => tokenOf('ann', { ...good, ...claims }, secret);
  const bad = await Promise.all([
    undefined,
    'nonsense',
    signed({}, SECRET.toUpperCase()),
    new UnsecuredJWT(good).encode(),
    new SignJWT(good).setProtectedHeader({ alg: 'HS512' }).sign(Buffer.from(SECRET)),
    ...[{ iss: 'them' }, { aud: 'shop' }, { exp: undefined }, { exp: 1 }].map((claims) => signed(claims)),
    ...[undefined, '', {}, 'x'.repeat(257), 'guest:1'].map((sub) => signed({ sub })),
  ]);
  for (const token of bad) expect((await gate.ticket({ token })).reason).toBe('auth');
  await joinIo(gate, { token: await signed({ sub: 42 }) });
  expect(gate.players.find('42').identity.claims.iss).toBe('us');
});

test.each([[['HS512']], [['HS256', 'HS512']]])('a secret verifies with the algorithms %j', async (algorithms) => {
  const gate = await startGame(undefined, { auth: { jwt: { secret: SECRET, algorithms } } });
  for (const alg of ['HS256', 'HS384', 'HS512']) {
    const token = await new SignJWT({ sub: 'ann' })
      .setExpirationTime('1h')
      .setProtectedHeader({ alg })
      .sign(Buffer.from(SECRET));
    expect((await gate.ticket({ token })).reason).toBe(algorithms.includes(alg) ? undefined : 'auth');
  }
});

test.each([
  [{ secret: 'hunter2' }, 'auth.jwt.secret: This secret can be guessed'],
  [{ secret: 'a-string-secret-at-least-256-bits-long' }, 'can be guessed'],
  [{ secret: `-----BEGIN PUBLIC KEY-----${SECRET}` }, 'no secret'],
  [{}, 'either secret or jwks_url'],
  [{ secret: SECRET, algorithms: ['none'] }, 'choose from HS256'],
  [{ jwks_url: 'https://login.example/keys' }, 'auth.jwt.issuer: A login service may sign for its other customers'],
  [{ jwks_url: 'https://login.example/keys', algorithms: ['HS256'] }, 'choose from RS256'],
])('the JWT settings %j stop the start', async (jwt, message) => {
  await expect(createGate({ auth: { jwt } }).start()).rejects.toThrow(message);
});

/** A game, and the server of its key set. That gives `status`, and counts its `fetches`. */
async function startWithKeySet(pairs) {
  const service = {
    status: 200,
    fetches: 0,
    keys: await Promise.all(pairs.map(({ publicKey }) => exportJWK(publicKey))),
  };
  const server = createServer((_, response) => {
    service.fetches++;
    response.writeHead(service.status).end(JSON.stringify({ keys: service.keys }));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  const jwt = { jwks_url: `http://127.0.0.1:${server.address().port}/`, issuer: 'us' };
  return { service, gate: await startGame(undefined, { auth: { jwt } }) };
}

const sign = (key, iss = 'us') =>
  new SignJWT({ sub: 'ann', iss }).setExpirationTime('1h').setProtectedHeader({ alg: 'ES256' }).sign(key);
const keyPairs = (length) => Promise.all(Array.from({ length }, () => generateKeyPair('ES256')));

test('a token that names no key may be signed with any of the set', async () => {
  const pairs = await keyPairs(3);
  const { gate } = await startWithKeySet(pairs.slice(0, 2));
  const reasons = [];
  for (const { privateKey } of pairs) reasons.push((await gate.ticket({ token: await sign(privateKey) })).reason);
  expect(reasons).toEqual([undefined, undefined, 'auth']);
  expect((await gate.ticket({ token: await sign(pairs[1].privateKey, 'them') })).reason).toBe('auth');
});

test('the last good keys serve for a day while their server is down, which is not asked at each login', async () => {
  const [old, next] = await keyPairs(2);
  const { gate, service } = await startWithKeySet([old]);
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  async function reasonAfter(minutes, { privateKey } = old) {
    vi.setSystemTime(Date.now() + minutes * 60_000);
    return (await gate.ticket({ token: await sign(privateKey) })).reason;
  }
  expect(await reasonAfter(0)).toBeUndefined();
  service.status = 503;
  for (const minutes of [11, ...Array(20).fill(0), 23 * 60]) expect(await reasonAfter(minutes)).toBeUndefined();
  expect(service.fetches).toBeLessThan(10);
  expect(gate.logs).toContainEqual(expect.objectContaining({ msg: expect.stringContaining('last good keys') }));
  expect(await reasonAfter(60)).toBe('unavailable');

  Object.assign(service, { status: 200, keys: [await exportJWK(next.publicKey)] });
  expect([await reasonAfter(1, next), await reasonAfter(0, old)]).toEqual([undefined, 'auth']);
  service.keys = [await exportJWK(old.publicKey)];
  await reasonAfter(11, next);
  await expect.poll(() => reasonAfter(0, next)).toBe('auth');
});

test('a token may be a minute early but not late, and the log says why a number is no subject', async () => {
  const gate = await startGame();
  const now = Math.floor(Date.now() / 1000);
  const reasonFor = async (claims) => (await gate.apply('ann', claims)).reason;
  expect([await reasonFor({ nbf: now + 50 }), await reasonFor({ nbf: now + 600 })]).toEqual([undefined, 'auth']);
  expect((await gate.apply('ann', { exp: now - 2 })).message).toContain('expired');
  expect(await reasonFor({ sub: 2 ** 56 })).toBe('auth');
  expect(gate.logs.at(-1).cause).toContain('"sub" is a number too large');
});

test("keys come from a JWKS URL, and a key set that is down is not the client's fault", async () => {
  const [pair, other] = await keyPairs(2);
  const { privateKey } = pair;
  const { gate, service } = await startWithKeySet([pair]);
  service.status = 500;
  expect((await gate.ticket({ token: await sign(privateKey) })).reason).toBe('unavailable');
  service.status = 200;
  expect((await gate.ticket({ token: await sign(privateKey) })).status).toBe(1);
  expect((await gate.ticket({ token: await sign(other.privateKey) })).reason).toBe('auth');
  expect((await gate.apply('ann')).reason).toBe('auth');
  expect((await gate.ticket({ token: await sign(privateKey, 'them') })).reason).toBe('auth');
  expect(gate.logs.at(-1).cause).toMatch(/"iss" is "them".*auth.jwt.issuer/);
});

test.each([undefined, 'game'])('with the audience %s, a token for another is refused and logged', async (audience) => {
  const gate = await startGame(undefined, { auth: { jwt: { secret: SECRET, audience } } });
  for (const aud of ['shop', ['shop', 'forum']]) {
    expect((await gate.apply('ann', { aud })).reason).toBe('auth');
    expect(gate.logs.at(-1).cause).toMatch(/"aud" is .*"shop".*auth.jwt.audience/);
  }
  expect((await gate.apply('ann', { aud: audience })).status).toBe(1);
});

test('a client with no token joins an unguarded channel with no query', async () => {
  const store = failingStore();
  const gate = await startGame(undefined, { store, auth: undefined });
  store.fail();
  await joinIo(gate);
  await joinIo(gate, { token: 'for-some-other-check' });
  expect([await gate.count(), gate.players.online()]).toEqual([2, []]);
});

test('guest tokens store nothing, cannot be altered, work in every process, and are rationed', async () => {
  const store = new MemoryStore({ shared: true });
  const a = await startGame(undefined, { store, auth: undefined, limits: { guests_per_hour: 20, exempt: [] } });
  const b = await startGame(undefined, { store, auth: undefined, channels: [channel('two')] });
  const [ann, bob] = await Promise.all([guestOf(a), guestOf(b)]);
  const size = async () => (await store.list(META_TABLE)).length + (await store.list(PLAYERS_TABLE)).length;
  const before = await size();
  for (let count = 1; count < 20; count++) await guestOf(a);
  expect([(await guestOf(a)).code, await size()]).toEqual(['limit', before]);
  await joinIo(b, { channel: 'two', token: ann.token });
  expect(b.players.find(ann.id).identity).toMatchObject({ guest: true });
  expect((await b.ticket({ channel: 'two', token: ann.token.replace(ann.id, bob.id) })).reason).toBe('auth');
});

test('guests satisfy auth only where allowed', async () => {
  const store = new MemoryStore();
  const open = await startGame(undefined, { store, auth: { ...auth, guests: true } });
  const { token } = await guestOf(open);
  expect([(await open.ticket({ token })).status, (await open.ticket()).reason]).toEqual([1, 'auth']);
  await open.stop();
  const strict = await startGame(undefined, { store });
  expect([(await strict.ticket({ token })).reason, (await guestOf(strict)).code]).toEqual(['auth', 'forbidden']);
  await strict.stop();
  expect((await (await startGame(undefined, { store, auth: undefined })).ticket()).status).toBe(1);
});

test('once a service requires auth, an owner that cannot verify refuses, until an operator ends that', async () => {
  const { a, b } = await startPair(undefined, { config: { auth: undefined } });
  expect([(await b.ticket({ channel: 'two' })).reason, (await b.apply('ann')).reason]).toEqual(['auth', 'auth']);
  expect(b.logs.at(-1).msg).toContain('DELETE /admin/auth');
  expect((await b.rest('DELETE', '/admin/auth')).body).toEqual({ required: false, guests: true, shared: false });
  expect([(await b.ticket({ channel: 'two' })).status, (await a.ticket()).reason]).toEqual([1, 'auth']);
});

test("a plugin's verifier or admission check satisfies auth, and one that throws refuses", async () => {
  const verify = ({ request: { password } }) => {
    if (password === 'crash') throw new Error('oops');
    return password && (password === 'right' ? { id: 'ann' } : refuse('auth', 'Wrong password.'));
  };
  const gate = await startGame(
    (players, { use }) => {
      players.verify(verify);
      use(Admission).check(
        (applicant) => void (applicant.request.steam && (applicant.identity = { id: 'bob', claims: {} })),
      );
    },
    { auth: {} },
  );
  expect((await gate.ticket({ password: 'wrong' })).message).toBe('Wrong password.');
  expect((await gate.ticket({ password: 'crash' })).reason).toBe('unavailable');
  expect((await gate.ticket({ identity: { id: 'eve' } })).reason).toBe('auth');
  await joinIo(gate, { password: 'right' });
  await joinIo(gate, { steam: true });
  expect(gate.players.online().map(({ id }) => id)).toEqual(['ann', 'bob']);
});

test('a chooser can refuse, and that is no fault of its plugin', async () => {
  const gate = await startGame((players) => players.choose(() => refuse('auth', 'That is not your hero.')));
  expect(await gate.apply('ann')).toMatchObject({ reason: 'auth', message: 'That is not your hero.' });
  expect(gate.logs.filter(({ level }) => level >= 50)).toEqual([]);
});

test('a plugin chooses the player, and a ban of the identity reaches all of them', async () => {
  const gate = await startGame((players) =>
    players.choose(({ identity, request }) => `${identity.id}/${request.slot}`),
  );
  const slots = [
    await gate.join('ann', { slot: 1 }),
    await gate.join('ann', { slot: 2 }),
    await gate.join('ann', { slot: 3 }),
  ];
  await gate.rest('POST', `/admin/players/${encodeURIComponent('ann/1')}/ban`);
  expect(gate.players.online().map(({ id }) => id)).toEqual(['ann/2', 'ann/3']);
  expect((await gate.apply('ann', {}, { slot: 1 })).reason).toBe('banned');
  await gate.admin.ban({ id: 'ann' });
  for (const slot of slots) expect((await closed(slot)).reason).toBe('banned');
});

test('a ban ends a session in any process, spoils a ticket, and can be lifted or run out', async () => {
  const { a, b } = await startPair();
  const ann = await b.join('ann');
  const ticket = await a.apply('ann');
  await a.rest('POST', '/admin/players/ann/ban', { message: 'Cheating.' });
  expect(await closed(ann)).toMatchObject({ reason: 'banned', message: 'Cheating.' });
  expect((await redeem(ticket)).answer).toBe('NO banned');
  expect(await b.apply('ann')).toEqual({ status: 0, reason: 'banned', message: 'Cheating.' });
  expect((await a.rest('GET', '/admin/players/ann')).body).toMatchObject({
    ban: { until: null },
    features: { bag: {} },
  });
  expect(await a.admin.listBans()).toMatchObject([{ id: 'ann' }]);
  await a.admin.unban({ id: 'ann' });
  await a.join('ann');
  const { until } = await a.admin.ban({ id: 'ann', seconds: 600 });
  expect(await a.http('POST', '/lobby/tickets', { channel: 'one', token: await tokenOf('ann') })).toMatchObject({
    status: 403,
    body: { reason: 'banned', until },
  });
  await a.admin.ban({ id: 'ann', seconds: 0.1 });
  await expect.poll(async () => (await a.apply('ann')).status).toBe(1);
  expect((await a.rest('GET', '/admin/players/nobody')).status).toBe(404);
});

test.each([
  ['a ban', (gate) => gate.admin.ban({ id: 'ann' })],
  ['a new login', (gate) => gate.join('ann')],
])('%s in another process voids a held session', async (_, interfere) => {
  const { a, b } = await startPair();
  const ann = await a.join('ann', { resumable: true });
  const { session } = a.players.find('ann');
  ann.socket.io.engine.close();
  await expect.poll(() => session.isHeld).toBe(true);
  expect(a.players.find('ann')).toBeDefined();
  await interfere(b);
  await expect.poll(() => session.hasEnded).toBe(true);
  expect((await (await lobby(a)).join({ ticket: ann.answer.ticket, received: 0 })).reason).toBe('ticket');
});

test('on a guarded open channel nothing is relayed before the login', async () => {
  const answers = new Inbox();
  const gate = await startGame(
    (players, { use }) => {
      players.add(Bag, { login: (_, player) => player.send(Done, { n: 0 }) });
      use(Game).on(Act, async ({ n }, session) =>
        answers.push(await players.login(session, { id: `p${n}`, claims: { n } })),
      );
    },
    { channels: [channel('one', { admission: 'open', rule: 'claims.n < 10' })] },
  );
  const { port } = await gate.row('one');
  const [ann, bob, eve] = await Promise.all([1, 2, 3].map(() => tcp(port)));
  async function logIn(client, n) {
    client.send(act(n));
    return (await answers.next())?.reason;
  }
  expect([await logIn(ann, 1), await logIn(bob, 2), await logIn(ann, 3)]).toEqual([undefined, undefined, 'request']);
  for (const client of [bob, eve]) await client.read(4).then(() => client.cut());
  eve.send(frame('from eve'));
  expect(await logIn(eve, 66)).toBe('rule');
  ann.send(frame('from ann'));
  await nextDone(bob);
  expect(textOf(await bob.frames.next())).toBe('from ann');
  await logIn(eve, 4);
  await nextDone(eve);
  expect(eve.frames.all).toHaveLength(1);
});

test('a session on a guarded open channel that never logs in is closed', async () => {
  const channels = [channel('one', { admission: 'open' })];
  const gate = await startGame(undefined, { channels, limits: { login_seconds: 0.05 } });
  const reasons = new Inbox();
  gate.use(Game).onLeave((_, reason) => reasons.push(reason));
  await (
    await tcp((await gate.row('one')).port)
  ).closed;
  expect(await reasons.next()).toBe('kicked');
});
