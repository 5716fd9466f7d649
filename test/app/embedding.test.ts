import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { joined, Say } from '../client/support.js';
import { startGate } from '../support/gate.js';
import { scratch } from '../support/scratch.js';

test('100 rounds of start and stop leave no handle, listener or memory behind', { timeout: 300_000 }, async () => {
  const args = ['--expose-gc', '--import', 'tsx', 'test/app/fixtures/embedding-rounds.ts', scratch(), '100'];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args);
  const { before, after, endings } = JSON.parse(stdout);
  expect(stderr).toBe('');
  expect(endings).toBe(200);
  expect(after).toMatchObject({ handles: before.handles, files: before.files, listeners: before.listeners });
  // The engine may keep the last few for its own reasons. A leak keeps them all.
  expect(after.alive).toBeLessThan(10);
  expect((after.heap - before.heap) / 200).toBeLessThan(8000);
});

test('two instances share nothing, and one plays on when the other stops', async () => {
  const [first, second] = await Promise.all([startGate(), startGate()]);
  const [ann, bob] = [await joined(first.url), await joined(second.url)];
  expect([ann.seat.session, bob.seat.session]).toEqual([1, 1]);
  ann.send(Say, { text: 'first' }, 'all');
  await first.admin.updateChannel({ id: 'one', is_offline: true });
  await ann.flush();
  await first.stop();
  bob.send(Say, { text: 'second' }, 'all');
  await bob.flush();
  expect(bob.heard.all).toEqual([{ text: 'second', from: 1 }]);
  expect((await bob.list()).Aurora).toHaveLength(1);
});
