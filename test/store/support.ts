import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { Health, Runtime } from '../../src/plugins/index.js';
import { dataPlugin, Store, storePlugin } from '../../src/store/index.js';

/** The two plugins in a runtime of their own, not yet started. */
export function instance(config, ...plugins) {
  const logged = [];
  const log = pino({}, { write: (line) => logged.push(line) });
  const runtime = new Runtime([dataPlugin(config), storePlugin(config), ...plugins], log);
  onTestFinished(() => runtime.stop());
  return { runtime, logged, store: () => runtime.use(Store), problems: () => runtime.use(Health).problems().join(' ') };
}

export async function started(config, ...plugins) {
  const gate = instance(config, ...plugins);
  await gate.runtime.start();
  return gate;
}

/** Another process that holds a data folder and keeps writing. `wrapper` is a command to run it under. */
export async function holder(folder, { wrapper = [], size = 0 } = {}) {
  const script = fileURLToPath(new URL('fixtures/holder.ts', import.meta.url));
  const [command, ...words] = [...wrapper, process.execPath, '--import', 'tsx', script, folder, String(size)];
  const child = spawn(command, words, { stdio: ['pipe', 'pipe', 'ignore'] });
  const closed = once(child, 'close');
  const kill = () => (child.kill('SIGKILL'), closed);
  onTestFinished(kill);
  const lines = [];
  await once(
    createInterface(child.stdout).on('line', (line) => lines.push(line)),
    'line',
  );
  return { lines, kill, pid: child.pid };
}
