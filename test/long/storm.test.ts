import { expect, onTestFinished, test } from 'vitest';
import { Client } from 'realmgate/client';
import { startProcess } from '../cluster/processes.js';
import { channel } from '../support/gate.js';
import { freePorts } from '../support/ports.js';

const CLIENTS = 10_000;
const ROOM = 8000;
const patience = { timeout: 240_000, interval: 200 };

// Each of the two processes needs a file descriptor for every client.
test('after a restart, 10,000 clients at once are served or told to wait', { timeout: 600_000 }, async () => {
  const [port] = await freePorts();
  const config = { store: 'memory', listen: { port }, channels: [channel('one')] };
  const first = await startProcess(config);
  const served = new Set();
  const toldToWait = new Set();
  for (let number = 0; number < CLIENTS; number++) {
    const onLost = ({ message }) => {
      served.delete(number);
      if (message.includes('This gateway is full')) toldToWait.add(number);
    };
    const client = new Client(first.url, { timeoutSeconds: 60 });
    onTestFinished(client.watch(() => served.add(number), onLost));
  }
  await expect.poll(() => served.size, patience).toBe(CLIENTS);

  await first.kill();
  await expect.poll(() => served.size, patience).toBe(0);
  const second = await startProcess({ ...config, limits: { lobby_sockets: ROOM } });
  const start = performance.now();
  await expect.poll(() => new Set([...served, ...toldToWait]).size, patience).toBe(CLIENTS);
  await expect.poll(() => served.size, patience).toBe(ROOM);
  console.log(`Served or told to wait within ${Math.round((performance.now() - start) / 1000)} s`);

  expect(await second.http('GET', '/')).toEqual({ connections: ROOM });
  expect(await second.ticket()).toMatchObject({ status: 1 });
  expect(second.output()).not.toMatch(/"level":[456]0/);
});
