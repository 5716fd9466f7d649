import { describe, expect, onTestFinished, test } from 'vitest';
import io2 from 'socket.io-client-v2';
import { Admission, Game, refuse } from 'realmgate';
import { Client } from 'realmgate/client';
import { darkrift } from 'realmgate/packets';
import { frame, Inbox, joinIo, joinTcp, lobby, redeem, textOf } from '../support/clients.js';
import { channel, plugin } from '../support/gate.js';
import { listed, service, wire } from './service.js';

const isText = (text) => (bytes) => textOf(bytes) === text;
const sessionOf = (owner, { id }) => owner.use(Game).channels.get('one').sessions.get(id);

describe('joining through another process', () => {
  test('bridged, old, local and TCP clients play together', async () => {
    const { owner, gateway, other } = await service().ownerAndGateways();
    const clients = [
      await joinIo(gateway),
      await joinIo(other, {}, { transports: ['polling'] }, io2),
      await joinIo(owner),
      await joinTcp(gateway),
    ];
    for (const sender of clients) {
      sender.send(frame(`from ${sender.id}`));
      for (const reader of clients) if (reader !== sender) await reader.frames.next(isText(`from ${sender.id}`));
    }
    expect(clients.map(({ frames }) => frames.all.length)).toEqual([3, 3, 3, 3]);
  });

  test('of 400 clients at once through two gateways, exactly 50 get the 50 seats', async () => {
    const { owner, gateway, other } = await service().ownerAndGateways({ one: { max_connections: 50 } });
    const clients = await Promise.all(Array.from({ length: 400 }, (_, n) => lobby(n % 2 ? gateway : other)));
    const answers = await Promise.all(clients.map((client) => client.join()));
    expect(new Set(answers.flatMap(({ session }) => session ?? [])).size).toBe(50);
    expect(answers.filter(({ reason }) => reason === 'full')).toHaveLength(350);
    expect(await owner.count()).toBe(50);
  });

  test("the owner's checks see the real address, the exemption and the whole request", async () => {
    const seen = [];
    const plugins = [plugin(({ use }) => use(Admission).check((applicant) => void seen.push(applicant)))];
    const { gateway } = await service().ownerAndGateways({ trust_proxy: ['loopback'], owner: { plugins } });
    await joinIo(gateway, { password: 'sesame' }, { extraHeaders: { 'x-forwarded-for': '203.0.113.9' } });
    await joinIo(gateway, { identity: { id: 'admin' }, address: '198.51.100.1' });
    expect(seen).toMatchObject([
      { address: '203.0.113.9', exempt: false, request: { password: 'sesame' } },
      { address: '127.0.0.1', exempt: true },
    ]);
    expect(seen[1].identity?.id).not.toBe('admin');
  });

  test('refusals arrive whole, and leave the old seat and the count as they were', async () => {
    const refuseEntry = ({ applicant }) => applicant.request.banned && refuse('auth', 'Banned.');
    const plugins = [plugin(({ use }) => use(Admission).enter((pass) => refuseEntry(pass)))];
    const { owner, gateway } = await service().ownerAndGateways({ one: { versions: ['1.0'] }, owner: { plugins } });
    const client = await joinIo(gateway, { version: '1.0' });
    expect(await client.join({ version: '2.0' })).toMatchObject({ reason: 'version', accepted: ['1.0'] });
    expect(await client.join({ version: '1.0', banned: true })).toEqual(refuse('auth', 'Banned.'));
    expect(await owner.count()).toBe(1);
    sessionOf(owner, client).sendFrame(frame('still here'));
    await client.frames.next(isText('still here'));
  });

  test('a seat is freed by leaving, by a drop, and by a drop while entering', async () => {
    const entering = new Inbox();
    const slowly = ({ applicant }) => applicant.request.slow && new Promise(entering.push);
    const plugins = [plugin(({ use }) => use(Admission).enter(slowly))];
    const { owner, gateway } = await service().ownerAndGateways({ owner: { plugins } });
    const [leaver, dropper, early] = [await joinIo(gateway), await joinIo(gateway), await lobby(gateway)];
    void early.join({ slow: true, resumable: true });
    const enter = await entering.next();
    early.socket.close();
    dropper.socket.close();
    await leaver.ask('leave_channel');
    await expect.poll(async () => (await gateway.http('GET', '/')).body.connections).toBe(1);
    enter();
    await expect.poll(() => owner.count()).toBe(0);
  });
});

describe('a bridged session', () => {
  test('gets whole frames and notices in the order in which they were sent, up to closed', async () => {
    const { owner, gateway } = await service().ownerAndGateways();
    const client = await joinIo(gateway);
    const events = [];
    let frames = 0;
    client.socket.on('packet', () => {
      expect(client.received).toBe(client.frames.all.reduce((sum, { length }) => sum + length, 0));
      while (frames < client.frames.all.length) events.push(client.frames.all[frames++].length);
    });
    client.socket.on('notice', ({ message }) => events.push(message));
    const session = sessionOf(owner, client);
    const sent = [];
    for (let n = 0; n < 60; n++) {
      const bytes = frame(Buffer.alloc((n * 7919) % 50_000));
      if (n % 3) session.sendFrame(bytes);
      else session.channel.broadcastFrame(bytes);
      sent.push(bytes.length);
      if (n % 7 === 0 && sent.push(`after ${n}`)) session.notify({ type: 'announcement', message: `after ${n}` });
    }
    session.close('kicked', 'Bye.');
    expect(await client.notices.next(({ type }) => type === 'closed')).toMatchObject({ reason: 'kicked' });
    expect(events).toEqual([...sent, 'Bye.']);
    expect(await client.join()).toMatchObject({ status: 1 });
  });

  test('that does not read is dropped, while its neighbour on the link gets everything', async () => {
    const reasons = [];
    const plugins = [plugin(({ use }) => use(Game).onLeave((_, reason) => reasons.push(reason)))];
    const { owner, gateway } = await service().ownerAndGateways({ owner: { plugins } });
    const [slow, quick] = [await joinIo(gateway), await joinIo(gateway)];
    slow.socket.io.engine.transport.ws.pause();
    let sent = 0;
    for (; reasons.length === 0; sent++) {
      sessionOf(owner, quick).channel.broadcastFrame(frame(Buffer.alloc(100_000)));
      await quick.frames.next();
    }
    expect(reasons).toEqual(['slow']);
    const left = await quick.frames.next();
    expect([darkrift.tag(left), darkrift.subject(left), darkrift.sender(left)]).toEqual([255, 0, slow.id]);
    expect(quick.frames.all.slice(0, -1)).toHaveLength(sent);
  });

  test('that sends a burst is slowed and loses nothing, and one that floods is closed', async () => {
    const limits = { frames_per_second: 500, bytes_per_second: 50_000, frame_bytes: 1000 };
    const { gateway } = await service().ownerAndGateways({ limits });
    const [sender, reader] = [await joinIo(gateway), await joinIo(gateway)];
    const texts = Array.from({ length: 600 }, (_, n) => `${n}`);
    const start = performance.now();
    for (const text of texts) sender.send(frame(text));
    await reader.frames.next(isText('599'));
    expect(performance.now() - start).toBeGreaterThan(150);
    expect(reader.frames.all.map(textOf)).toEqual(texts);
    for (let n = 0; n < 5000; n++) sender.send(frame('flood'));
    expect(await sender.notices.next()).toMatchObject({ type: 'closed', reason: 'limit' });
  });

  test('resumes through another gateway with nothing lost or repeated', async () => {
    const { owner, gateway, other } = await service().ownerAndGateways();
    const [first, friend] = [await joinIo(gateway, { resumable: true }), await joinTcp(owner)];
    first.send(frame('hello'));
    await friend.frames.next(isText('hello'));
    friend.send(frame('before'));
    await first.frames.next(isText('before'));
    await gateway.stop();
    await expect.poll(() => sessionOf(owner, first).isHeld).toBe(true);
    friend.send(frame('meanwhile'));
    const second = await joinIo(other, { ticket: first.answer.ticket, received: first.received });
    expect(second.answer).toMatchObject({ session: first.id, received: frame('hello').length });
    friend.send(frame('after'));
    await second.frames.next(isText('after'));
    expect(second.frames.all.map(textOf)).toEqual(['meanwhile', 'after']);
  });

  test('that is resumed elsewhere while it still looks alive is cut off', async () => {
    const { owner, gateway, other } = await service().ownerAndGateways();
    const first = await joinIo(gateway, { resumable: true });
    const second = await joinIo(other, { ticket: first.answer.ticket, received: 0 });
    await first.events('disconnect').next();
    sessionOf(owner, first).sendFrame(frame('to the new one'));
    expect(textOf(await second.frames.next())).toBe('to the new one');
  });

  test('is told when its owner stops, and its channel leaves the list', async () => {
    const { owner, gateway } = await service().ownerAndGateways();
    const client = await joinIo(gateway);
    await owner.stop();
    expect(await client.notices.next()).toMatchObject({ type: 'closed', reason: 'stopping' });
    expect(await listed(gateway)).toEqual([]);
    expect(await client.join()).toMatchObject({ reason: 'unavailable' });
    expect(client.notices.all).toHaveLength(1);
  });
});

test('a transfer reaches a channel in another process, on either transport, with its identity', async () => {
  const { start, ownerAndGateways } = service();
  const { owner, gateway } = await ownerAndGateways();
  const second = await start({ channels: [channel('two')] });
  for (const gate of [owner, gateway]) await expect.poll(() => listed(gate)).toContain('two');
  const [bridged, direct] = [await joinIo(gateway), await joinTcp(gateway)];
  for (const client of [bridged, direct]) {
    sessionOf(owner, client).letIn({ id: `player ${client.id}`, claims: {} });
    expect(await sessionOf(owner, client).transfer('two')).toBeUndefined();
  }
  const { ticket } = await bridged.notices.next();
  expect(await bridged.join({ channel: 'two', ticket })).toMatchObject({ status: 1 });
  expect((await redeem(await direct.notices.next())).answer).toBe('OK 2');
  expect((await second.admin.listSessions({ channel: 'two' })).map(({ identity }) => identity)).toEqual([
    'player 1',
    'player 2',
  ]);
  expect(await owner.count()).toBe(0);
});

test.each([
  ['socket.io', true, { channel: 'two' }],
  ['websocket', true, { channel: 'two' }],
  ['websocket', false, { reason: 'ticket' }],
])('a gateway that stops as a transfer arrives is a drop (%s, resumable: %s)', async (transport, resumable, end) => {
  const { start, ownerAndGateways } = service();
  const { owner, gateway, other } = await ownerAndGateways();
  const second = await start({ channels: [channel('two')] });
  for (const gate of [owner, gateway, other]) await expect.poll(() => listed(gate)).toContain('two');
  const balancer = Object.assign(await wire(), { target: new URL(gateway.url).port });
  const client = new Client(`http://${balancer.address}`, { transport });
  onTestFinished(() => client.close());
  const { session } = await client.join({ channel: 'one', resumable });
  const ended = new Promise((resolve) => ['joined', 'error'].forEach((event) => client.on(event, resolve)));

  second.use(Game).onJoin(async () => {
    balancer.stall();
    await gateway.stop();
    balancer.target = new URL(other.url).port;
    balancer.snap();
    balancer.flow();
  });
  await sessionOf(owner, { id: session }).transfer('two');
  expect(await ended).toMatchObject(end);
  await expect.poll(() => second.use(Game).channels.get('two').sessions.size).toBe(resumable ? 1 : 0);
});

test('a transfer arrives though the link breaks before its welcome has reached the gateway', async () => {
  const { start } = service();
  const [line, nowhere] = [await wire(), await wire()];
  nowhere.cut();
  const owner = await start({ channels: [channel('two')], cluster: { advertise: line.address } });
  line.target = new URL(owner.url).port;
  const gateway = await start({ channels: [channel('one')], cluster: { advertise: nowhere.address } });
  await expect.poll(() => listed(gateway)).toContain('two');
  const client = new Client(gateway.url);
  onTestFinished(() => client.close());
  const { session } = await client.join('one');
  const ended = new Promise((resolve) => ['joined', 'error'].forEach((event) => client.on(event, resolve)));

  owner.use(Game).onJoin(line.snap);
  await sessionOf(gateway, { id: session }).transfer('two');
  expect(await ended).toMatchObject({ channel: 'two' });
});

test('one queue serves both gateways in order of arrival, and a place survives its gateway', async () => {
  const { owner, gateway, other } = await service().ownerAndGateways({ one: { max_connections: 1 } });
  let seated = await joinIo(owner);
  const waiting = [];
  for (let n = 0; n < 12; n++) {
    const client = await lobby(n % 3 ? other : gateway);
    const admitted = client.join({ queue: true });
    const place = await client.events('queue_position').next();
    expect(place.position).toBe(n + 1);
    waiting.push({ client, admitted, place });
  }
  await gateway.stop();
  for (const one of waiting.filter((_, n) => n % 3 === 0)) {
    one.client = await lobby(other);
    one.admitted = one.client.join({ ticket: one.place.ticket });
  }
  for (const { client, admitted } of waiting) {
    await seated.ask('leave_channel');
    expect(await admitted).toMatchObject({ status: 1 });
    expect(await owner.count()).toBe(1);
    seated = client;
  }
});
