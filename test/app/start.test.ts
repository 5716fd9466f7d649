import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { joinIo, joinTcp, tcp } from '../support/clients.ts';
import { channel, createGate, startGate } from '../support/gate.ts';
import { scratch } from '../support/scratch.ts';

const portOf = (gate) => Number(new URL(gate.url).port);
const servers = () => process.getActiveResourcesInfo().filter((name) => name === 'TCPServerWrap').length;

test.each([
  ['gateway', (port) => ({ listen: { port } }), 'The gateway'],
  ['channel', (port) => ({ channels: [channel('one'), channel('two', { port }), channel('three')] }), 'Channel "two"'],
])("a %s's port that is in use stops the start, and leaves nothing half-started", async (_, configWith, what) => {
  const port = portOf(await startGate());
  const embedded = { store: undefined, data: scratch() };
  await expect(createGate({ ...embedded, ...configWith(port) }).start()).rejects.toMatchObject({
    code: 'port',
    message: `${what} cannot listen on 127.0.0.1:${port}: the port is already in use.`,
  });
  // The first instance's gateway and channel.
  await expect.poll(servers).toBe(2);
  expect((await joinTcp(await startGate(embedded))).id).toBe(1);
});

test('a data folder that is in use or cannot be made stops the start', async () => {
  const data = scratch();
  const first = await startGate({ store: undefined, data });
  await expect(createGate({ store: undefined, data }).start()).rejects.toMatchObject({
    code: 'data',
    message: expect.stringContaining(data),
  });
  expect((await joinTcp(first)).id).toBe(1);
  writeFileSync(join(data, 'file'), '');
  await expect(createGate({ store: undefined, data: join(data, 'file/data') }).start()).rejects.toMatchObject({
    code: 'data',
  });
});

test('a typo in an object stops the start, and names the key', async () => {
  await expect(createGate({ lisen: {} }).start()).rejects.toThrow('lisen: Unknown key. Did you mean "listen"?');
});

test('stop() returns with mute and deaf clients connected, tells players why, and takes no signal', async () => {
  const signals = () => ['SIGINT', 'SIGTERM'].map((signal) => process.listenerCount(signal));
  const signalsBefore = signals();
  const gate = await startGate();
  const [player, deafTcp, deafIo] = [await joinTcp(gate), await joinTcp(gate), await joinIo(gate)];
  deafTcp.socket.pause();
  deafIo.socket.io.engine.transport.ws.pause();
  const mute = [await tcp(portOf(gate), { allowHalfOpen: true }), await tcp(player.port, { allowHalfOpen: true })];
  mute[0].send('GET / HTTP/1.1\r\n');
  expect(signals()).toEqual(signalsBefore);
  await Promise.all([gate.stop(), gate.stop()]);
  expect(await player.notices.next()).toEqual({
    type: 'closed',
    reason: 'stopping',
    message: 'The server is shutting down.',
  });
  await expect.poll(servers).toBe(0);
});

test('a stop during the start leaves nothing running', async () => {
  const gate = createGate();
  await Promise.allSettled([gate.start(), gate.stop()]);
  await expect.poll(servers).toBe(0);
  expect(() => gate.url).toThrow('not running');
});
