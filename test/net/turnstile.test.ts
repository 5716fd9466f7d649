import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Turnstile } from '../../src/net/turnstile.ts';

beforeEach(() => vi.useFakeTimers({ toFake: ['setTimeout', 'performance'] }).advanceTimersByTime(1000));
afterEach(() => vi.useRealTimers());

/** How many of so many arrivals, at even gaps, have to wait. */
function heldOf(arrivals, gap) {
  const turnstile = new Turnstile();
  return Array.from({ length: arrivals }, () => vi.advanceTimersByTime(gap) && turnstile.wait()).filter(Boolean).length;
}

test('outside a rush nobody waits', () => expect(heldOf(100, 5)).toBe(0));

test('a rush goes through in rounds, in its order', async () => {
  const turnstile = new Turnstile();
  const passed = [];
  for (let n = 0; n < 10; n++) void Promise.resolve(turnstile.wait()).then(() => passed.push(n));
  await vi.advanceTimersByTimeAsync(3);
  expect(passed).toEqual([0]);
  await vi.advanceTimersByTimeAsync(1);
  expect(passed).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
  expect(heldOf(1000, 1)).toBe(999);
});

test('one client that comes again as soon as it is through is seldom held', () => {
  const turnstile = new Turnstile();
  let held = 0;
  for (let n = 0; n < 1000; n++) {
    if (turnstile.wait()) held++;
    vi.runAllTimers().advanceTimersByTime(1);
  }
  expect(held).toBeLessThan(20);
});
