import { performance } from 'node:perf_hooks';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Pacer } from '../../src/net/pacer.ts';

/** Gives a function from a load, in hundredths of the process's time, to the window that it leads to. */
function pacerUnderLoad() {
  const pacer = new Pacer();
  const clock = { now: 0, idle: 0 };
  const spy = vi.spyOn(performance, 'eventLoopUtilization').mockImplementation(() => clock);
  onTestFinished(() => spy.mockRestore());
  return ({ flushing, busy }) => {
    for (let period = 0; period < 40; period++) {
      clock.idle += 100 - busy;
      pacer.record((clock.now += 100) - flushing, clock.now);
    }
    return Math.floor(pacer.window);
  };
}

test('the flush window opens under load, up to its limit, and closes again', () => {
  const windowAt = pacerUnderLoad();
  expect(windowAt({ flushing: 1, busy: 2 })).toBe(0);
  expect(windowAt({ flushing: 50, busy: 95 })).toBe(45);
  expect(windowAt({ flushing: 1, busy: 2 })).toBe(0);
});

test('it stays narrow while the process has time to spare', () =>
  expect(pacerUnderLoad()({ flushing: 40, busy: 60 })).toBe(5));

test('it stays shut when something else keeps the process busy', () =>
  expect(pacerUnderLoad()({ flushing: 5, busy: 100 })).toBe(0));
