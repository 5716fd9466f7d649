import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { TOKEN } from '../support/gate.js';
import { scratch } from '../support/scratch.js';

const MAIN = join(import.meta.dirname, '../../dist/src/cli/main.js');

/** Runs the built command until the test ends. It resolves at the banner, and rejects with the output if it exits. */
export async function startProcess(config) {
  const file = join(scratch(), 'realmgate.json');
  writeFileSync(file, JSON.stringify({ listen: { port: 0 }, ...config }));
  const child = spawn(process.execPath, [MAIN, 'start', '--config', file], {
    env: { ...process.env, REALMGATE_ADMIN_TOKEN: TOKEN },
  });
  const exited = once(child, 'close');
  const end = (signal) => child.kill(signal) && exited;
  onTestFinished(() => end('SIGKILL'));
  let [output, banner] = ['', ''];
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const url = await new Promise((resolve, reject) => {
    child.stderr.on('data', (text) => {
      const [, found] = /(http:\/\/127\.0\.0\.1:\d+)\D/.exec((banner += text)) ?? [];
      if (found) resolve(found);
    });
    void exited.then(() => reject(new Error(output)));
  });

  const http = async (method, path, body) => {
    const headers = { authorization: `Bearer ${TOKEN}` };
    return (await fetch(url + path, { method, headers, body: body && JSON.stringify(body) })).json();
  };
  return {
    url,
    http,
    id: (await http('GET', '/admin/processes'))[0].id,
    output: () => output,
    list: () => http('GET', '/lobby/servers'),
    ticket: (request) => http('POST', '/lobby/tickets', { channel: 'one', ...request }),
    kill: () => end('SIGKILL'),
    stop: () => end('SIGTERM'),
    pause: () => child.kill('SIGSTOP'),
    wake: () => child.kill('SIGCONT'),
  };
}
