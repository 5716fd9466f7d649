import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const src = fileURLToPath(new URL('src', import.meta.url));

export default defineConfig(({ mode }) => ({
  resolve: {
    alias: [
      { find: /^realmgate$/, replacement: `${src}/index.ts` },
      { find: /^realmgate\/packets$/, replacement: `${src}/packets-entry.ts` },
      { find: /^realmgate\/(\w+)$/, replacement: `${src}/$1/index.ts` },
    ],
  },
  test: {
    include: [mode === 'long' ? 'test/long/*.test.ts' : 'test/**/*.test.ts'],
    exclude: mode === 'long' ? [] : ['test/long', '**/fixtures'],
    globalSetup: 'test/support/shared-servers.ts',
    // Generous on purpose: these only end a hung test, and no test measures speed.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Most tests wait on sockets and other processes.
    maxWorkers: availableParallelism() + 1,
    // Loading the product anew for each file would take a fifth of the run.
    isolate: false,
    unstubEnvs: true,
    expect: { requireAssertions: true, poll: { timeout: 20_000, interval: 10 } },
  },
}));
