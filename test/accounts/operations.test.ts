import { join } from 'node:path';
import { expect, test } from 'vitest';
import { exportStore, importStore } from '../../src/store/index.ts';
import { closed, tokenOf } from '../players/support.ts';
import { joinIo } from '../support/clients.ts';
import { scratch } from '../support/scratch.ts';
import { PASSWORD, startAccounts, startTwo } from './support.ts';

test('accounts are listed by name in pages, and found by the start of a name or by id', async () => {
  const [a, b] = await startTwo();
  const names = ['Al', 'ann', 'Ann Lee', 'bob', 'Émile', '小白'];
  const ids = [];
  for (const name of names.toReversed()) ids.unshift((await a.register(name)).id);
  const list = async (query) => (await b.rest('GET', `/admin/auth/accounts?${new URLSearchParams(query)}`)).body;
  const namesIn = async (query) => (await list(query)).map(({ name }) => name);

  expect(await namesIn({ search: '' })).toEqual(names);
  expect(await namesIn({ limit: 2, after: 'ANN' })).toEqual(['Ann Lee', 'bob']);
  expect(await namesIn({ search: 'AN' })).toEqual(['ann', 'Ann Lee']);
  expect(await namesIn({ search: 'a', after: 'ann' })).toEqual(['Ann Lee']);
  expect(await namesIn({ search: 'E\u0301' })).toEqual(['Émile']);
  expect(await namesIn({ search: 'account:0' })).toEqual([]);
  const ban = await b.admin.ban({ id: ids[3] });
  const time = expect.stringMatching(/^\d{4}-/);
  expect(await list({ search: ids[3] })).toEqual([
    { name: 'bob', id: ids[3], created_at: time, last_login_at: time, last_address: '192.0.2.1', ban },
  ]);
});

test('a reset ends every login in every process, and no password reaches the log', async () => {
  const [a, b] = await startTwo();
  const { id, token } = await a.register('Ann Lee');
  const client = await joinIo(a, { token });
  expect(await b.admin.getAccount({ name: 'ann lee' })).toMatchObject({ id, players: [id] });

  const { password } = (await b.rest('POST', '/admin/auth/accounts/ann%20lee/reset', {})).body;
  expect(await closed(client)).toMatchObject({ reason: 'kicked' });
  expect(await a.ticket({ token })).toMatchObject({ reason: 'auth' });
  expect(await a.logIn('ann lee')).toMatchObject({ problem: 'wrong_password' });
  await joinIo(a, { token: (await a.logIn('ann lee', password)).token });

  expect(await b.admin.resetPassword({ name: 'ann lee', password: PASSWORD })).not.toHaveProperty('password');
  expect(await a.logIn('ann lee')).toMatchObject({ id });
  expect(b.logs.filter(({ audit }) => audit)).toHaveLength(2);
  for (const secret of [password, PASSWORD]) expect(JSON.stringify(b.logs)).not.toContain(secret);
  await expect(b.admin.resetPassword({ name: 'bob' })).rejects.toMatchObject({ code: 'not_found' });
});

test("a deleted account's logins end, and whoever takes its name gets nothing of it", async () => {
  const gate = await startAccounts();
  const { id, token } = await gate.register('ann');
  const client = await joinIo(gate, { token });
  await gate.accounts.delete('ANN');
  expect(await closed(client)).toMatchObject({ reason: 'kicked' });
  expect(await gate.accounts.find('ann')).toBeUndefined();
  expect((await gate.register('ann')).id).not.toBe(id);
  expect(await gate.ticket({ token })).toMatchObject({ reason: 'auth' });
});

test('passwords, tokens and links are in an export', async () => {
  const [original, restored] = [{ data: scratch() }, { data: scratch() }].map((one) => ({ ...one, store: undefined }));
  const gate = await startAccounts(original);
  const guests = [await gate.richGuest(), await gate.richGuest()];
  const { token } = await gate.register('ann', { guest: guests[0].token });
  await gate.post('link', { token: await tokenOf('bob'), guest: guests[1].token });
  await gate.stop();

  const path = join(scratch(), 'backup.jsonl');
  await exportStore(original, path);
  await importStore(restored, path);
  const copy = await startAccounts(restored);
  expect(await copy.gold((await copy.logIn('ann')).id)).toBe(7);
  expect(await copy.ticket({ token })).toMatchObject({ status: 1 });
  expect(await copy.accounts.idOf('bob')).toBe(guests[1].id);
  expect(await copy.ticket({ token: guests[0].token })).toMatchObject({ problem: 'already_linked' });
});
