import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { realmgate } from '../support/command.js';
import { freeze } from '../support/freeze.ts';
import { TOKEN } from '../support/gate.js';
import { scratch } from '../support/scratch.js';

/** Runs the built command until the test ends. It resolves at the banner, and rejects with the output if it exits. */
export async function startProcess(config) {
  const file = join(scratch(), 'realmgate.json');
  writeFileSync(file, JSON.stringify({ listen: { port: 0 }, ...config }));
  const running = realmgate(['start', '--config', file], { env: { REALMGATE_ADMIN_TOKEN: TOKEN } });
  const { child } = running;
  const end = (signal) => child.kill(signal) && running.exited;
  onTestFinished(() => end('SIGKILL'));
  const url = await running.url();

  const http = async (method, path, body) => {
    const headers = { authorization: `Bearer ${TOKEN}` };
    return (await fetch(url + path, { method, headers, body: body && JSON.stringify(body) })).json();
  };
  return {
    url,
    http,
    id: (await http('GET', '/admin/processes'))[0].id,
    output: () => running.output,
    list: () => http('GET', '/lobby/servers'),
    ticket: (request) => http('POST', '/lobby/tickets', { channel: 'one', ...request }),
    kill: () => end('SIGKILL'),
    stop: () => end('SIGTERM'),
    pause: () => freeze(child),
    wake: () => child.kill('SIGCONT'),
  };
}
