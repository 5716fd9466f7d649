import { Client } from 'realmgate/client';
import { expect, onTestFinished, test } from 'vitest';
import { lobby, redeem, tcp } from '../support/clients.ts';
import { channel, startGate, TOKEN } from '../support/gate.ts';

const start = (limits, config) => startGate({ limits: { exempt: [], ...limits }, ...config });
const forwarded = { 'x-forwarded-for': '203.0.113.1' };

function clientOf(gate, options) {
  const client = new Client(gate.url, options);
  onTestFinished(() => client.close());
  return client;
}

async function counts(gate) {
  const { meters } = await gate.admin.readMeters();
  const valuesOf = (name) => Object.fromEntries(meters.find((meter) => meter.name === name).values);
  return { ...valuesOf('realmgate_refusals_total'), ...valuesOf('realmgate_address_refusals_total') };
}

async function expectReported(gate, key, times, advice = `raise limits.${key}`) {
  await expect.poll(() => counts(gate)).toEqual({ limit: times, [key]: times });
  expect(gate.logs.find(({ limit }) => limit === key).msg).toContain(advice);
}

test.each(['socket.io', 'tcp'])(
  '200 guests behind one address list, watch and join by %s at once',
  async (transport) => {
    const gate = await start({}, { channels: [channel('one', { max_connections: 200 })] });
    async function play() {
      const client = clientOf(gate, { transport, timeoutSeconds: 30, retrySeconds: 0 });
      await client.list();
      await new Promise((resolve, reject) => client.watch(resolve, reject));
      await client.join({ channel: 'one', token: (await client.createGuest()).token });
    }
    await Promise.all(Array.from({ length: 200 }, play));
    expect([await gate.count(), await counts(gate)]).toEqual([200, {}]);
  },
);

test('200 guests behind one address watch and join by long polling at once', async () => {
  const gate = await start({}, { channels: [channel('one', { max_connections: 200 })] });
  const connect = () => lobby(gate, { transports: ['polling'] });
  async function play() {
    await (await connect()).ask('watch_servers');
    const { token } = (await gate.http('POST', '/lobby/guests')).body;
    await (await connect()).join({ token });
  }
  await Promise.all(Array.from({ length: 200 }, play));
  expect([await gate.count(), await counts(gate)]).toEqual([200, {}]);
});

test('an address that holds over half of its connections keeps no idle ones', async () => {
  const gate = await start({ connections_per_address: 4 });
  const answers = [];
  for (let count = 0; count < 6; count++) {
    const client = await tcp(Number(new URL(gate.url).port));
    client.send('GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n');
    answers.push(await client.line());
    if (count >= 2) await client.closed;
  }
  expect(answers).toEqual(Array(6).fill('HTTP/1.1 200 OK'));
});

test('a connection too many is told so, on every transport', async () => {
  const gate = await start({ connections_per_address: 1 });
  const { port } = await gate.row('one');
  await Promise.all([lobby(gate), tcp(port)]);
  expect(await gate.http('POST', '/lobby/tickets', { channel: 'one' })).toMatchObject({
    status: 429,
    body: { status: 0, reason: 'limit' },
  });
  expect((await redeem({ port, ticket: 'any' })).answer).toBe('NO limit');
  await expectReported(gate, 'connections_per_address', 2);
  for (const transport of ['socket.io', 'tcp'])
    await expect(clientOf(gate, { transport, retrySeconds: 0 }).join('one')).rejects.toMatchObject({ reason: 'limit' });
  expect(await new Promise((lost) => clientOf(gate).watch(() => {}, lost))).toMatchObject({ reason: 'limit' });
});

test('a request too many is counted once, on every way in', async () => {
  const gate = await start({ requests_per_second: 0.001 });
  const { port } = await gate.row('one');
  expect(await (await lobby(gate)).join()).toMatchObject({ reason: 'limit' });
  expect(await gate.ticket()).toMatchObject({ reason: 'limit' });
  expect((await gate.http('GET', '/lobby/servers')).status).toBe(429);
  expect((await gate.http('GET', '/admin/channels')).status).toBe(429);
  await expect(lobby(gate)).rejects.toThrow();
  await tcp(port);
  expect((await redeem({ port, ticket: 'any' })).answer).toBe('NO limit');
  await expectReported(gate, 'requests_per_second', 6);
  const metrics = await fetch(`${gate.url}/metrics`, { headers: { authorization: `Bearer ${TOKEN}` } });
  expect(await metrics.text()).toContain('realmgate_refusals_total{reason="limit"} 6');
});

test.each([
  ['guests_per_hour', '/lobby/guests'],
  ['reservations_per_address', '/lobby/tickets'],
])('passing %s is reported with that key, or with trust_proxy for a forwarded request', async (key, path) => {
  for (const [headers, trust_proxy, advice] of [
    [{}, [], undefined],
    [forwarded, ['loopback'], undefined],
    [forwarded, [], 'trust_proxy'],
  ]) {
    const gate = await start({ [key]: 1 }, { trust_proxy });
    const post = async () => (await gate.http('POST', path, { channel: 'one' }, headers)).status;
    expect([await post(), await post()]).toEqual([200, 429]);
    await expectReported(gate, key, 1, advice);
  }
});

test('a connection too many from an unknown proxy is logged with trust_proxy', async () => {
  const gate = await start({ connections_per_address: 1 });
  await lobby(gate, { extraHeaders: forwarded });
  expect(await gate.ticket({}, forwarded)).toMatchObject({ reason: 'limit' });
  await expectReported(gate, 'connections_per_address', 1, 'trust_proxy');
});
