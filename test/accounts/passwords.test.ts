import { scryptSync } from 'node:crypto';
import { Accounts, Game } from 'realmgate';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ACCOUNTS_TABLE, MemoryStore, META_TABLE } from '../../src/store/index.ts';
import { act, Act, closed, Done, failingStore, nextDone, startGame, tokenOf } from '../players/support.ts';
import { joinIo, lobby, tcp } from '../support/clients.ts';
import { channel } from '../support/gate.ts';
import { ending, PASSWORD, startAccounts, startTwo } from './support.ts';

const WRONG = { status: 0, reason: 'auth', problem: 'wrong_password', message: 'The name or the password is wrong.' };

test('a client registers, and another logs in as the same player', async () => {
  const gate = await startAccounts();
  const [first, second] = [gate.client(), gate.client()];
  const { id } = await first.register('Ann', PASSWORD);
  await first.join('one');
  expect(gate.players.find(id).identity.account.name).toBe('Ann');

  await expect(second.logIn('ann', 'wrong')).rejects.toMatchObject({ reason: 'auth', problem: 'wrong_password' });
  expect(await second.logIn('ann', PASSWORD)).toMatchObject({ id, name: 'Ann', token: second.token });
  const ended = ending(first);
  await second.join('one');
  expect(await ended).toMatchObject({ reason: 'replaced' });
});

test('names that differ by case, Unicode form or invisible characters are one name', async () => {
  const gate = await startAccounts();
  const { id } = await gate.register('Zoë Straße', { password: 'mot de passé' });
  for (const name of ['ZOË STRASSE', 'Zoe\u0308 Straße', 'Ｚｏë straße', ' Zo\u200Bë Straße ']) {
    expect(await gate.register(name)).toMatchObject({ problem: 'name_taken' });
    expect(await gate.logIn(name, 'mot de passe\u0301')).toMatchObject({ id, name: 'Zoë Straße' });
  }
});

test('a name or a password that will not do is refused with its problem', async () => {
  const gate = await startAccounts();
  for (const name of ['', ' ', '\u3164', '..', 'a  b', 'a\nb', 'a\0', '<b>', 'guest:1', '\uD800', 'a'.repeat(65)]) {
    expect(await gate.register(name), name).toMatchObject({ reason: 'request', problem: 'bad_name' });
    expect(await gate.logIn(name), name).toEqual(WRONG);
  }
  for (const password of ['seven77', 'x'.repeat(257), 'ANNABELLE'])
    expect(await gate.register('annabelle', { password })).toMatchObject({ problem: 'bad_password' });
  for (const name of ['小白', 'ann+1@example.org', "O'Neil", 'ß'.repeat(64), '𠀀'.repeat(64)]) {
    const { token } = await gate.register(name, { guest: null });
    expect(await gate.ticket({ token }), name).toMatchObject({ status: 1 });
  }
  expect(await gate.post('login', { name: 'ann' })).toMatchObject({ message: expect.stringContaining('password') });
});

test('of many who register one name at once in two processes, one gets it', async () => {
  const gates = await startTwo();
  const answers = await Promise.all(Array.from({ length: 10 }, (_, n) => gates[n % 2].register(n % 3 ? 'ann' : 'ANN')));
  expect(answers.map(({ problem }) => problem).sort()).toEqual([...Array(9).fill('name_taken'), undefined]);
});

test('the store holds a salted scrypt hash, which a login brings up to a raised cost', async () => {
  const store = new MemoryStore();
  const gate = await startAccounts({ store });
  const [{ token }] = [await gate.register('ann'), await gate.register('bob')];
  const hashOf = async (name) => (await store.get(ACCOUNTS_TABLE, `name/${name}`)).password;
  expect((await hashOf('ann')).hash).not.toBe((await hashOf('bob')).hash);
  expect(JSON.stringify([await store.list(ACCOUNTS_TABLE), gate.logs])).not.toContain(PASSWORD);
  await gate.stop();

  const later = await startAccounts({ store, accounts: { hash_cost: 4 } });
  await later.logIn('ann');
  const { salt, hash } = await hashOf('ann');
  expect(hash).toBe(scryptSync(PASSWORD, Buffer.from(salt, 'base64'), 32, { N: 16, r: 8, p: 3 }).toString('base64'));
  expect(await later.ticket({ token })).toMatchObject({ status: 1 });
});

test('a token that is altered or has expired is refused, and so is an id that poses as an account', async () => {
  const gate = await startAccounts();
  const [ann, bob] = [await gate.register('ann'), await gate.register('bob')];
  const parts = ann.token.split('.');
  const altered = [0, 1, 2, 3].map((at) =>
    parts.with(at, at === 2 ? '9'.repeat(14) : bob.token.split('.')[at]).join('.'),
  );
  for (const token of [...altered, 'account:', ann.id, await tokenOf(ann.id)])
    expect(await gate.ticket({ token })).toMatchObject({ reason: 'auth', message: 'Your login is not valid.' });

  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.parse(ann.expires));
  onTestFinished(() => clock.mockRestore());
  expect(await gate.ticket({ token: ann.token })).toMatchObject({ message: 'Your login has expired. Log in again.' });
});

test("a new password ends other logins' tokens, tickets and sessions in every process, and spares its own", async () => {
  const setUp = (players) => players.choose(({ identity, request }) => `${identity.id}/${request.hero}`);
  const [a, b] = await startTwo({ setUp });
  const owner = a.client();
  const { id, token: oldToken } = await owner.register('ann', PASSWORD);
  await owner.join({ channel: 'one', hero: 1 });
  const { token } = await b.logIn('ann');
  const other = await joinIo(b, { channel: 'two', token, hero: 2 });
  const { ticket } = await b.ticket({ channel: 'two', token, hero: 3, via: 'websocket' });

  await expect(owner.changePassword('wrong', 'a new password')).rejects.toMatchObject({ problem: 'wrong_password' });
  await expect(owner.changePassword(PASSWORD, 'short')).rejects.toMatchObject({ problem: 'bad_password' });
  await owner.changePassword(PASSWORD, 'a new password');
  expect(await closed(other)).toMatchObject({ reason: 'kicked', message: 'Your account has changed. Log in again.' });
  expect(await (await lobby(b)).join({ channel: 'two', ticket })).toMatchObject({ reason: 'auth' });
  for (const old of [token, oldToken]) expect(await a.ticket({ token: old })).toMatchObject({ reason: 'auth' });
  expect(await b.logIn('ann')).toEqual(WRONG);
  expect(await b.logIn('ann', 'a new password')).toMatchObject({ id });

  expect(await a.players.find(`${id}/1`).session.transfer('two')).toBeUndefined();
  await expect.poll(() => owner.seat?.channel).toBe('two');
  await owner.join({ channel: 'one', hero: 1 });
});

test('a process with no auth of its own honours accounts, links and resets', async () => {
  const store = new MemoryStore({ shared: true });
  const plain = await startGame(undefined, { store, auth: undefined, channels: [channel('two')] });
  const gate = await startAccounts({ store });
  const guest = await gate.client().createGuest();
  const { token } = await gate.register('ann', { guest: guest.token });
  expect(await plain.ticket({ channel: 'two', token: guest.token })).toMatchObject({ problem: 'already_linked' });
  const client = await joinIo(plain, { channel: 'two', token });
  await gate.admin.resetPassword({ name: 'ann' });
  expect(await closed(client)).toMatchObject({ reason: 'kicked' });
});

test('what ends old logins is cleared from the store after a day', async () => {
  const store = new MemoryStore();
  const gate = await startAccounts({ store });
  for (const name of ['ann', 'bob']) {
    await gate.register(name);
    await gate.admin.resetPassword({ name });
  }
  await gate.stop();
  const rows = () => store.range(META_TABLE, { prefix: 'accounts.' });
  const [old, recent] = await rows();
  await store.patch(META_TABLE, old.id, { at: Date.now() - 25 * 3_600_000 });
  await gate.start();
  await expect.poll(rows).toEqual([recent]);
});

test('guesses at a name are limited across processes, whether or not it has an account', async () => {
  const gates = await startTwo({ limits: { wrong_passwords_per_account: 3 } });
  const [a] = gates;
  await a.register('ann', {}, '2001:db8::1');
  const guesses = async (name) => {
    const all = Array.from({ length: 8 }, (_, n) =>
      gates[n % 2].logIn(n % 3 ? name : name.toUpperCase(), 'no', `198.51.100.${n}`),
    );
    return (await Promise.all(all)).sort((x, y) => x.reason.localeCompare(y.reason));
  };
  const answers = await guesses('ann');
  expect(answers.slice(0, 3)).toEqual(Array(3).fill(WRONG));
  expect(answers.slice(3).map(({ limit }) => limit)).toEqual(Array(5).fill('wrong_passwords_per_account'));
  expect(await guesses('nobody')).toEqual(answers);

  expect(await a.logIn('ann', PASSWORD, '198.51.100.9')).toMatchObject({ reason: 'limit' });
  // The owner is not locked out, and right passwords do not count.
  for (let n = 0; n < 5; n++) expect(await a.logIn('ann', PASSWORD, '2001:db8::2')).toMatchObject({ name: 'ann' });
  const { password } = await a.admin.resetPassword({ name: 'ann' });
  expect(await a.logIn('ann', password, '198.51.100.9')).toMatchObject({ name: 'ann' });
});

test('an address is limited in its wrong passwords and its new accounts, and nobody else is', async () => {
  const gate = await startAccounts({ limits: { wrong_passwords_per_address: 3, accounts_per_hour: 2 } });
  const { token } = await gate.register('ann');
  expect(await gate.register('ann')).toMatchObject({ problem: 'name_taken' });
  expect(await gate.register('bob')).toMatchObject({ reason: 'limit', limit: 'accounts_per_hour' });

  const crowd = await Promise.all(Array.from({ length: 30 }, () => gate.logIn('ann')));
  expect(crowd.filter(({ token }) => !token)).toEqual([]);
  for (const [n, reason] of ['auth', 'auth', 'auth', 'limit'].entries())
    expect(await gate.logIn(`name${n}`)).toMatchObject({ reason });
  const change = { token, password: PASSWORD, new_password: 'a new password' };
  expect(await gate.post('password', change)).toMatchObject({ limit: 'wrong_passwords_per_address' });
  expect(await gate.logIn('ann', PASSWORD, '192.0.2.2')).toMatchObject({ name: 'ann' });
});

test('a ban is told only to someone who knows the password, and a banned address gets no further', async () => {
  const gate = await startAccounts();
  await gate.admin.ban({ id: (await gate.register('ann')).id, seconds: 60 });
  expect(await gate.logIn('ann', 'no')).toEqual(WRONG);
  expect(await gate.logIn('ann')).toMatchObject({ reason: 'banned', until: expect.any(String) });
  await gate.rest('POST', '/admin/address-bans', { address: '192.0.2.0/24' });
  expect(await gate.register('bob')).toMatchObject({ reason: 'banned' });
});

test('with registration closed, operators and plugins still make accounts', async () => {
  const gate = await startAccounts({ accounts: { registration: false } });
  expect(await gate.register('ann')).toMatchObject({ problem: 'closed' });
  const { password } = await gate.admin.createAccount({ name: 'ann' });
  const { id } = await gate.accounts.create('bob', PASSWORD);
  expect(await gate.logIn('ann', password)).toMatchObject({ name: 'ann' });
  expect(await gate.logIn('bob')).toMatchObject({ id });
  await expect(gate.accounts.create('BOB', PASSWORD)).rejects.toMatchObject({ code: 'conflict' });
});

test("a plugin checks a password from a client's own login packet, or from its request for a seat", async () => {
  const answers = [];
  const setUp = (players, { use }) => {
    players.verify((from) =>
      from.request.name ? use(Accounts).check(from.request.name, from.request.pass, from) : undefined,
    );
    use(Game).on(Act, async ({ n }, session) => {
      const who = await use(Accounts).check('ann', n ? PASSWORD : 'no', session);
      answers.push(who);
      session.send(Done, { n: Number(!('status' in who || (await players.login(session, who)))) });
    });
  };
  const gate = await startAccounts({ setUp, channels: [channel('one'), channel('open', { admission: 'open' })] });
  const guest = await gate.client().createGuest();
  await gate.register('ann', { guest: guest.token });
  for (const pass of ['no', 7, undefined])
    expect(await gate.ticket({ name: 'ann', pass })).toMatchObject({ reason: 'auth' });
  await joinIo(gate, { name: 'ann', pass: PASSWORD });
  expect(gate.players.find(guest.id).identity.guest).toBeUndefined();

  const client = await tcp((await gate.row('open')).port);
  await client.read(4);
  client.cut();
  for (const n of [0, 1]) {
    client.send(act(n));
    expect(await nextDone(client)).toBe(n);
  }
  expect(gate.players.find(guest.id).session.channel.id).toBe('open');
  await gate.accounts.setPassword('ann', 'a new password');
  await expect.poll(() => gate.players.find(guest.id)).toBeUndefined();

  gate.players.verify(({ request }) => (request.kept ? answers[1] : undefined));
  expect(await gate.ticket({ kept: true })).toMatchObject({ reason: 'auth' });
});

test("in a store outage, clients are told to try again and not the store's words", async () => {
  const store = failingStore();
  const gate = await startAccounts({ store });
  await gate.register('ann');
  store.fail();
  const refusal = { reason: 'unavailable', message: 'Accounts cannot be reached just now. Try again shortly.' };
  expect(await gate.logIn('ann')).toMatchObject(refusal);
  expect(await gate.accounts.check('ann', PASSWORD, { address: '192.0.2.1' })).toMatchObject(refusal);
  store.recover();
  await expect.poll(() => gate.logIn('ann')).toMatchObject({ name: 'ann' });
});

test('when they are off, there are no routes, and a join reads nothing more', async () => {
  const store = new MemoryStore();
  const gate = await startGame(undefined, { store });
  const get = vi.spyOn(store, 'get');
  await gate.join('account:7');
  expect(gate.players.find('account:7')).toBeDefined();
  expect(get.mock.calls.map(([table]) => table)).not.toContain(ACCOUNTS_TABLE);
  expect((await gate.http('POST', '/lobby/accounts/login', {})).status).toBe(404);
  expect(() => gate.use(Accounts)).toThrow('Accounts are off.');
});
