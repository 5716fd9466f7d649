import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Watchers } from '../../src/gateway/watchers.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function watched(count, bytesPerSecond) {
  const directory = { outline: 'a', version: 0, listText: () => `${directory.outline} ${directory.version}` };
  const watchers = new Watchers(directory, bytesPerSecond);
  const all = Array.from({ length: count }, () => {
    const watcher = { backlog: 0, lists: [], pushList: () => (watcher.lists.push(directory.listText()), 1000) };
    watchers.add(watcher);
    return watcher;
  });
  const moveCounts = () => (directory.version++, watchers.changed('counts'));
  return { directory, watchers, all, moveCounts };
}

test('pushes stay within the byte budget, go round in turn, and end on the newest list', () => {
  const { all, moveCounts, directory } = watched(100, 10_000);
  for (let tick = 0; tick < 300; tick++) {
    moveCounts();
    vi.advanceTimersByTime(100);
  }
  const pushes = all.map(({ lists }) => lists.length);
  expect(pushes.reduce((sum, one) => sum + one)).toBeLessThanOrEqual(300);
  expect([Math.min(...pushes), Math.max(...pushes)]).toEqual([2, 3]);
  vi.runAllTimers();
  expect(new Set(all.map(({ lists }) => lists.at(-1)))).toEqual(new Set([directory.listText()]));
});

test('a watcher that has not read its last list waits, and holds up nobody', () => {
  const { all, moveCounts } = watched(2, 1e9);
  all[0].backlog = 1;
  for (let round = 0; round < 3; round++) {
    moveCounts();
    vi.advanceTimersByTime(3000);
  }
  all[0].backlog = 0;
  vi.runAllTimers();
  expect(all.map(({ lists }) => lists)).toEqual([['a 3'], ['a 1', 'a 2', 'a 3']]);
});

test('a change that the list does not show pushes nothing', () => {
  const { all, watchers } = watched(1, 1e9);
  watchers.changed('rows');
  vi.runAllTimers();
  expect(all[0].lists).toEqual([]);
});
