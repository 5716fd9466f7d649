import { setImmediate as turn } from 'node:timers/promises';
import { onTestFinished, vi } from 'vitest';

/**
 * Puts timers, `performance.now` and `Math.random` under the test's control, while sockets stay real. So what a test
 * sees of timing is the same on a slow machine as on a fast one. Call it before anything sets a timer.
 */
export function virtualTime(seed = 1) {
  let now = performance.now();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'] });
  // Plain functions, since a spy would keep each of its millions of calls.
  const { random } = Math;
  performance.now = () => now;
  Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  let isOver = false;
  let isFlowing = true;

  async function step() {
    now++;
    vi.advanceTimersByTime(1);
    // Bytes that were written reach the other end of a loopback socket, and are answered, in this many turns.
    for (let count = 0; count < 3; count++) await turn();
  }

  // Outside `play`, time flows by itself, so that starting, joining and stopping work as usual.
  void (async () => {
    while (!isOver) await (isFlowing ? step().then(() => new Promise((go) => realTimeout(go, 1))) : turn());
  })();
  onTestFinished(() => {
    isOver = true;
    delete performance.now;
    Math.random = random;
    vi.useRealTimers();
  });

  /** Lets so many milliseconds pass, and calls `onFrame` as a screen with that many frames a second would. Time
   * stands still while it waits for `onFrame`. */
  return async function play(milliseconds, onFrame = () => {}, framesPerSecond = 60) {
    isFlowing = false;
    for (let passed = 0, due = 0; passed < milliseconds; passed++) {
      if (passed >= due) {
        await onFrame(passed);
        due += 1000 / framesPerSecond;
      }
      await step();
    }
    isFlowing = true;
  };
}

const realTimeout = setTimeout;
