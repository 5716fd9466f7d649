import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Admin, createRealmgate, Http } from 'realmgate';
import { expect, onTestFinished, test, vi } from 'vitest';
import { builtInOperations } from '../../src/app/built-ins.js';
import { MemoryStore } from '../../src/store/index.js';
import { startGate, TOKEN } from '../support/gate.js';
import { scratch } from '../support/scratch.js';

const statusOf = async (url, token, method = 'GET') =>
  (await fetch(url, { method, headers: token === undefined ? {} : { authorization: `Bearer ${token}` } })).status;

async function start(config, adminToken = undefined) {
  vi.stubEnv('REALMGATE_ADMIN_TOKEN', undefined);
  const gate = createRealmgate({ listen: { port: 0 }, ...config }, { adminToken });
  onTestFinished(() => gate.stop());
  await gate.start();
  return gate;
}

test('every operation, /metrics and any unknown admin route need the token', async () => {
  const gate = await startGate();
  const routes = [...Object.values(builtInOperations).map(({ route }) => route), 'GET /metrics', 'GET /admin/nothing'];
  for (const [method, path] of routes.map((route) => route.split(' '))) {
    for (const token of [undefined, '', 'wrong', `${TOKEN}x`, TOKEN.toUpperCase()])
      expect(await statusOf(gate.url + path, token, method), `${method} ${path} with ${token}`).toBe(401);
  }
  expect(await statusOf(`${gate.url}/admin/channels?token=${TOKEN}`)).toBe(401);
  expect(await statusOf(`${gate.url}/admin/nothing`, TOKEN)).toBe(404);
});

test('health, the pages and the API description are open', async () => {
  const gate = await startGate();
  for (const path of ['/healthz', '/readyz', '/openapi.json', '/dashboard/', '/inspector/', '/theme.css'])
    expect(await statusOf(gate.url + path), path).toBe(200);
});

test('a flood of wrong tokens is slowed, and does not lock the operator out', async () => {
  const gate = await startGate({ limits: { exempt: [], requests_per_second: 0.5 } });
  const statuses = [];
  for (let index = 0; index < 30; index++) statuses.push(await statusOf(`${gate.url}/admin/hosts`, 'guess'));
  expect(new Set(statuses)).toEqual(new Set([401, 429]));
  expect(await statusOf(`${gate.url}/admin/hosts`, TOKEN)).toBe(200);
  expect(JSON.stringify(gate.logs)).not.toContain('guess');
});

test('with none given, a random token is kept privately in data and outlasts a restart', async () => {
  const data = scratch();
  const gate = await start({ data });
  const { token } = gate.use(Admin);
  expect(token).toMatch(/^[\w-]{43}$/);
  expect(readFileSync(join(data, 'admin-token'), 'utf8').trim()).toBe(token);
  expect(statSync(join(data, 'admin-token')).mode & 0o077).toBe(0);
  await gate.stop();
  await gate.start();
  expect(await statusOf(`${gate.url}/admin/hosts`, token)).toBe(200);
});

test('a token file works as an editor saves it', async () => {
  const data = scratch();
  writeFileSync(join(data, 'admin-token'), '\uFEFF my-own-token \r\n');
  expect(await statusOf(`${(await start({ data })).url}/admin/hosts`, 'my-own-token')).toBe(200);
});

test('a token file that cannot be read stops the start', async () => {
  const data = scratch();
  mkdirSync(join(data, 'admin-token'));
  await expect(start({ data })).rejects.toMatchObject({
    code: 'data',
    message: expect.stringContaining('Cannot read'),
  });
});

test.each(['', '  ', 'two words', 'pässword'])('the token %j stops the start', async (token) => {
  await expect(start({ store: 'memory' }, token)).rejects.toThrow(/REALMGATE_ADMIN_TOKEN is empty, or holds/);
});

test('processes that share a store agree on a token', async () => {
  const store = new MemoryStore({ shared: true });
  const [one, other] = await Promise.all([start({ store, data: scratch() }), start({ store, data: scratch() })]);
  expect(await statusOf(`${other.url}/admin/hosts`, one.use(Admin).token)).toBe(200);
});

test('an admin port takes everything for operators off the public one', async () => {
  const gate = await startGate({ listen: { port: 0, admin: { port: 0 } } });
  const { adminUrl } = gate.use(Http);
  for (const path of ['/admin/hosts', '/metrics', '/openapi.json', '/dashboard/', '/inspector/'])
    expect([await statusOf(gate.url + path, TOKEN), await statusOf(adminUrl + path, TOKEN)], path).toEqual([404, 200]);
  expect(await statusOf(`${adminUrl}/admin/hosts`)).toBe(401);
  expect(await statusOf(`${adminUrl}/lobby/servers`)).toBe(404);
  expect(gate.use(Admin).link()).toContain(adminUrl);
});
