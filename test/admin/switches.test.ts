import { expect, test } from 'vitest';
import { service } from '../cluster/service.js';
import { joinIo, joinTcp, lobby, tcp } from '../support/clients.js';
import { channel, startGate } from '../support/gate.js';

const ARENA = { kind: 'arena', host: 'Aurora', max_connections: 4, joinable: true };

test('an announcement counts only those that it is sent to', async () => {
  const gate = await startGate({ channels: [channel('one', { admission: 'open' }), channel('two', { host: 'B' })] });
  await Promise.all([tcp((await gate.row('one')).port), joinIo(gate), joinTcp(gate, { channel: 'two' })]);
  await expect.poll(() => gate.admin.countSessions({ host: 'Aurora' })).toEqual({ sessions: 2, untold: 1 });
  expect(await gate.admin.announce({ message: 'Hi' })).toEqual({ sessions: 2, untold: 1 });
  expect(await gate.admin.announce({ channel: 'two', message: 'Hi' })).toEqual({ sessions: 1 });
});

test("an offline host's message reaches those who ask by channel, host, address or room", async () => {
  const gate = await startGate({ rooms: [ARENA] });
  const { port } = await gate.row('one');
  await gate.admin.runCommand({ line: 'host-offline Aurora Back at one.' });
  const refusal = { status: 0, reason: 'unavailable', message: 'Back at one.' };
  for (const request of [{ channel: 'one' }, { host_name: 'Aurora' }, { host: '127.0.0.1', port }, { room: 'arena' }])
    expect(await gate.ticket({ channel: undefined, ...request })).toMatchObject(refusal);
  expect(await (await lobby(gate)).join()).toMatchObject(refusal);
});

test('under two drains, players hear of the one that ends first', async () => {
  const gate = await startGate();
  const { notices } = await joinTcp(gate);
  await gate.admin.drainHost({ name: 'Aurora', seconds: 100, message: 'Soon' });
  await gate.admin.drainChannel({ id: 'one', seconds: 900, message: 'Later' });
  await gate.admin.cancelHostDrain({ name: 'Aurora' });
  await gate.admin.cancelChannelDrain({ id: 'one' });
  await notices.next(({ type }) => type === 'drain_cancelled');
  expect(notices.all.map(({ message }) => message)).toEqual(['Soon', 'Later', undefined]);
});

test("a host's channels go back to the file's seats and versions, and keep their other changes", async () => {
  const gate = await startGate({ channels: [channel('one', { max_connections: 3, versions: ['1'] }), channel('two')] });
  await gate.admin.updateHost({ name: 'Aurora', max_connections: 1000, versions: ['2'] });
  await gate.admin.updateChannel({ id: 'two', listed: false });
  const overridden = async () => (await gate.admin.listChannels()).map((one) => one.overridden);
  expect(await overridden()).toEqual([
    { max_connections: 3, versions: ['1'] },
    { versions: null, listed: true },
  ]);
  await gate.admin.restoreHost({ name: 'Aurora' });
  expect(await overridden()).toEqual([{}, { listed: true }]);
  expect(await gate.admin.restoreChannel({ id: 'two' })).toMatchObject({ listed: true, overridden: {} });
});

test('a host is removed once it has no channel, and no kind of room in any process', async () => {
  const { start } = service();
  await start({ rooms: [ARENA] });
  const gate = await start();
  await gate.admin.addChannel({ id: 'x', host: 'Auorra', name: 'x', ip: '127.0.0.1', port: 1, max_connections: 1 });
  for (const name of ['Auorra', 'Aurora'])
    await expect(gate.admin.removeHost({ name })).rejects.toMatchObject({ code: 'conflict' });
  await gate.admin.removeChannel({ id: 'x' });
  await gate.admin.removeHost({ name: 'Auorra' });
  expect(await gate.admin.listHosts()).toMatchObject([{ name: 'Aurora' }]);
});

test('the sessions of several processes are paged, and found by their number', async () => {
  const { start } = service();
  const gates = [await start({ channels: [channel('one')] }), await start({ channels: [channel('two')] })];
  for (let round = 0; round < 3; round++) await Promise.all([joinTcp(gates[0]), joinTcp(gates[1], { channel: 'two' })]);
  const list = (query, at = 0) => gates[at].admin.listSessions(query);
  await expect.poll(list).toHaveLength(6);
  expect([...(await list({ limit: 4, offset: 4 })), ...(await list({ limit: 4 }, 1))]).toEqual(await list());
  expect(await list({ search: '#3' })).toMatchObject([{ session: 3 }, { session: 3 }]);
  expect(await list({ search: 'Two #2' })).toMatchObject([{ channel: 'two', session: 2 }]);
});
