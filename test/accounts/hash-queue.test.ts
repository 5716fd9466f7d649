import { expect, onTestFinished, test, vi } from 'vitest';
import { HashQueue } from '../../src/players/accounts/hash-queue.ts';

test('a caller that sends many does not hold up one that sends few', async () => {
  const queue = new HashQueue();
  const order = [];
  const callers = [...Array(50).fill('many'), 'few'];
  await Promise.all(callers.map((caller) => queue.run(caller, async () => order.push(caller))));
  expect(order).toHaveLength(51);
  expect(order.indexOf('few')).toBeLessThan(4);
});

test('a task that has waited five seconds is refused and never runs, and failures free their places', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const queue = new HashQueue();
  const slow = vi.fn(() => new Promise((_, reject) => setTimeout(reject, 6000, { code: 'failed' })));
  const codes = Promise.all(Array.from({ length: 5 }, () => queue.run('one', slow).catch(({ code }) => code)));
  await vi.advanceTimersByTimeAsync(6000);
  expect((await codes).slice(2)).toEqual(Array(3).fill('unavailable'));
  expect((await codes).filter((code) => code === 'failed')).toHaveLength(slow.mock.calls.length);
  expect(await queue.run('one', async () => 'free')).toBe('free');
});
