import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const MAIN = fileURLToPath(new URL('../../dist/node/main.js', import.meta.url));

/** Runs a program until the test ends. `url()` waits for the start, and `exited` gives the exit code. */
export function run(file, args, { env, ...options } = {}) {
  const child = spawn(file, args, { stdio: ['ignore', 'pipe', 'pipe'], env: { ...process.env, ...env }, ...options });
  onTestFinished(() => child.kill('SIGKILL'));
  const running = { child, output: '', exited: once(child, 'close').then(([code]) => code) };
  const listening = new Promise((resolve) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        const [, url] = /listening on (\S+)\s/.exec((running.output += text)) ?? [];
        if (url) resolve(url);
      });
    }
  });
  const failed = () => running.exited.then(() => Promise.reject(new Error(running.output)));
  return Object.assign(running, { url: () => Promise.race([listening, failed()]) });
}

/** The built `realmgate` command. */
export const realmgate = (args, options) => run(process.execPath, [MAIN, ...args], options);

/** Runs Node to its end. */
export const node = (cwd, args, input) =>
  new Promise((resolve) => {
    const child = execFile(process.execPath, args, { cwd }, (_, out, err) =>
      resolve({ code: child.exitCode, out, err }),
    );
    child.stdin.end(input);
  });

/** Runs the built `realmgate` command to its end. */
export const cli = (cwd, args, input) => node(cwd, [MAIN, ...args], input);
