import { expect, test } from 'vitest';
import { Bag, closed, tokenOf } from '../players/support.ts';
import { joinIo } from '../support/clients.ts';
import { ending, PASSWORD, startAccounts, startTwo } from './support.ts';

const LINKED = { reason: 'auth', problem: 'already_linked' };

test("a guest who registers plays on, keeps the progress, and leaves the guest's token useless", async () => {
  const [a, b] = await startTwo();
  const { id, token, client } = await a.richGuest();
  expect(await client.register('Ann', PASSWORD)).toMatchObject({ id });
  await client.changePassword(PASSWORD, 'a new password');
  await client.flush();
  expect(await b.ticket({ token })).toMatchObject(LINKED);
  expect(await b.register('bob', { guest: token })).toMatchObject({ problem: 'already_linked' });

  // A reset ends the session that began as a guest's.
  const ended = ending(client);
  const { password } = await b.admin.resetPassword({ name: 'ann' });
  expect(await ended).toMatchObject({ reason: 'kicked' });
  await client.logIn('ann', password);
  await client.join('two');
  expect(b.players.find(id).get(Bag).gold).toBe(7);
  expect(b.players.find(id).identity.guest).toBeUndefined();

  await a.admin.deleteAccount({ name: 'ann' });
  expect(await a.ticket({ token })).toMatchObject(LINKED);
});

test('a registration that is refused leaves the guest as they were', async () => {
  const gate = await startAccounts();
  await gate.register('ann');
  const { token, client } = await gate.richGuest();
  await expect(client.register('ann', PASSWORD)).rejects.toMatchObject({ problem: 'name_taken' });
  expect(await gate.register('bob', { guest: `${token}x` })).toMatchObject({ reason: 'auth' });
  expect(client.token).toBe(token);
  await client.join('one');
});

test.each([
  ['an account', async (gate) => (await gate.register('ann')).token],
  ['a JWT', () => tokenOf('ann', { tier: 2 })],
])("%s that has not played takes a guest's progress, once", async (_, logIn) => {
  const [a, b] = await startTwo();
  const [guest, other] = [await a.richGuest(), await a.richGuest()];
  const client = b.client(await logIn(a));
  await client.linkGuest(guest.token);
  await client.linkGuest(guest.token);
  await client.join('two');
  expect(b.players.find(guest.id).get(Bag).gold).toBe(7);
  expect(await a.ticket({ token: guest.token })).toMatchObject(LINKED);
  await expect(client.linkGuest(other.token)).rejects.toMatchObject({ problem: 'has_progress' });
  const rival = a.client(await tokenOf('bob'));
  await expect(rival.linkGuest(guest.token)).rejects.toMatchObject({ problem: 'already_linked' });
});

test('a link hides no progress, and needs proof of both sides', async () => {
  const gate = await startAccounts();
  const [guest, other] = [await gate.richGuest(), await gate.richGuest()];
  for (const token of [await tokenOf('ann'), (await gate.register('bob')).token]) {
    await joinIo(gate, { token });
    expect(await gate.post('link', { token, guest: guest.token })).toMatchObject({ problem: 'has_progress' });
  }
  for (const [token, proof] of [
    [other.token, guest.token],
    ['nonsense', guest.token],
    [await tokenOf('cy'), guest.id],
  ])
    expect(await gate.post('link', { token, guest: proof })).toMatchObject({ reason: 'auth' });
  await guest.client.join('one');
});

test('of several who claim one guest at once, one gets it', async () => {
  const gate = await startAccounts();
  const { token: guest } = await gate.richGuest();
  const tokens = [await tokenOf('ann'), await tokenOf('bob'), (await gate.register('cy')).token];
  const claims = [gate.register('di', { guest }), ...tokens.map((token) => gate.post('link', { token, guest }))];
  const problems = (await Promise.all(claims)).map(({ problem }) => problem);
  expect(problems.sort()).toEqual([...Array(3).fill('already_linked'), undefined]);
});

test("a link escapes no ban, and a ban of the login service's id still counts", async () => {
  const gate = await startAccounts();
  const [guest, banned] = [await gate.richGuest(), await gate.richGuest()];
  const [ann, bob] = [await tokenOf('ann', { tier: 2 }), await tokenOf('bob')];
  for (const id of [banned.id, 'bob']) await gate.admin.ban({ id });
  expect(await gate.post('link', { token: bob, guest: guest.token })).toMatchObject({ reason: 'banned' });
  expect(await gate.register('cy', { guest: banned.token })).toMatchObject({ reason: 'banned' });

  await gate.post('link', { token: ann, guest: guest.token });
  const client = await joinIo(gate, { token: ann });
  expect(gate.players.find(guest.id).identity).toMatchObject({ subject: 'ann', claims: { tier: 2 } });
  await gate.admin.ban({ id: 'ann' });
  expect(await closed(client)).toMatchObject({ reason: 'banned' });
  expect(await gate.ticket({ token: ann })).toMatchObject({ reason: 'banned' });
});

test('a plugin finds the id behind a link, and an operator undoes it', async () => {
  const gate = await startAccounts();
  const { id, token } = await gate.richGuest();
  await gate.post('link', { token: await tokenOf('ann'), guest: token });
  expect(await gate.gold(await gate.accounts.idOf('ann'))).toBe(7);
  expect(await gate.admin.unlinkGuest({ subject: 'ann' })).toEqual({ subject: 'ann', guest: id });
  expect(await gate.accounts.idOf('ann')).toBe('ann');
  expect(await gate.ticket({ token })).toMatchObject({ status: 1 });
  await expect(gate.admin.unlinkGuest({ subject: id })).rejects.toMatchObject({ code: 'not_found' });
});
