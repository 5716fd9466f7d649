import { once } from 'node:events';
import { Admission, Game, Http } from 'realmgate';
import { Distribution } from 'realmgate/packets';
import { describe, expect, test, vi } from 'vitest';
import { sessionIn } from '../client/support.ts';
import { service } from '../cluster/service.ts';
import { makeCertificate, openssl } from '../support/certificate.ts';
import { frame, Inbox, joinIo, joinTcp, joinWs, lobby, redeemWs, textOf, webSocket } from '../support/clients.ts';
import { channel, plugin, startGate } from '../support/gate.ts';
import { scratch } from '../support/scratch.ts';

const via = 'websocket';
const urlOf = (gate, path = 'play?channel=one') => `${gate.url.replace('http', 'ws')}/lobby/${path}`;
const from = (address) => ({ headers: { 'x-forwarded-for': address } });

describe('a ticket', () => {
  test('comes with a url, works once, and seats its client among those of the other transports', async () => {
    const gate = await startGate();
    const answer = await gate.ticket({ via });
    expect(answer).toEqual({ status: 1, ticket: expect.any(String), url: urlOf(gate), channel: 'one' });
    const [client, byTcp, byIo] = [await redeemWs(answer), await joinTcp(gate), await joinIo(gate)];
    expect([client.answer, sessionIn(gate).transport]).toEqual(['OK 1', 'websocket']);
    client.send(frame('hello'));
    for (const other of [byTcp, byIo]) expect(textOf(await other.frames.next())).toBe('hello');
    byTcp.send(frame('back'));
    expect(textOf(await client.frames.next())).toBe('back');
    const again = await redeemWs(answer);
    expect([again.answer, await again.closed]).toEqual(['NO ticket', 1000]);
  });

  test('can be asked for over Socket.IO, for a channel with any id and with an open port', async () => {
    const id = 'a.b_c-1';
    const gate = await startGate({ channels: [channel(id, { admission: 'open' })] });
    const answer = await (await lobby(gate)).join({ channel: id, via });
    expect((await redeemWs(answer)).answer).toBe('OK 1');
  });

  test('from the queue has a url, though the later requests name no transport', async () => {
    const gate = await startGate({ channels: [channel('one', { max_connections: 1 })] });
    const first = await joinWs(gate);
    const { status, ticket } = await gate.ticket({ via, queue: true });
    expect(status).toBe(2);
    first.socket.close();
    await expect.poll(() => gate.ticket({ ticket })).toEqual({ status: 1, ticket, url: urlOf(gate), channel: 'one' });
  });

  const proxied = { 'x-forwarded-for': '203.0.113.1', 'x-forwarded-host': 'play.example.org' };
  test.each([
    [{ ...proxied, 'x-forwarded-proto': 'https' }, 'wss://play.example.org/lobby/play?channel=one'],
    [{ ...proxied, 'x-forwarded-prefix': '/game/' }, 'ws://play.example.org/game/lobby/play?channel=one'],
    [
      { 'x-forwarded-host': '[2001:db8::1]:8443, inner', 'x-forwarded-proto': 'https, http' },
      'wss://[2001:db8::1]:8443/lobby/play?channel=one',
    ],
    [{ ...proxied, 'x-forwarded-prefix': '@other.example.org' }, 'ws://play.example.org/lobby/play?channel=one'],
  ])('follows the headers %o of a trusted proxy, and of nobody else', async (headers, url) => {
    const [trusting, other] = [await startGate({ trust_proxy: ['loopback'] }), await startGate()];
    expect((await trusting.ticket({ via }, headers)).url).toBe(url);
    expect((await other.ticket({ via }, headers)).url).toBe(urlOf(other));
  });
});

describe('the stream', () => {
  test('may follow the ticket at once, and be cut anywhere, even while entering is slow', async () => {
    const order = new Inbox();
    const slow = plugin(({ use }) => {
      use(Admission).enter(() => new Promise((resolve) => setTimeout(resolve, 20)));
      use(Game).onJoin(() => order.push('join'));
      use(Game).onServerFrame((bytes) => order.push(textOf(bytes)));
    });
    const gate = await startGate({ plugins: [slow] });
    const { url, ticket } = await gate.ticket({ via });
    const client = await webSocket(url);
    const bytes = Buffer.concat(['a', 'b', 'c'].map((text) => frame(text, { distribution: Distribution.server })));
    for (const message of [`${ticket}\n`, bytes.subarray(0, 5), bytes.subarray(5, 30), bytes.subarray(30)])
      client.send(message);
    await order.next((text) => text === 'c');
    expect(order.all).toEqual(['join', 'a', 'b', 'c']);
  });

  test.each([0, 112, 113, 3987, 3988, 32_755, 32_756, 200_000])(
    'carries a body of %i bytes, in messages that an engine has room for',
    async (size) => {
      const gate = await startGate();
      const client = await joinWs(gate);
      const sent = frame(Buffer.from(Array.from({ length: size }, (_, index) => index % 251)));
      sessionIn(gate).sendFrame(sent);
      expect((await client.frames.next()).equals(sent)).toBe(true);
      expect(client.sizes).toHaveLength(Math.ceil(sent.length / 32_768));
    },
  );

  test('ends with protocol, and is not held, at a text message or one that is too large', async () => {
    const gate = await startGate();
    const [wordy, huge] = [await joinWs(gate, { resumable: true }), await joinWs(gate, { resumable: true })];
    wordy.send('hello');
    huge.send(Buffer.alloc(1_000_001));
    expect(await wordy.notices.next()).toMatchObject({ type: 'closed', reason: 'protocol' });
    expect([await wordy.closed, await huge.closed, await gate.count()]).toEqual([1003, 1009, 0]);
  });

  test('a flood of empty messages is slowed down, and then gets through', async () => {
    const gate = await startGate({ limits: { bytes_per_second: 32_000, frame_bytes: 1000, frames_per_second: 1000 } });
    const client = await joinWs(gate);
    const pause = vi.spyOn(Object.getPrototypeOf(client.socket), 'pause');
    for (let sent = 0; sent < 2500; sent++) client.send(Buffer.alloc(0));
    await expect.poll(() => pause).toHaveBeenCalled();
    pause.mockRestore();
    client.send(frame('after', { distribution: Distribution.all }));
    expect(textOf(await client.frames.next())).toBe('after');
  });
});

describe('a socket is refused', () => {
  test.each([
    ['binary', Buffer.from('ticket')],
    ['no ticket line', 'one two three'],
    ['too long', 'x'.repeat(200)],
    ['endless', 'x'.repeat(500_000)],
  ])('if its first message is %s', async (_, first) => {
    const gate = await startGate();
    const client = await webSocket(urlOf(gate));
    client.send(first);
    expect([await client.texts.next(), await client.closed]).toEqual(['NO request', 1000]);
  });

  test('if it stays silent, or names no channel or an unknown one', async () => {
    const gate = await startGate({ limits: { handshake_seconds: 0.5 } });
    await (
      await webSocket(urlOf(gate))
    ).closed;
    await expect(webSocket(urlOf(gate, 'play'))).rejects.toThrow('400');
    expect((await redeemWs({ url: urlOf(gate, 'play?channel=none'), ticket: 'x' })).answer).toBe('NO unavailable');
  });

  test.each(['play?channel=one', 'watch'])('at %s, if its page is from an origin that is not listed', async (path) => {
    const gate = await startGate({ origins: ['https://play.example.org'] });
    await expect(webSocket(urlOf(gate, path), { origin: 'https://other.example.org' })).rejects.toThrow('403');
    await webSocket(urlOf(gate, path), { origin: 'https://play.example.org' });
  });

  test('past the limits of its address and of the gateway, until another has closed', async () => {
    const limits = { connections_per_address: 1, lobby_sockets: 2 };
    const gate = await startGate({ trust_proxy: ['loopback'], limits });
    const first = await webSocket(urlOf(gate), from('203.0.113.1'));
    await expect(webSocket(urlOf(gate, 'watch'), from('203.0.113.1'))).rejects.toThrow('429');
    await webSocket(urlOf(gate), from('203.0.113.2'));
    await expect(webSocket(urlOf(gate), from('203.0.113.3'))).rejects.toThrow('503');
    first.socket.close();
    await vi.waitFor(() => webSocket(urlOf(gate), from('203.0.113.1')));
  });

  test('if its address connects too often', async () => {
    const gate = await startGate({ limits: { exempt: [], requests_per_second: 0.001 } });
    await joinWs(gate);
    expect((await redeemWs({ url: urlOf(gate), ticket: 'x' })).answer).toBe('NO limit');
    expect(await (await webSocket(urlOf(gate, 'watch'))).closed).toBe(1013);
  });

  test("if its address is banned, which also ends the address's sessions", async () => {
    const gate = await startGate({ trust_proxy: ['loopback'] });
    const banned = from('203.0.113.1');
    const client = await redeemWs(await gate.ticket({ via }, banned.headers), banned);
    await gate.admin.banAddress({ address: '203.0.113.1' });
    expect(await client.notices.next()).toMatchObject({ type: 'closed', reason: 'banned' });
    expect((await redeemWs(await gate.ticket({ via }), banned)).answer).toBe('NO banned');
  });
});

test("its paths hide none of a plugin's that begin alike", async () => {
  const gate = await startGate();
  gate.use(Http).mount('/lobby/watchlist', { upgrade: (_, socket) => socket.end('HTTP/1.1 418 Mine\r\n\r\n') });
  gate.use(Http).mount('/lobby/', { request: (_, response) => response.end('"mine"') });
  await expect(webSocket(urlOf(gate, 'watchlist'))).rejects.toThrow('418');
  expect((await gate.http('GET', '/lobby/players')).body).toBe('mine');
});

test('a refused resume says why in a second line of the same message', async () => {
  const gate = await startGate();
  const { url, ticket } = await joinWs(gate, { resumable: true, explain_resume: true });
  sessionIn(gate).close('kicked', 'Out.');
  const { answer } = await redeemWs({ url, ticket: `${ticket} 0` });
  expect(answer).toBe('NO ticket\n{"reason":"kicked","message":"Out."}');
});

test('a peer that answers no ping loses its seat, and a quiet live one keeps it', async () => {
  const gate = await startGate({ limits: { dead_peer_seconds: 2 } });
  const quiet = await joinWs(gate);
  const dead = await joinWs(gate, {}, { autoPong: false });
  await dead.closed;
  await once(quiet.socket, 'ping');
  expect((await gate.admin.listSessions()).map(({ session }) => session)).toEqual([quiet.id]);
});

test('a stop tells each session why, and waits for no peer that is deaf', async () => {
  const gate = await startGate();
  const [client, deaf, watcher] = [await joinWs(gate), await joinWs(gate), await webSocket(urlOf(gate, 'watch'))];
  deaf.socket.pause();
  await gate.stop();
  expect(await client.notices.next()).toMatchObject({ type: 'closed', reason: 'stopping' });
  expect([await client.closed, await watcher.closed]).toEqual([1000, 1001]);
});

test('a watcher gets the list now and after a change, and a pong for any message', async () => {
  const gate = await startGate({ channels: [channel('one'), channel('two')] });
  const watcher = await webSocket(urlOf(gate, 'watch'));
  expect(JSON.parse(await watcher.texts.next())).toEqual(await gate.list());
  await gate.rest('PATCH', '/admin/channels/two', { is_offline: true });
  expect(JSON.parse(await watcher.texts.next()).Aurora).toHaveLength(1);
  watcher.send('ping');
  expect(await watcher.texts.next()).toBe('pong');
});

test.skipIf(!openssl)('with tls, the url is wss', async () => {
  const { tls, ca } = makeCertificate(scratch());
  const gate = await startGate({ tls });
  const answer = await (await lobby(gate, { ca })).join({ via });
  expect(answer.url).toMatch(/^wss:/);
  expect((await redeemWs(answer, { ca })).answer).toBe('OK 1');
});

describe('with the channel in another process', () => {
  test('it plays, hears notices as frames, and follows a transfer at the url of its own gateway', async () => {
    const { owner, gateway } = await service().ownerAndGateways({
      owner: { channels: [channel('one'), channel('two')] },
    });
    const [client, other] = [await joinWs(gateway), await joinTcp(gateway)];
    client.send(frame('there'));
    other.send(frame('and back'));
    expect([await other.frames.next(), await client.frames.next()].map(textOf)).toEqual(['there', 'and back']);
    await sessionIn(owner).transfer('two');
    const notice = await client.notices.next();
    expect(notice).toMatchObject({ type: 'transfer', url: urlOf(gateway, 'play?channel=two') });
    expect(await client.notices.next()).toMatchObject({ type: 'closed', reason: 'transferred' });
    await client.closed;
    await expect.poll(async () => (await redeemWs(notice)).answer).toBe('OK 1');
  });

  test('it resumes through another gateway when its own stops', async () => {
    const { owner, gateway, other } = await service().ownerAndGateways();
    const client = await joinWs(gateway, { resumable: true });
    await gateway.stop();
    expect(await client.closed).toBe(1001);
    sessionIn(owner).sendFrame(frame('while away'));
    const back = await redeemWs({ url: urlOf(other), ticket: `${client.ticket} 0` });
    expect([back.answer, textOf(await back.frames.next())]).toEqual(['OK 1 0', 'while away']);
  });
});
