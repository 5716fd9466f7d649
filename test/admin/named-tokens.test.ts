import { Admin, defineOperation, Operations } from 'realmgate';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { builtInOperations } from '../../src/app/built-ins.js';
import { AUDIT_TABLE, MemoryStore } from '../../src/store/index.js';
import { service } from '../cluster/service.js';
import { joinTcp } from '../support/clients.js';
import { plugin, startGate } from '../support/gate.js';

const as = (gate, token) => (method, path, body) => gate.http(method, path, body, { authorization: `Bearer ${token}` });
const tokenOf = async (gate, name, access) => (await gate.admin.createToken({ name, access })).token;

test("each access reaches its own routes and no others, and a plugin's are closed until it opens them", async () => {
  const own = (path, access) =>
    defineOperation({ route: `GET /admin/${path}`, access, summary: '-', input: z.object({}), output: z.object({}) });
  const offers = plugin(({ use }) => {
    for (const operation of [own('secrets'), own('reports', 'moderate')]) use(Operations).handle(operation, () => ({}));
    use(Admin).route({ method: 'GET', url: '/admin/raw', handler: () => ({}) });
  });
  const gate = await startGate({ plugins: [offers] });
  const builtIn = Object.values(builtInOperations).map(({ route }) => route);
  const routes = [...builtIn, 'GET /admin/secrets', 'GET /admin/reports', 'GET /admin/raw'];
  async function reachedWith(access) {
    const call = as(gate, await tokenOf(gate, access, access));
    const reached = [];
    // With a key that no operation takes, nothing is changed.
    for (const route of routes) if ((await call(...`${route}?no=1`.split(' '))).status !== 403) reached.push(route);
    return reached;
  }
  const [look, moderate] = [await reachedWith('look'), await reachedWith('moderate')];
  expect(look.filter((route) => !route.startsWith('GET'))).toEqual([]);
  expect(routes.filter((route) => route.startsWith('GET') && !look.includes(route)).sort()).toEqual([
    'GET /admin/auth/tokens',
    'GET /admin/raw',
    'GET /admin/reports',
    'GET /admin/secrets',
    'GET /admin/stored/players/:id/export',
    'GET /admin/traces/:id',
  ]);
  expect(moderate.filter((route) => !look.includes(route)).sort()).toEqual([
    'DELETE /admin/address-bans/:address',
    'DELETE /admin/open-rooms/:id',
    'DELETE /admin/players/:id/ban',
    'DELETE /admin/sessions/:id',
    'DELETE /admin/stored/rankings/:name/:id',
    'GET /admin/reports',
    'POST /admin/address-bans',
    'POST /admin/announcements',
    'POST /admin/players/:id/ban',
  ]);
});

test('a token works in every process until it is revoked, is never kept, and names its holder', async () => {
  const { owner, gateway, other } = await service().ownerAndGateways();
  const token = await tokenOf(other, ' Mira ', 'admin');
  const mira = as(gateway, token);
  await expect
    .poll(async () => (await mira('GET', '/dashboard/operator')).body)
    .toEqual({ name: 'mira', access: 'admin' });
  await expect(tokenOf(owner, 'MIRA', 'look')).rejects.toMatchObject({ code: 'conflict' });
  await joinTcp(owner);
  await mira('POST', '/admin/announcements', { message: 'Hello' });
  await mira('POST', '/admin/commands', { line: 'kick 1 Enough' });
  expect(owner.logs).toContainEqual(
    expect.objectContaining({ audit: 'POST /admin/announcements', by: 'mira@127.0.0.1' }),
  );
  await expect
    .poll(() => other.admin.listAudit({ search: 'MIRA@' }))
    .toMatchObject([
      { route: 'POST /admin/commands', input: '{"command":"kick"}', by: 'mira@127.0.0.1', failure: null },
      { input: expect.stringContaining('"address":"127.0.0.1"'), by: 'mira@127.0.0.1 in the console' },
      { route: 'POST /admin/announcements' },
    ]);
  expect(await other.admin.listAudit({ search: 'look' })).toMatchObject([{ failure: 'conflict' }]);
  expect(JSON.stringify([other.logs, await other.admin.listTokens(), await other.admin.listAudit()])).not.toContain(
    token,
  );
  await owner.admin.revokeToken({ name: 'mira' });
  await expect.poll(async () => (await mira('GET', '/admin/hosts')).status).toBe(401);
});

test("signing out ends a link's credential in every process, and after a restart", async () => {
  const { start } = service();
  const [first, second] = [await start(), await start()];
  const secret = new URL(first.use(Admin).link()).hash.replace('#link=', '');
  const { credential } = (await first.http('POST', '/dashboard/sign-in', { secret })).body;
  const statusAt = async (gate) => (await as(gate, credential)('GET', '/admin/hosts')).status;
  expect(await statusAt(second)).toBe(200);
  await as(first, credential)('POST', '/dashboard/sign-out');
  expect([await statusAt(first), await statusAt(await start())]).toEqual([401, 401]);
  await expect.poll(() => statusAt(second)).toBe(401);
});

test('audit lines are paged, and only the latest are kept', async () => {
  const store = new MemoryStore();
  const gate = await startGate({ store });
  const old = Array.from({ length: 10_000 }, (_, at) => ({ doc: { id: `9${String(at).padStart(15, '0')}` } }));
  await store.put(AUDIT_TABLE, old);
  for (const message of ['a', 'b', 'c']) await gate.admin.announce({ message });
  const [c, b] = await gate.admin.listAudit({ limit: 2 });
  const [a] = await gate.admin.listAudit({ after: b.id });
  expect([a, b, c].map(({ input }) => JSON.parse(input).message)).toEqual(['a', 'b', 'c']);
  await expect.poll(() => store.get(AUDIT_TABLE, old.at(-1).doc.id)).toBeUndefined();
});

test('errors of every process are listed with their stacks, and repeats are counted', async () => {
  const faulty = plugin(({ command, log }) => {
    command('fail', { help: '-', run: () => undefined.gold });
    log.error('Shop %d is empty', 7);
  }, 'shop');
  const { owner, gateway } = await service().ownerAndGateways({ owner: { plugins: [faulty] } });
  for (let times = 0; times < 2; times++) await owner.rest('POST', '/admin/commands', { line: 'fail' });
  expect(await gateway.admin.listErrors({ plugin: 'shop' })).toMatchObject([
    { message: expect.stringContaining("reading 'gold'"), stack: expect.stringContaining('test.ts'), count: 2 },
    { message: 'Shop 7 is empty', stack: null, count: 1, process: owner.id },
  ]);
});
