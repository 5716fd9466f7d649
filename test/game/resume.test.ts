import { Game } from 'realmgate';
import { describe, expect, test } from 'vitest';
import { frame, joinIo, joinTcp, joinWs, lobby, redeem, redeemWs, textOf } from '../support/clients.ts';
import { channel, startGate } from '../support/gate.ts';

const resumable = { resumable: true };
const sessionOf = (gate, id = 1, channel = 'one') => gate.use(Game).channels.get(channel).sessions.get(id);

function withOutcome(client) {
  const [word, session, has] = client.answer.split(' ');
  const outcome = word === 'OK' ? { session: Number(session), received: Number(has) } : { reason: session };
  return Object.assign(client, { outcome });
}

const transports = {
  TCP: {
    join: joinTcp,
    drop: (client) => client.socket.destroy(),
    resume: async (gate, ticket, received) =>
      withOutcome(await redeem({ port: (await gate.row('one')).port, ticket: `${ticket} ${received}` })),
  },
  WebSocket: {
    join: joinWs,
    drop: (client) => client.socket.terminate(),
    async resume(gate, ticket, received) {
      const { url } = await gate.ticket({ via: 'websocket', ticket, received });
      return withOutcome(await redeemWs({ url, ticket: `${ticket} ${received}` }));
    },
  },
  'Socket.IO': {
    join: async (gate, request) =>
      joinIo(gate, request).then((client) => ({ ...client, ticket: client.answer.ticket })),
    drop: (client) => client.socket.close(),
    async resume(gate, ticket, received) {
      const client = await lobby(gate);
      return Object.assign(client, { outcome: await client.join({ ticket, received }) });
    },
  },
};
const pairs = Object.keys(transports).flatMap((from) => Object.keys(transports).map((to) => [from, to]));

async function held(gate, { join, drop } = transports.TCP) {
  const client = await join(gate, resumable);
  drop(client);
  await expect.poll(() => sessionOf(gate, client.id).isHeld).toBe(true);
  return client;
}

test('a session whose client has given up its ticket is not held, though the drop is noticed later', async () => {
  const gate = await startGate();
  const [client, other] = [await joinTcp(gate, resumable), await joinTcp(gate)];
  const session = sessionOf(gate, client.id);
  await gate.http('POST', '/lobby/leave', { channel: 'one', ticket: client.ticket });
  client.send(frame('last words'));
  expect(textOf(await other.frames.next())).toBe('last words');
  client.socket.destroy();
  await expect.poll(() => session.hasEnded || session.isHeld).toBe(true);
  expect(session.hasEnded).toBe(true);
});

test.each(pairs)('a session that drops on %s carries on over %s with nothing lost or repeated', async (from, to) => {
  const gate = await startGate();
  const [client, other] = [await transports[from].join(gate, resumable), await joinTcp(gate)];
  other.send(frame('seen'));
  const seen = await client.frames.next();
  const cut = frame('cut in two');
  client.send(Buffer.concat([frame('whole'), cut.subarray(0, 5)]));
  await other.frames.next();
  other.send(frame('swallowed'));
  await client.frames.next();
  transports[from].drop(client);
  await expect.poll(() => sessionOf(gate).isHeld).toBe(true);
  sessionOf(gate).sendFrame(frame('while away'));
  await gate.admin.announce({ message: 'News' });

  const back = await transports[to].resume(gate, client.ticket, seen.length);
  expect(back.outcome).toMatchObject({ session: 1, received: frame('whole').length + 5 });
  expect(await back.notices.next()).toEqual({ type: 'announcement', message: 'News' });
  expect(back.frames.all.map(textOf)).toEqual(['swallowed', 'while away']);
  back.send(cut.subarray(5));
  expect(textOf(await other.frames.next())).toBe('cut in two');
  expect(await gate.count()).toBe(2);
});

describe.each(Object.entries(transports))('over %s', (_, transport) => {
  test('a client may resume before the server has noticed the drop', async () => {
    const gate = await startGate();
    const client = await transport.join(gate, resumable);
    const back = await transport.resume(gate, client.ticket, 0);
    sessionOf(gate).sendFrame(frame('to the new one'));
    expect(textOf(await back.frames.next())).toBe('to the new one');
    expect([client.frames.all, await gate.count()]).toEqual([[], 1]);
  });

  test('the seat is held for the grace period and no longer', async () => {
    const gate = await startGate({ channels: [channel('one', { max_connections: 1 })], limits: { resume_seconds: 1 } });
    const client = await held(gate, transport);
    expect(await gate.count()).toBe(1);
    await expect.poll(gate.count).toBe(0);
    expect((await transport.resume(gate, client.ticket, 0)).outcome).toMatchObject({ reason: 'ticket' });
  });

  test('a kick voids it', async () => {
    const gate = await startGate();
    const client = await held(gate, transport);
    await gate.admin.kick({ id: sessionOf(gate).key });
    expect((await transport.resume(gate, client.ticket, 0)).outcome).toMatchObject({ reason: 'ticket' });
  });
});

test('the buffer goes round, and a client that is further behind than it reaches starts afresh', async () => {
  const gate = await startGate({ limits: { resume_bytes: 100 } });
  const client = await joinTcp(gate, resumable);
  const frames = Array.from({ length: 20 }, (_, index) => frame(`frame ${index + 10}`));
  const size = frames[0].length;
  for (const one of frames) {
    sessionOf(gate).sendFrame(one);
    await client.frames.next();
  }
  const back = await transports.TCP.resume(gate, client.ticket, 16 * size);
  await back.frames.next((one) => one.equals(frames[19]));
  expect(back.frames.all).toEqual(frames.slice(16));
  expect((await transports.TCP.resume(gate, client.ticket, 15 * size)).outcome).toEqual({ reason: 'ticket' });
  expect(await gate.count()).toBe(0);
});

test('a held session that misses more than the buffer frees its seat at once', async () => {
  const gate = await startGate({ limits: { resume_bytes: 100, resume_seconds: 1000 } });
  await held(gate);
  sessionOf(gate).sendFrame(frame(Buffer.alloc(100)));
  await expect.poll(gate.count).toBe(0);
});

test('a session that did not ask cannot be resumed, and a goodbye ends one that did', async () => {
  const gate = await startGate({ limits: { resume_seconds: 1000 } });
  const plain = await joinTcp(gate);
  expect((await transports.TCP.resume(gate, plain.ticket, 0)).outcome).toEqual({ reason: 'ticket' });
  (await joinTcp(gate, resumable)).send(frame('', { tag: 255, subject: 0 }));
  await (await joinIo(gate, resumable)).ask('leave_channel');
  await expect.poll(gate.count).toBe(1);
});
