import { Admission } from 'realmgate';
import { Client } from 'realmgate/client';
import { expect, test } from 'vitest';
import { MemoryStore } from '../../src/store/index.ts';
import { joined, startBehindProxy, TRANSPORTS } from '../client/support.ts';
import { Inbox, joinIo, lobby, redeem, tcp } from '../support/clients.ts';
import { channel, plugin, startGate } from '../support/gate.ts';

const from = (address) => ({ 'x-forwarded-for': address });
const behindProxy = { trust_proxy: ['loopback'] };

test('a banned address is told so on every way in, and can still list and operate', async () => {
  const gate = await startGate();
  const early = await gate.ticket();
  const { body } = await gate.rest('POST', '/admin/address-bans', { address: '127.0.0.9/8', seconds: 600 });
  const { until } = body;
  expect(body).toMatchObject({ address: '127.0.0.0/8', until: expect.stringMatching(/^2.*Z$/) });
  const refusal = { status: 0, reason: 'banned', until };
  for (const path of ['/lobby/tickets', '/lobby/guests'])
    expect(await gate.http('POST', path, { channel: 'one' })).toMatchObject({ status: 403, body: refusal });
  expect(await (await lobby(gate)).join()).toMatchObject(refusal);
  expect((await redeem(early)).answer).toBe('NO banned');
  for (const transport of ['socket.io', 'tcp'])
    await expect(new Client(gate.url, { transport }).join('one')).rejects.toMatchObject({ reason: 'banned', until });
  expect(await gate.list()).toHaveProperty('Aurora');
  expect((await gate.rest('GET', '/admin/address-bans')).body).toEqual([body]);
  expect((await gate.rest('DELETE', '/admin/address-bans/127.0.0.0%2F8')).body).toEqual(body);
  await joinIo(gate);
});

test('a ban in one process frees the seats, tickets and places of its range in another', async () => {
  const store = new MemoryStore({ shared: true });
  const owner = await startGate({ ...behindProxy, store, channels: [channel('one', { max_connections: 3 })] });
  const gateway = await startGate({ ...behindProxy, store, channels: [] });
  await expect.poll(gateway.list).toHaveProperty('Aurora');
  const squatter = await joinIo(gateway, { resumable: true }, { extraHeaders: from('203.0.113.1') });
  await gateway.ticket({}, from('203.0.113.2'));
  await joinIo(gateway, {}, { extraHeaders: from('203.0.114.1') });
  async function queue(address) {
    const client = await lobby(gateway, { extraHeaders: from(address) });
    const answer = client.join({ queue: true });
    await client.events('queue_position').next();
    return { answer };
  }
  const [banned, honest] = [await queue('203.0.113.3'), await queue('203.0.114.2')];

  await gateway.admin.banAddress({ address: '203.0.113.0/24', message: 'No squatting.' });
  expect(await squatter.notices.next()).toEqual({ type: 'closed', reason: 'banned', message: 'No squatting.' });
  expect(await banned.answer).toEqual({ status: 0, reason: 'banned', message: 'No squatting.' });
  expect(await honest.answer).toMatchObject({ status: 1 });
  expect(await owner.count()).toBe(2);

  const restarted = await startGate({ ...behindProxy, store, channels: [channel('two')] });
  expect(await restarted.ticket({ channel: 'two' }, from('203.0.113.9'))).toMatchObject({ reason: 'banned' });
});

test.skipIf(process.platform !== 'linux')('a ban clears an open channel of that address alone', async () => {
  const gate = await startGate({ channels: [channel('one', { admission: 'open' })] });
  const { port } = await gate.row('one');
  const walkIn = (localAddress) => tcp(port, { localAddress });
  const [eve] = [await walkIn('127.0.0.2'), await walkIn('127.0.0.3')];
  await expect.poll(gate.count).toBe(2);
  await gate.admin.banAddress({ address: '127.0.0.2' });
  await eve.closed;
  await (
    await walkIn('127.0.0.2')
  ).closed;
  expect(await gate.admin.listSessions()).toMatchObject([{ address: '127.0.0.3' }]);
});

test.each(TRANSPORTS)('a client on %s whose address is banned during a drop hears of it', async (transport) => {
  const { gate, proxy, url } = await startBehindProxy(transport);
  const client = await joined(url, { transport });
  proxy.swallow();
  await gate.admin.banAddress({ address: '127.0.0.1' });
  proxy.cut();
  expect(await client.seen.closed.next()).toMatchObject({ reason: 'banned' });
});

test('a ban that comes while the checks run leaves no ticket', async () => {
  const checks = new Inbox();
  const slow = plugin(({ use }) => use(Admission).check(() => new Promise((resolve) => checks.push(resolve))));
  const gate = await startGate({ plugins: [slow] });
  const answer = gate.ticket();
  const pass = await checks.next();
  await gate.admin.banAddress({ address: '127.0.0.1' });
  pass();
  expect([(await answer).reason, await gate.count()]).toEqual(['banned', 0]);
});

test('an IPv6 address is banned with its /64, and the longest of overlapping bans counts', async () => {
  const gate = await startGate(behindProxy);
  const ask = (address) => gate.ticket({}, from(address));
  await gate.admin.banAddress({ address: '2001:db8:0:1::7', message: 'For good.' });
  expect([(await ask('2001:db8:0:1:f::1')).reason, (await ask('2001:db8:0:2::7')).status]).toEqual(['banned', 1]);
  await gate.admin.banAddress({ address: '2001:db8::/32', seconds: 0.1 });
  expect(await ask('2001:db8:0:1::7')).toEqual({ status: 0, reason: 'banned', message: 'For good.' });
  await expect.poll(async () => (await ask('2001:db8:0:2::7')).status).toBe(1);
  expect(await gate.admin.listAddressBans()).toMatchObject([{ address: '2001:db8:0:1::/64' }]);
});

test('the console bans, lists and lifts, and names what is wrong', async () => {
  const gate = await startGate();
  const run = async (line) => (await gate.admin.runCommand({ line })).output;
  await run('banip 203.0.113.0/24 seconds=60 Cool down');
  expect(await run('ipbans')).toMatch(/203.0.113.0\/24 +Cool down/);
  await expect(run('unbanip 203.0.113.7')).rejects.toThrow('"203.0.113.7" is not banned');
  await expect(run('banip 203.0.113')).rejects.toThrow('Expected an IP address');
  await run('unbanip 203.0.113.0/24');
  expect(await run('ipbans')).toBe('None.');
});
