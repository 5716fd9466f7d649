// The first inputs of each target. `npm run fuzz` goes on from here.
import { expect, onTestFinished, test } from 'vitest';
import { parsers, servers } from './targets.ts';
import { attempt, inputOf, show } from './trial.ts';

const withCount = (targets, count) => Object.entries(targets).map(([name, start]) => [name, count, start]);

test.each([...withCount(parsers, 300), ...withCount(servers, 100)])(
  '%s takes or refuses %i odd inputs, and only its own errors come out',
  async (_, count, start) => {
    const target = await start();
    onTestFinished(() => target.stop?.());
    let taken = 0;
    for (let number = 0; number < count; number++) {
      const input = inputOf(target, 1, number);
      taken += await attempt(target, input).catch((cause) => {
        throw new Error(`Input ${number} failed: ${show(input)}`, { cause });
      });
    }
    // Otherwise the samples have gone stale, and nothing gets past the first check.
    expect(taken).toBeGreaterThan(count / 30);
  },
);
