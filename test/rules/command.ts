import { vi } from 'vitest';
import { rulesCommand } from '../../src/cli/rules.js';

/** What `realmgate rules …` prints. */
export async function runRules(...args) {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  try {
    await rulesCommand().parseAsync(args, { from: 'user' });
    return log.mock.calls.join('\n');
  } finally {
    log.mockRestore();
  }
}
