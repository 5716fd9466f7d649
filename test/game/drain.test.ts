import { expect, test } from 'vitest';
import { joinIo, joinTcp, redeem } from '../support/clients.ts';
import { channel, startGate } from '../support/gate.ts';
import { scratch } from '../support/scratch.ts';

const channels = [channel('one'), channel('two'), channel('elsewhere', { host: 'Borealis' })];

test('a drain closes the channel, warns those inside, then ends their sessions and tickets', async () => {
  const gate = await startGate({ channels });
  const inside = [await joinTcp(gate), await joinIo(gate, { resumable: true })];
  const unused = await gate.ticket();
  await joinTcp(gate, { channel: 'two' });
  expect(await gate.rest('POST', '/admin/channels/one/drain', { seconds: 0.2, message: 'Patch day' })).toMatchObject({
    status: 200,
    body: { is_offline: true },
  });
  expect(await gate.ticket()).toMatchObject({ reason: 'unavailable' });
  for (const { notices } of inside) {
    expect(await notices.next()).toEqual({ type: 'drain', seconds: 0.2, message: 'Patch day' });
    expect(await notices.next()).toEqual({ type: 'closed', reason: 'drained', message: 'Patch day' });
  }
  expect((await redeem(unused)).answer).toBe('NO ticket');
  expect([await gate.count('one'), await gate.count('two')]).toEqual([0, 1]);
});

test("a host's drain reaches each of its channels and no other", async () => {
  const gate = await startGate({ channels });
  for (const { id } of channels) await joinTcp(gate, { channel: id });
  await gate.admin.drainHost({ name: 'Aurora', seconds: 0 });
  await expect.poll(gate.admin.listSessions).toMatchObject([{ channel: 'elsewhere' }]);
  expect(Object.keys(await gate.list())).toEqual(['Borealis']);
});

test('whoever enters on an earlier ticket is warned too', async () => {
  const gate = await startGate();
  const answer = await gate.ticket();
  await gate.admin.drainChannel({ id: 'one', seconds: 100 });
  const { seconds } = await (await redeem(answer)).notices.next();
  expect([seconds > 0, seconds <= 100]).toEqual([true, true]);
});

test.each([
  ['cancelling', (gate) => gate.admin.cancelChannelDrain({ id: 'one' })],
  ['reopening', (gate) => gate.admin.updateChannel({ id: 'one', is_offline: false })],
])('%s calls a drain off', async (_, cancel) => {
  const gate = await startGate();
  const client = await joinIo(gate);
  await gate.admin.drainChannel({ id: 'one', seconds: 100 });
  await gate.admin.drainChannel({ id: 'one', seconds: 200 });
  expect(await cancel(gate)).toMatchObject({ is_offline: false, drain: null });
  await client.notices.next(({ type }) => type === 'drain_cancelled');
  expect(client.notices.all.map(({ seconds }) => seconds)).toEqual([100, 200, undefined]);
  expect((await gate.rest('DELETE', '/admin/channels/one/drain')).status).toBe(409);
});

test('cancelling leaves a channel offline that was so before', async () => {
  const gate = await startGate();
  await gate.admin.updateChannel({ id: 'one', is_offline: true });
  await gate.admin.drainChannel({ id: 'one', seconds: 100 });
  expect(await gate.admin.cancelChannelDrain({ id: 'one' })).toMatchObject({ is_offline: true });
});

test('a drained channel stays closed across a restart until it is reopened', async () => {
  const gate = await startGate({ store: undefined, data: scratch() });
  await gate.admin.drainChannel({ id: 'one', seconds: 0 });
  await gate.stop();
  await gate.start();
  expect(await gate.list()).toEqual({});
  await gate.admin.updateChannel({ id: 'one', is_offline: false });
  expect((await joinTcp(gate)).answer).toBe('OK 1');
});

test('an announcement goes to one channel or to everyone', async () => {
  const gate = await startGate({ channels });
  const [first, second] = [await joinTcp(gate), await joinIo(gate, { channel: 'two' })];
  expect(await gate.admin.announce({ channel: 'one', message: 'One' })).toEqual({ sessions: 1 });
  expect(await gate.admin.announce({ message: 'All' })).toEqual({ sessions: 2 });
  expect(
    [await first.notices.next(), await first.notices.next(), await second.notices.next()].map(({ message }) => message),
  ).toEqual(['One', 'All', 'All']);
});
