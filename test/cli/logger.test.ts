import { expect, onTestFinished, test, vi } from 'vitest';
import { loggerTo, logWriter } from '../../src/cli/logger.ts';

test.each([
  [true, ['console']],
  [false, ['terminal', 'console']],
])('only a terminal leaves out what was typed on it (%s)', async (isTTY, shown) => {
  vi.stubGlobal(
    'process',
    Object.create(process, { stdin: { value: { isTTY } }, stdout: { value: { isTTY, hasColors: () => false } } }),
  );
  onTestFinished(vi.unstubAllGlobals);
  const lines = [];
  const log = loggerTo('info', await logWriter((line) => lines.push(line), true));
  for (const by of ['terminal', 'console']) log.info({ by }, 'Admin change');
  expect(lines).toEqual(shown.map((by) => expect.stringContaining(by)));
});
