import { setTimeout as sleep } from 'node:timers/promises';
import { Declined, Game } from 'realmgate';
import { Declined as ClientDeclined, featherChannel } from 'realmgate/client';
import { darkrift, darkriftFrame, defineCall, definePacket, Distribution, t } from 'realmgate/packets';
import { describe, expect, test } from 'vitest';
import { numberCall } from '../../src/packets/index.ts';
import { clientOf, joined, Said, Say, sessionIn, startBehindProxy, TRANSPORTS } from '../client/support.ts';
import { frame, joinTcp } from '../support/clients.ts';
import { channel, createGate, startGate } from '../support/gate.ts';
import { Ask, asking, outcomeOf, Poke, withGame } from './support.ts';

const ask = (client, text, options) => outcomeOf(client.call(Ask, { text }, options));

describe.each(TRANSPORTS)('by %s', (transport) => {
  test('a call gets its reply, its decline, or `internal` with the cause in the log alone', async () => {
    const gate = await startGate({ plugins: asking().plugins });
    const client = await joined(gate.url, { transport });
    expect(await client.call(Ask, { text: 'hi' })).toEqual({ text: 'hi' });
    const declined = await client.call(Ask, { text: 'decline' }).catch((error) => error);
    expect(declined).toBeInstanceOf(ClientDeclined);
    expect(declined).toMatchObject({ code: 'sold_out', message: '卖完了 "sorry"' });
    expect(gate.logs.filter(({ level }) => level >= 40)).toEqual([]);

    const failed = await client.call(Ask, { text: 'throw' }).catch((error) => error);
    expect(failed).toMatchObject({ code: 'internal', message: expect.not.stringContaining('secret') });
    expect(gate.logs).toContainEqual(
      expect.objectContaining({ plugin: 'test', err: expect.objectContaining({ message: 'a secret' }) }),
    );
  });

  test('through cuts, each call runs once and is answered once', async () => {
    const { plugins, ran } = asking();
    const { proxy, url } = await startBehindProxy(transport, { plugins });
    const client = await joined(url, { transport });
    const texts = [];
    // The request is lost, then its answer, then part of each.
    for (const [up, down] of [
      [0, 0],
      [Infinity, 0],
      [130, 90],
    ]) {
      const round = Array.from({ length: 20 }, (_, n) => `${texts.length + n}`);
      const lost = proxy.swallowed.up + proxy.swallowed.down;
      texts.push(...round);
      proxy.swallow(up, down);
      const replies = Promise.all(round.map((text) => client.call(Ask, { text })));
      await expect.poll(() => proxy.swallowed.up + proxy.swallowed.down).toBeGreaterThan(lost);
      proxy.cut();
      expect(await replies).toEqual(round.map((text) => ({ text })));
    }
    expect(ran).toEqual(texts);
  });

  test('the clock stands still during a resume, and runs on after it', async () => {
    const { plugins, release, ran } = asking();
    const { proxy, url } = await startBehindProxy(transport, { plugins });
    const client = await joined(url, { transport });
    const answered = ask(client, 'wait', { seconds: 1 });
    await expect.poll(() => ran).toEqual(['wait']);
    proxy.isDown = true;
    proxy.cut();
    await client.seen.state.next((state) => state === 'resuming');
    release();
    const late = ask(client, 'wait for ever', { seconds: 0.1 });
    await sleep(1100);
    proxy.isDown = false;
    expect([await answered, await late]).toEqual([{ text: 'wait' }, 'timeout']);
    release();
  });

  test('a handler that transfers its session is answered, and the next call goes to the new channel', async () => {
    const gate = await startGate({ channels: [channel('one'), channel('two')], plugins: asking().plugins });
    const client = await joined(gate.url, { transport });
    const next = new Promise((resolve) => client.on('closed', () => resolve(ask(client, 'where'))));
    expect([await ask(client, 'move'), await next]).toEqual([{ text: 'moving' }, { text: 'two' }]);
  });
});

test('a call that meets a silent connection outlasts it by default', async () => {
  const { proxy, url } = await startBehindProxy('tcp', { plugins: asking().plugins });
  const client = await joined(url, { transport: 'tcp', timeoutSeconds: 1 });
  proxy.swallow();
  expect(await ask(client, 'hi')).toEqual({ text: 'hi' });
});

test('calls and packets keep their order both ways, and a packet may have the address of a call', async () => {
  const Twin = definePacket({ name: 'Twin', tag: 2, subject: 0x1234, fields: { text: t.string } });
  const order = [];
  const logic = withGame((game) => {
    game.on(Twin, ({ text }) => order.push(text));
    game.on(Ask, ({ text }, session) => (order.push(text), session.send(Said, { text }), { text }));
  });
  const client = await joined((await startGate({ plugins: [logic] })).url);
  client.send(Twin, { text: '1' });
  const heardByThen = client.call(Ask, { text: '2' }).then(() => client.heard.all.length);
  client.send(Twin, { text: '3' });
  await client.flush();
  expect([order, await heardByThen]).toEqual([['1', '2', '3'], 1]);
});

test('async handlers are answered as they finish, up to the limit on calls in flight', async () => {
  const { plugins, release } = asking();
  const gate = await startGate({ plugins, limits: { calls_in_flight: 2 } });
  const [client, other] = [await joined(gate.url), await joined(gate.url)];
  const first = ask(client, 'wait 1');
  expect(await Promise.all(['a', 'b', 'c'].map((text) => ask(client, text)))).toHaveProperty('2.text', 'c');
  const second = ask(client, 'wait 2');
  expect([await ask(client, 'third'), await ask(other, 'other')]).toEqual(['limit', { text: 'other' }]);
  release();
  expect([await first, await second]).toEqual([{ text: 'wait 1' }, { text: 'wait 2' }]);
  expect(await ask(client, 'again')).toEqual({ text: 'again' });
});

describe('every call settles', () => {
  test.each([
    ['returns nothing for a reply that has fields', () => {}, 'internal'],
    ['returns a reply that does not fit', () => ({ text: 7 }), 'internal'],
    ['resolves with a reply that does not fit', async () => ({ text: 7 }), 'internal'],
    ['rejects', () => Promise.reject(new Error('no')), 'internal'],
    ['throws what is no error', () => Promise.reject(undefined), 'internal'],
    ['declines with a code that is no text', () => Promise.reject(new Declined(7)), 'internal'],
    ['declines later', () => Promise.reject(new Declined('later')), 'later'],
    ['returns its decline', () => new Declined('returned'), 'returned'],
  ])('when its handler %s', async (_, handler, code) => {
    const gate = await startGate({ plugins: [withGame((game) => game.on(Ask, handler))] });
    expect(await ask(await joined(gate.url), '')).toBe(code);
    expect(gate.logs.some(({ msg }) => msg === 'Plugin "test" failed')).toBe(code === 'internal');
  });

  test('with no handler, and when a frame hook drops it', async () => {
    const gate = await startGate();
    const [client, game] = [await joined(gate.url), gate.use(Game)];
    expect(await outcomeOf(client.call(Poke))).toBe('not_found');
    const off = game.on(Poke, () => {});
    expect(await client.call(Poke)).toEqual({});
    const unhook = game.onFrame(() => false);
    expect(await outcomeOf(client.call(Poke))).toBe('forbidden');
    [off, unhook].forEach((undo) => undo());
    expect(await outcomeOf(client.call(Poke))).toBe('not_found');
  });

  test('when the two sides have different declarations', async () => {
    const { plugins, ran } = asking();
    const client = await joined((await startGate({ plugins })).url);
    const older = (fields) =>
      defineCall({ name: 'Ask', tag: 2, subject: 0x1234, request: { text: t.string }, ...fields });
    await expect(client.call(older({ request: { n: t.u8 } }), { n: 9 })).rejects.toMatchObject({
      code: 'packet',
      message: expect.stringContaining('Ask.text'),
    });
    expect(ran).toEqual([]);
    expect(await outcomeOf(client.call(older({ reply: { n: t.u64 } }), { text: '' }))).toBe('internal');
  });

  test('when time runs out, and its late answer is not taken for another', async () => {
    const { plugins, release } = asking();
    const client = await joined((await startGate({ plugins })).url);
    const patient = ask(client, 'wait long', { seconds: Infinity });
    expect(await ask(client, 'wait', { seconds: 0.05 })).toBe('timeout');
    await client.flush();
    const next = ask(client, 'next');
    release();
    expect([await next, await patient, client.seen.error.all]).toEqual([{ text: 'next' }, { text: 'wait long' }, []]);
  });

  test.each([
    ['is kicked', (gate) => sessionIn(gate).close()],
    ['leaves', (_, client) => client.leave()],
  ])('when the client %s', async (_, end) => {
    const { plugins, release } = asking();
    const gate = await startGate({ plugins });
    const client = await joined(gate.url);
    const pending = ask(client, 'wait');
    await client.flush();
    await end(gate, client);
    expect([await pending, await ask(client, 'after')]).toEqual(['dropped', 'unavailable']);
    release();
  });

  test('when it is made during a join', async () => {
    const client = clientOf((await startGate({ plugins: asking().plugins })).url);
    const refused = client.join('nowhere').catch(() => {});
    expect(await ask(client, 'early')).toBe('unavailable');
    await refused;
    void client.join('one');
    expect(await ask(client, 'early')).toEqual({ text: 'early' });
  });

  test('when the client cannot send it', async () => {
    const gate = await startGate({ channels: [channel('one'), channel('old', { protocol: 'feather' })] });
    const client = await joined(gate.url, { bufferBytes: 100 });
    const outcomes = [ask(client, 7), ask(client, 'x'.repeat(200)), ask(client, '', { seconds: NaN })];
    expect(await Promise.all([...outcomes, outcomeOf(client.call(Say))])).toEqual([
      'packet',
      'limit',
      'invalid',
      'packet',
    ]);
    const feather = await joined(gate.url, { protocol: featherChannel() }, 'old');
    await expect(feather.call(Poke)).rejects.toThrow('Poke is a call, which feather cannot carry.');
  });
});

test("on a relay channel, no client can forge or overhear another's answer", async () => {
  const { plugins, release } = asking();
  const gate = await startGate({ plugins });
  const [victim, other] = [await joined(gate.url), await joinTcp(gate)];
  const pending = ask(victim, 'wait');
  await victim.flush();
  const forged = darkrift.body(numberCall(Ask.reply.encode({ text: 'forged' }), 1));
  const request = darkrift.body(numberCall(Ask.request.encode({ text: 'its own' }), 1));
  for (const distribution of Object.values(Distribution)) {
    const header = { tag: 255, distribution, destination: victim.seat.session };
    other.send(darkriftFrame({ ...header, subject: 8 }, forged));
    other.send(darkriftFrame({ ...header, subject: 5 }, request));
  }
  other.send(frame('done'));
  await new Promise((resolve) => victim.on('frame', resolve));
  release();
  expect(await pending).toEqual({ text: 'wait' });
  victim.send(Say, { text: 'end' }, 'others');
  await other.frames.next((bytes) => Say.tryDecode(bytes));
  expect(other.frames.all.slice(0, -1).map(Ask.reply.decode)).toEqual(Array(5).fill({ text: 'its own' }));
});

test('a request with no id is dropped, and the session goes on', async () => {
  const gate = await startGate({ plugins: asking().plugins });
  const client = await joinTcp(gate);
  client.send(darkriftFrame({ tag: 255, subject: 5 }, Uint8Array.of(2, 0x34, 0x12)));
  client.send(Ask.request.encode({ text: 'hi' }));
  expect(Ask.reply.decode(await client.frames.next())).toEqual({ text: 'hi' });
  expect(gate.logs.map(({ msg }) => msg)).toContain('Dropped a call');
});

test.each([
  ['a second handler', (game) => game.on(Ask, () => {}), 'Ask has a handler already'],
  [
    'another call at its address',
    (game) => game.on(defineCall({ name: 'Other', tag: 2, subject: 0x1234 }), () => {}),
    'Other and Ask both have tag 2 and subject 4660',
  ],
  ['a guard without players', (game) => game.on(Poke, { when: 'true' }, () => {}), 'use players.on'],
])('%s stops the start', async (_, setUp, message) => {
  await expect(createGate({ plugins: [...asking().plugins, withGame(setUp, 'second')] }).start()).rejects.toThrow(
    message,
  );
});

test('a call that is used as a packet says what it is', async () => {
  const gate = await startGate();
  const client = await joined(gate.url);
  for (const use of [() => client.send(Poke), () => client.on(Poke, () => {}), () => sessionIn(gate).send(Poke)])
    expect(use).toThrow('Poke is a call, and no packet.');
});
