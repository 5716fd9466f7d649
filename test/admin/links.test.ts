import { Admin, createRealmgate } from 'realmgate';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { service } from '../cluster/service.js';
import { startGate, TOKEN } from '../support/gate.js';

afterEach(() => vi.useRealTimers());

const secretOf = (gate) => new URL(gate.use(Admin).link()).hash.replace('#link=', '');
const redeem = (gate, secret) => gate.http('POST', '/dashboard/sign-in', { secret });
const statusWith = async ({ url }, credential) =>
  (await fetch(`${url}/admin/hosts`, { headers: { authorization: `Bearer ${credential}` } })).status;
const skipMinutes = (minutes) => vi.setSystemTime(Date.now() + minutes * 60_000);

test('a link keeps its secret in the fragment, and works once', async () => {
  const gate = await startGate();
  expect(gate.use(Admin).link().replace(gate.url, '')).toMatch(/^\/dashboard\/#link=\w{12}-[\w-]{32}$/);
  const secret = secretOf(gate);
  expect(await statusWith(gate, secret)).toBe(401);
  const answers = await Promise.all([1, 2, 3].map(() => redeem(gate, secret)));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 401, 401]);
  const { credential } = answers.find(({ status }) => status === 200).body;
  expect(await statusWith(gate, credential)).toBe(200);
  expect(credential).not.toContain(TOKEN);
  expect(gate.logs).toContainEqual(expect.objectContaining({ audit: 'POST /dashboard/sign-in', by: '127.0.0.1' }));
  for (const hidden of [secret, credential]) expect(JSON.stringify(gate.logs)).not.toContain(hidden);
});

test.each([undefined, '', 'made-up', 7, ['a'], TOKEN])('%j is no link', async (secret) => {
  const gate = await startGate();
  secretOf(gate);
  expect((await redeem(gate, secret)).status).toBe(401);
});

test('a link lasts ten minutes, and its credential twelve hours', async () => {
  const gate = await startGate();
  const [early, late] = [secretOf(gate), secretOf(gate)];
  skipMinutes(9);
  const { credential } = (await redeem(gate, early)).body;
  skipMinutes(2);
  expect((await redeem(gate, late)).status).toBe(401);
  skipMinutes(11 * 60);
  expect(await statusWith(gate, credential)).toBe(200);
  skipMinutes(60);
  expect(await statusWith(gate, credential)).toBe(401);
  expect(await statusWith(gate, credential.replace(/^\d+/, String(Date.now() + 60_000)))).toBe(401);
});

test('a credential outlasts a restart, and ends with the token', async () => {
  const gate = await startGate();
  const { credential } = (await redeem(gate, secretOf(gate))).body;
  await gate.stop();
  await gate.start();
  expect(await statusWith(gate, credential)).toBe(200);

  const other = createRealmgate({ listen: { port: 0 }, store: 'memory' }, { adminToken: 'a-new-token' });
  onTestFinished(() => other.stop());
  await other.start();
  expect(await statusWith(other, credential)).toBe(401);
});

test('a link works once at whichever process the browser reaches', async () => {
  const { start } = service();
  const [issuer, other] = [await start(), await start()];
  const secret = secretOf(issuer);
  const signIn = async (gate) => (await gate.http('POST', '/dashboard/sign-in', { secret })).status;
  expect([await signIn(other), await signIn(other), await signIn(issuer)]).toEqual([200, 401, 401]);
});
