import { setTimeout as sleep } from 'node:timers/promises';
import { Admission, Game, refuse } from 'realmgate';
import { featherChannel } from 'realmgate/client';
import { featherFraming } from 'realmgate/packets';
import { describe, expect, test } from 'vitest';
import { clientOf, joined, Said, Say, sessionIn, startBehindProxy, TRANSPORTS } from '../client/support.ts';
import { joinIo, joinTcp, redeem } from '../support/clients.ts';
import { channel, plugin, startGate } from '../support/gate.ts';

const channels = [channel('one'), channel('two', { listed: false }), channel('full', { max_connections: 0 })];
const arrival = (client) => client.seen.joined.next(({ channel }) => channel === 'two');
const counts = async (gate) => [await gate.count('one'), await gate.count('two')];

test('a plain client is handed a ticket for the other channel, on either transport', async () => {
  const gate = await startGate({ channels });
  const [byTcp, byIo] = [await joinTcp(gate), await joinIo(gate)];
  for (const session of [...gate.use(Game).channels.get('one').sessions.values()])
    expect(await session.transfer('two')).toBeUndefined();
  expect((await redeem(await byTcp.notices.next())).answer).toBe('OK 1');
  const { channel, ticket } = await byIo.notices.next();
  expect(await byIo.notices.next()).toMatchObject({ type: 'closed', reason: 'transferred' });
  expect(await byIo.join({ channel, ticket })).toEqual({ status: 1, session: 2 });
  expect(await counts(gate)).toEqual([0, 2]);
});

test('a refusal, by a check or by an enter hook, leaves the session where it is', async () => {
  const picky = plugin(({ use }) =>
    use(Admission).enter(({ applicant }) => (applicant.from ? refuse('rule', 'Not now.') : undefined)),
  );
  const gate = await startGate({ channels, plugins: [picky] });
  await joinIo(gate, { queue: true });
  expect(await sessionIn(gate).transfer('full')).toMatchObject({ reason: 'full' });
  expect(await sessionIn(gate).transfer('nowhere')).toMatchObject({ reason: 'unavailable' });
  expect(await sessionIn(gate).transfer('two')).toMatchObject({ reason: 'rule' });
  expect(await counts(gate)).toEqual([1, 0]);
});

test('a second transfer of one session is refused, and reserves nothing', async () => {
  const gate = await startGate({ channels });
  await joinTcp(gate);
  const session = sessionIn(gate);
  const outcomes = await Promise.all([session.transfer('two'), session.transfer('two')]);
  expect([...outcomes, await gate.count('two')]).toMatchObject([undefined, { reason: 'request' }, 1]);
});

test("the target's checks see a request for the target, and where the client comes from", async () => {
  const seen = [];
  const watching = plugin(({ use }) => use(Admission).check((applicant) => void seen.push(applicant)));
  const gate = await startGate({ channels, plugins: [watching] });
  await joinIo(gate, { channel: undefined, host_name: 'Aurora', password: 'kept' });
  await sessionIn(gate).transfer('two');
  expect(seen.at(-1)).toMatchObject({
    from: 'one',
    request: { channel: 'two', host_name: undefined, password: 'kept' },
  });
});

test('a client that no notice can reach is not transferred', async () => {
  const gate = await startGate({ channels: [channel('one', { protocol: 'feather' }), channel('two')] });
  await joinTcp(gate, {}, featherFraming);
  expect(await sessionIn(gate).transfer('two')).toMatchObject({ message: expect.stringContaining('notice_header') });
  expect(await counts(gate)).toEqual([1, 0]);
});

test("a crowd behind one address is moved at once, past that address's limits", async () => {
  const limits = { exempt: [], reservations_per_address: 2, connections_per_address: 20 };
  const gate = await startGate({ channels, limits });
  for (let count = 0; count < 12; count++) await joinTcp(gate);
  const sessions = [...gate.use(Game).channels.get('one').sessions.values()];
  expect(await Promise.all(sessions.map((session) => session.transfer('two')))).toEqual(Array(12).fill(undefined));
});

describe.each(TRANSPORTS)('by %s', (transport) => {
  async function startBehind(config, keys, options) {
    const { gate, proxy, url } = await startBehindProxy(transport, config, keys);
    await gate.use(Game).open(channel('two', keys));
    return { gate, proxy, client: await joined(url, { transport, ...options }) };
  }

  test('every packet in flight is handled in one channel or the other, and answered', async () => {
    const answering = plugin(({ use }) =>
      use(Game).on(Say, async ({ text }, session) => {
        if (text === '100') expect(await session.transfer('two')).toBeUndefined();
        await sleep(20);
        session.send(Said, { text });
      }),
    );
    const gate = await startGate({ channels, plugins: [answering] });
    const client = await joined(gate.url, { transport });
    const texts = Array.from({ length: 260 }, (_, n) => String(n));
    for (const text of texts) {
      client.send(Say, { text });
      await new Promise(setImmediate);
    }
    await expect.poll(() => client.heard.all.map(({ text }) => text).sort()).toEqual(texts.toSorted());
    expect(client.seen.closed.all).toMatchObject([{ reason: 'transferred', unconfirmed: 0 }]);
    expect(client.seat.channel).toBe('two');
  });

  test('a client whose link was silent resumes, gets what it missed and follows', async () => {
    const { gate, proxy, client } = await startBehind();
    const session = sessionIn(gate);
    proxy.swallow();
    expect(await session.transfer('two')).toBeUndefined();
    session.send(Said, { text: 'off you go' });
    proxy.cut();
    await arrival(client);
    expect(client.heard.all).toMatchObject([{ text: 'off you go' }]);
    expect(client.seen.closed.all).toMatchObject([{ reason: 'transferred' }]);
    expect(await counts(gate)).toEqual([0, 1]);
  });

  test.each([
    ['DarkRift', {}, {}],
    ['Feather', { protocol: 'feather', notice_header: 'fe' }, { protocol: featherChannel('fe') }],
  ])('on %s it does so after its session has ended, and its channel is closing', async (_, keys, options) => {
    const { gate, proxy, client } = await startBehind({}, keys, options);
    const session = sessionIn(gate);
    proxy.swallow();
    await session.transfer('two');
    const closing = session.channel.close();
    expect([session.hasEnded, await gate.ticket()]).toMatchObject([true, { reason: 'unavailable' }]);
    proxy.cut();
    await Promise.all([arrival(client), closing]);
    expect(client.seen.closed.all).toMatchObject([{ reason: 'transferred' }]);
    expect(gate.use(Game).channels.has('one')).toBe(false);
  });

  test('a held session is transferred, and what its client sent too late is reported', async () => {
    const { gate, proxy, client } = await startBehind();
    const session = sessionIn(gate);
    proxy.isDown = true;
    proxy.cut();
    await expect.poll(() => session.isHeld).toBe(true);
    client.send(Say, { text: 'too late' });
    expect(await session.transfer('two')).toBeUndefined();
    session.close();
    proxy.isDown = false;
    await arrival(client);
    expect(client.seen.closed.all).toMatchObject([{ reason: 'transferred', unconfirmed: 1 }]);
  });

  test('both seats are freed if the client never comes back', async () => {
    const { gate, proxy } = await startBehind(
      { limits: { resume_seconds: 0.2, ticket_seconds: 2 } },
      {},
      { timeoutSeconds: 3, retrySeconds: 0 },
    );
    proxy.swallow();
    proxy.isDown = true;
    expect(await sessionIn(gate).transfer('two')).toBeUndefined();
    expect(await gate.count('two')).toBe(1);
    await expect.poll(() => counts(gate)).toEqual([0, 0]);
    proxy.cut();
  });

  test("the player's own join goes first, and the transfer is followed if that is refused", async () => {
    let decide;
    const slow = plugin(({ use }) =>
      use(Admission).check(({ channel }) => channel.id !== 'full' || new Promise((resolve) => (decide = resolve))),
    );
    const gate = await startGate({ channels, plugins: [slow] });
    const client = clientOf(gate.url, { transport });
    await client.join('one');
    const own = client.join('full').catch((error) => error);
    await expect.poll(() => decide).toBeDefined();
    await sessionIn(gate).transfer('two');
    await client.seen.notice.next(({ type }) => type === 'transfer');
    decide();
    expect(await own).toMatchObject({ reason: 'full' });
    await arrival(client);
  });
});

test('a Socket.IO client with no notice frames hears its ticket again when it resumes', async () => {
  const { gate, proxy, url } = await startBehindProxy('socket.io', {}, { protocol: 'feather' });
  await gate.use(Game).open(channel('two', { protocol: 'feather' }));
  const client = await joined(url, { protocol: featherChannel() });
  const session = sessionIn(gate);
  proxy.swallow();
  await session.transfer('two');
  await expect.poll(() => session.hasEnded).toBe(true);
  proxy.cut();
  expect(await arrival(client)).toMatchObject({ channel: 'two' });
});

test('a packet for a session that has moved on is reported', async () => {
  const gate = await startGate({ channels });
  const client = await joined(gate.url);
  const session = sessionIn(gate);
  await session.transfer('two');
  await arrival(client);
  session.send(Said, { text: 'late' });
  expect(gate.logs.map(({ msg }) => msg)).toContain('Dropped a packet for a transferred session');
});
