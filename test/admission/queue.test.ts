import { expect, test } from 'vitest';
import { joinIo, lobby, redeem } from '../support/clients.ts';
import { channel, startGate } from '../support/gate.ts';

async function fullGate(limits) {
  const gate = await startGate({ channels: [channel('one', { max_connections: 1 })], limits });
  return { gate, sitter: await joinIo(gate) };
}

async function queue(gate, request) {
  const client = await lobby(gate);
  const answer = client.join({ queue: true, ...request });
  return Object.assign(client, { answer, place: await client.events('queue_position').next() });
}

test('freed and added seats go to the queue in order, never to a newcomer', async () => {
  const { gate, sitter } = await fullGate();
  const waiting = [await queue(gate), await queue(gate), await queue(gate), await queue(gate)];
  expect(waiting.map(({ place }) => [place.position, place.size, place.wait])).toEqual(
    [1, 2, 3, 4].map((n) => [n, n, null]),
  );

  await sitter.ask('leave_channel');
  expect(await sitter.join()).toMatchObject({ reason: 'full' });
  expect(await waiting[0].answer).toEqual({ status: 1, session: 1 });

  await gate.admin.updateChannel({ id: 'one', max_connections: 3 });
  expect([await waiting[1].answer, await waiting[2].answer]).toMatchObject([{ session: 2 }, { session: 3 }]);
  const moved = await waiting[3].events('queue_position').next(({ position }) => position === 1);
  expect(moved).toMatchObject({ size: 1, wait: expect.any(Number) });
  expect(await gate.admin.listQueues()).toEqual([{ channel: 'one', size: 1 }]);
  expect(await gate.count()).toBe(3);
});

test('a short drop keeps the place', async () => {
  const { gate, sitter } = await fullGate();
  const [first, second] = [await queue(gate), await queue(gate)];
  first.socket.close();
  await expect.poll(async () => (await gate.http('GET', '/')).body.connections).toBe(2);
  const back = await queue(gate, { ticket: first.place.ticket });
  expect(back.place.position).toBe(1);
  sitter.socket.close();
  expect(await back.answer).toMatchObject({ status: 1 });
  await second.events('queue_position').next(({ position }) => position === 1);
});

test('a seat that comes up during a drop waits for its client', async () => {
  const { gate, sitter } = await fullGate();
  const first = await queue(gate);
  first.socket.close();
  await expect.poll(async () => (await gate.http('GET', '/')).body.connections).toBe(1);
  await sitter.ask('leave_channel');
  expect(await (await lobby(gate)).join({ ticket: first.place.ticket })).toEqual({ status: 1, session: 1 });
});

test('a long drop loses the place, and a client that stays keeps it', async () => {
  const { gate } = await fullGate({ queue_grace_seconds: 0.2 });
  const [first, second] = [await queue(gate), await queue(gate)];
  first.socket.close();
  expect(await second.events('queue_position').next(({ position }) => position === 1)).toMatchObject({ size: 1 });
  expect(await gate.ticket({ ticket: first.place.ticket })).toMatchObject({ reason: 'ticket' });
});

test('leaving or asking for something else gives the place up at once', async () => {
  const { gate } = await fullGate();
  const [leaves, changes] = [await queue(gate), await queue(gate)];
  await leaves.ask('leave_channel');
  await changes.join({ channel: 'unknown' });
  expect(await gate.admin.listQueues()).toEqual([]);
  expect([await leaves.answer, await changes.answer]).toMatchObject([{ reason: 'request' }, { reason: 'request' }]);
});

test('an HTTP client queues by asking again with its ticket', async () => {
  const { gate, sitter } = await fullGate();
  const queued = await gate.http('POST', '/lobby/tickets', { host_name: 'Aurora', queue: true });
  expect(queued).toMatchObject({ status: 202, body: { status: 2, position: 1, size: 1, channel: 'one' } });
  const answer = gate.ticket({ ticket: queued.body.ticket });
  expect((await redeem({ ...(await gate.row('one')), ticket: queued.body.ticket })).answer).toBe('NO ticket');
  await sitter.ask('leave_channel');
  await answer;
  expect((await redeem(await gate.ticket({ ticket: queued.body.ticket }))).answer).toBe('OK 1');
});

test('an HTTP client gives up its place or its ticket at once, and never a session', async () => {
  const { gate, sitter } = await fullGate();
  const leave = ({ channel, ticket }) => gate.http('POST', '/lobby/leave', { channel, ticket });
  const [first, second] = [await gate.ticket({ queue: true }), await gate.ticket({ queue: true })];
  expect(await leave(first)).toEqual({ status: 200, body: { status: 1 } });
  expect(await gate.admin.listQueues()).toEqual([{ channel: 'one', size: 1 }]);
  await sitter.ask('leave_channel');
  expect(await gate.count()).toBe(1);
  await leave(second);
  expect(await gate.count()).toBe(0);

  const used = await gate.ticket();
  await redeem(used);
  for (const claim of [used, second, { channel: 'nowhere', ticket: 'x' }])
    expect((await leave(claim)).status).toBe(200);
  expect(await gate.count()).toBe(1);
  expect(await leave({ channel: 'one' })).toMatchObject({ status: 400, body: { reason: 'request' } });
});

test.each([
  ['channel', (gate) => gate.admin.updateChannel({ id: 'one', is_offline: true })],
  ['host', (gate) => gate.admin.updateHost({ name: 'Aurora', is_offline: true })],
])('a %s that goes offline empties the queue with unavailable', async (_, close) => {
  const { gate } = await fullGate();
  const waiting = await queue(gate);
  await close(gate);
  expect(await waiting.answer).toMatchObject({ status: 0, reason: 'unavailable' });
  expect(await gate.count()).toBe(1);
});

test('a queue at its limit refuses with full', async () => {
  const { gate } = await fullGate({ queue_size: 1 });
  await queue(gate);
  expect(await gate.ticket({ queue: true })).toMatchObject({ reason: 'full' });
});
