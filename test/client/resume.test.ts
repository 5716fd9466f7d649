import { createServer, request as forward } from 'node:http';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Inbox } from '../support/clients.js';
import { run } from '../support/command.js';
import { channel, createGate, startGate } from '../support/gate.js';
import { countThroughCuts } from './chaos.js';
import { clientOf, joined, portOf, Said, Say, sessionIn, startBehindProxy, startProxy, TRANSPORTS } from './support.js';

describe.each(TRANSPORTS)('over %s', (transport) => {
  test('each side sees an unbroken sequence through a proxy that swallows and cuts', async () => {
    await countThroughCuts(transport, 8, 1);
  });

  test('notices by itself that a link has gone silent, and carries on over another', async () => {
    const { proxy, url } = await startBehindProxy(transport);
    const client = await joined(url, { transport, timeoutSeconds: 0.5 });
    proxy.swallow();
    client.send(Say, { text: 'once' }, 'all');
    await client.flush();
    expect(client.seen.state.all).toContain('resuming');
    expect(client.heard.all).toEqual([{ text: 'once', from: 1 }]);
  });

  test('a notice that was under way when the link died still arrives, once', async () => {
    const { gate, proxy, url } = await startBehindProxy(transport);
    const client = await joined(url, { transport });
    proxy.swallow();
    await gate.admin.announce({ message: 'Patch at noon' });
    await expect.poll(() => proxy.swallowed.down).toBeGreaterThan(40);
    proxy.cut();
    await client.flush();
    expect(client.seen.notice.all).toEqual([{ type: 'announcement', message: 'Patch at noon' }]);
  });

  test('refuses to buffer past its limit, and delivers all that it took', async () => {
    const { proxy, url } = await startBehindProxy(transport);
    const client = await joined(url, { transport, bufferBytes: 4096 });
    proxy.swallow();
    let taken = 0;
    expect(() => {
      for (; ; taken++) client.send(Say, { text: 'x'.repeat(100) }, 'all');
    }).toThrow(expect.objectContaining({ code: 'limit' }));
    expect(taken).toBeGreaterThan(30);
    expect(client.buffered).toBeLessThan(4200);
    proxy.cut();
    await client.flush();
    expect(client.heard.all).toHaveLength(taken);
  });

  test('says how much is in doubt when the session is gone', async () => {
    const { gate, proxy, url } = await startBehindProxy(transport, { limits: { resume_bytes: 1024 } });
    const client = await joined(url, { transport });
    client.send(Say, { text: 'arrives' });
    await client.flush();
    proxy.swallow();
    for (const text of ['lost', 'lost too']) client.send(Say, { text });
    const flushed = client.flush().catch((error) => error.code);
    sessionIn(gate).send(Said, { text: 'x'.repeat(2000) });
    await expect.poll(() => proxy.swallowed.down).toBeGreaterThan(2000);
    proxy.cut();
    expect(await client.seen.closed.next()).toMatchObject({ reason: 'dropped', unconfirmed: 2 });
    expect(await flushed).toBe('unavailable');
    expect(client.state).toBe('lobby');
  });

  test.each([
    ['kicked', (gate) => gate.admin.kick({ id: sessionIn(gate).key, message: 'Be nice, 勇者.' })],
    ['drained', (gate) => gate.admin.drainChannel({ id: 'one', seconds: 0, message: 'Be nice, 勇者.' })],
  ])('is told that it was %s during its drop', async (reason, act) => {
    const { gate, proxy, url } = await startBehindProxy(transport);
    const client = await joined(url, { transport });
    const session = sessionIn(gate);
    proxy.swallow();
    await act(gate);
    await expect.poll(() => session.hasEnded).toBe(true);
    proxy.cut();
    expect(await client.seen.closed.next()).toEqual({ reason, message: 'Be nice, 勇者.', unconfirmed: 0 });
  });

  test('gives up when the server stays out of reach', async () => {
    const { proxy, url } = await startBehindProxy(transport);
    const client = await joined(url, { transport, retrySeconds: 0.5 });
    proxy.isDown = true;
    proxy.cut();
    expect(await client.seen.closed.next()).toMatchObject({
      reason: 'dropped',
      message: expect.stringContaining('Cannot reach'),
    });
  });

  test('a client that is not resumable ends at a drop, and frees its seat', async () => {
    const { gate, proxy, url } = await startBehindProxy(transport);
    const client = await joined(url, { transport }, { channel: 'one', resumable: false });
    proxy.cut();
    expect((await client.seen.closed.next()).reason).toBe('dropped');
    await expect.poll(() => gate.count()).toBe(0);
  });

  test('keeps its place in the queue across a drop', async () => {
    const gate = await startGate({ channels: [channel('one', { max_connections: 1 })] });
    const proxy = await startProxy(portOf(gate));
    const seated = await joined(gate.url);
    const [early, late] = [clientOf(proxy.url, { transport }), clientOf(gate.url)];
    const joining = early.join({ channel: 'one', queue: true });
    await early.seen.queue.next();
    late.join({ channel: 'one', queue: true }).catch(() => {});
    await late.seen.queue.next();
    proxy.cut();
    await seated.leave();
    expect(await joining).toEqual({ session: 1, channel: 'one' });
    expect(late.state).toBe('queued');
  });

  test('clients that fail together try again at scattered times, and get in once the server is back', async () => {
    const gate = await startGate();
    const proxy = Object.assign(await startProxy(portOf(gate)), { isDown: true });
    const clients = Array.from({ length: 30 }, () => clientOf(proxy.url, { transport }));
    const joining = Promise.all(clients.map((client) => client.join('one')));
    const delays = await Promise.all(clients.map(async ({ seen }) => (await seen.retry.next()).delay));
    proxy.isDown = false;
    expect(Math.max(...delays) - Math.min(...delays)).toBeGreaterThan(250);
    expect(new Set(delays).size).toBe(30);
    await joining;
    expect(await gate.count()).toBe(30);
  });
});

test('takes up a seat whose welcome was lost, and does not take a second', async () => {
  const { gate, proxy, url } = await startBehindProxy('tcp');
  proxy.allowances.push({ down: 0 });
  const client = clientOf(url, { transport: 'tcp' });
  const joining = client.join('one');
  await expect.poll(() => proxy.swallowed.down).toBeGreaterThan(0);
  proxy.cut();
  expect(await joining).toEqual({ session: 1, channel: 'one' });
  expect(await gate.count()).toBe(1);
});

test('a program hears why it got no list from a port that hangs up at once, and does not just end', async () => {
  const { url } = Object.assign(await startProxy(), { isDown: true });
  const code = `import { Client } from 'realmgate/client';
    console.log(await new Client('${url}', { timeoutSeconds: 0.5 }).list().catch((error) => error.reason));`;
  const program = run(process.execPath, ['--input-type=module', '-e', code]);
  await program.exited;
  expect(program.output).toBe('unavailable\n');
});

test('a watch says that it has lost the server, and comes back with it', async () => {
  const gate = createGate();
  const proxy = await startProxy();
  const start = async () => {
    await gate.start();
    proxy.target = portOf(gate);
  };
  await start();
  const [lists, losses] = [new Inbox(), new Inbox()];
  clientOf(proxy.url).watch(lists.push, losses.push);
  await lists.next();
  proxy.isDown = true;
  await gate.stop();
  expect((await losses.next()).reason).toBe('unavailable');
  await start();
  proxy.isDown = false;
  expect((await lists.next((list) => list.Aurora)).Aurora).toHaveLength(1);
});

test('tries WebSocket first, and polls only where that is blocked', async () => {
  const gate = await startGate();
  const asked = [];
  const note = ({ url }) => asked.push(new URL(url, gate.url).searchParams.get('transport'));
  const proxy = createServer((request, response) => {
    note(request);
    const { method, headers } = request;
    const onward = forward(gate.url + request.url.replace('/game', ''), { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  proxy.on('upgrade', (request, socket) => (note(request), socket.destroy()));
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close().closeAllConnections());
  const client = await joined(`http://127.0.0.1:${proxy.address().port}/game`);
  client.send(Say, { text: 'by polling' }, 'all');
  expect((await client.heard.next()).text).toBe('by polling');
  expect(asked.slice(0, 2)).toEqual(['websocket', 'polling']);
});
