import { expect, test } from 'vitest';
import { joinTcp } from '../support/clients.js';
import { createGate, plugin, startGate } from '../support/gate.js';

test('listeners added before the start hear joins, leaves and stops, across restarts', async () => {
  const gate = createGate();
  const heard = [];
  gate.on('join', () => JSON.parse('{'));
  gate.on('start', () => heard.push('start'));
  gate.on('join', ({ id }) => heard.push(`join ${id}`));
  gate.on('leave', (_, reason) => heard.push(reason));
  gate.on('stop', (error) => heard.push(`stop ${error}`));
  gate.on('join', () => heard.push('removed'))();
  for (let round = 0; round < 2; round++) {
    await gate.start();
    await joinTcp(gate);
    await Promise.all([gate.stop(), gate.stop()]);
    expect(heard.splice(0)).toEqual(['start', 'join 1', 'stopping', 'stop undefined']);
  }
});

test('the channels event follows the list', async () => {
  const gate = createGate();
  let list;
  gate.on('channels', (now) => (list = now));
  await gate.start();
  await joinTcp(gate);
  await expect.poll(() => list).toMatchObject({ Aurora: [{ id: 'one', connections: 1 }] });
  await gate.admin.updateChannel({ id: 'one', is_offline: true });
  await expect.poll(() => list).toEqual({});
});

test("an operator's stop is the embedding program's to grant", async () => {
  const gate = await startGate();
  expect((await gate.rest('POST', '/admin/stop')).status).toBe(403);
  const stopped = new Promise((resolve) => gate.on('stop', resolve));
  gate.on('stopRequest', () => gate.stop());
  expect((await gate.rest('POST', '/admin/commands', { line: 'stop' })).status).toBe(200);
  await stopped;
});

test('a start during a stop waits for it, and a stop during a start ends it', async () => {
  const gate = await startGate();
  await Promise.all([gate.stop(), gate.start()]);
  expect(await gate.list()).toHaveProperty('Aurora');
  await gate.stop();
  const [start] = await Promise.allSettled([gate.start(), gate.stop()]);
  expect(start.reason.message).toContain('stopped while it was starting');
  expect(() => gate.url).toThrow('not running');
});

test('a stop that could not save rejects, and tells its listeners why', async () => {
  const gate = await startGate({
    plugins: [{ name: 'a', modules: [() => ({ shut: () => Promise.reject(new Error('unsaved')) })] }],
  });
  const heard = new Promise((resolve) => gate.on('stop', resolve));
  await expect(gate.stop()).rejects.toThrow('unsaved');
  expect((await heard).message).toBe('unsaved');
});

test.each([
  ['debug', ['quiet', 'loud']],
  ['warn', ['loud']],
])('log_level %s is honoured', async (log_level, lines) => {
  const gate = await startGate({ log_level, plugins: [plugin(({ log }) => [log.debug('quiet'), log.warn('loud')])] });
  expect(gate.logs.filter((line) => line.plugin === 'test').map(({ msg }) => msg)).toEqual(lines);
});
