import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const hasNamespaces = spawnSync('unshare', ['-rn', 'ip', 'rule', 'add', 'blackhole']).status === 0;

test.skipIf(!hasNamespaces)(
  'a peer that vanishes loses its seat, with data in flight or none, and a quiet live one keeps it',
  async () => {
    const script = `${import.meta.dirname}/fixtures/vanishing-peers.js`;
    const { stdout } = await promisify(execFile)('unshare', ['-rn', process.execPath, script], { timeout: 50_000 });
    expect(JSON.parse(stdout)).toEqual(['quiet 127.0.0.1', 'busy 127.0.0.1']);
  },
);
