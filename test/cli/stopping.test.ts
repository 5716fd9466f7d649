import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { answer, project, source, whoAnswers } from '../plugins/support.js';
import { MAIN, realmgate, run } from '../support/command.js';
import { findProgram } from '../support/programs.js';
import { seat } from './plugins-support.js';

vi.setConfig({ testTimeout: 90_000 });

const CONFIG = 'listen: { port: 0 }\nchannels: [{ id: one, host: Aurora }]\nplugins: [./a.ts]\n';
const TOP = `import { existsSync, createWriteStream, writeFileSync } from 'node:fs';
import { createServer, get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';`;

/** It stores each leave slowly, and not while the file `hold` is there. At the end it writes down what the store has. */
const COUNTING = `init() {
    const values = c.use(rg.Values);
    writeFileSync('pid', String(process.pid));
    c.use(rg.Game).onLeave(async () => {
      do await sleep(50); while (existsSync('hold'));
      await values.update('left', (count = 0) => count + 1);
    });
  },
  async shut() { writeFileSync('left', String(await c.use(rg.Values).get('left'))); }`;

function game(body = COUNTING, files = {}) {
  const { root, write } = project({ 'realmgate.yaml': CONFIG, 'a.ts': source('a', body, TOP), ...files });
  const read = (name) => (existsSync(join(root, name)) ? readFileSync(join(root, name), 'utf8') : undefined);
  return { root, write, read };
}

/** For a server that is no child of the test. */
function endWithTest(pid) {
  const isRunning = () => existsSync(`/proc/${pid}/cmdline`) && readFileSync(`/proc/${pid}/cmdline`).includes(MAIN);
  onTestFinished(() => void (isRunning() && process.kill(pid, 'SIGKILL')));
  return isRunning;
}

const PATIENTLY = { timeout: 30_000 };

test.each(['SIGINT', 'SIGHUP', 'SIGQUIT', 'SIGUSR2'])('%s, however often, tells players and saves', async (signal) => {
  const { root, read } = game(COUNTING, { hold: '' });
  const server = realmgate(['start'], { cwd: root });
  const client = await seat(await server.url(), 'one');
  server.child.kill(signal);
  expect(await client.notice('closed')).toMatchObject({ reason: 'stopping' });
  server.child.kill(signal);
  await expect.poll(() => server.output, PATIENTLY).toContain('Still stopping');
  rmSync(join(root, 'hold'));
  expect([await server.exited, read('left')]).toEqual([0, '1']);
});

test("PM2's message stops it, and a SIGUSR2 that a plugin listens to does not", async () => {
  const { root } = game(`init() { ${answer("'a'")} process.once('SIGUSR2', () => c.log.info('reopened')); }`);
  const server = realmgate(['start'], { cwd: root, stdio: ['ignore', 'pipe', 'pipe', 'ipc'] });
  const client = await seat(await server.url(), 'one');
  server.child.kill('SIGUSR2');
  await expect.poll(() => server.output, PATIENTLY).toContain('reopened');
  expect(await whoAnswers(client)).toBe('a');
  server.child.send('shutdown');
  expect(await client.notice('closed')).toMatchObject({ reason: 'stopping' });
  expect(await server.exited).toBe(0);
});

describe.runIf(process.platform === 'linux')('behind other programs', () => {
  test.each(['/bin/sh', '/bin/bash'])(
    'a SIGTERM to "npm start" under %s saves, and leaves no orphan',
    async (shell) => {
      const scripts = { start: `"${process.execPath}" "${MAIN}" start` };
      const { root, read } = game(COUNTING, { 'package.json': JSON.stringify({ scripts }) });
      const npm = run('npm', ['start', '--no-update-notifier', `--script-shell=${shell}`], { cwd: root });
      const client = await seat(await npm.url(), 'one');
      const isRunning = endWithTest(Number(read('pid')));
      npm.child.kill('SIGTERM');
      expect(await client.notice('closed')).toMatchObject({ reason: 'stopping' });
      await expect.poll(isRunning, PATIENTLY).toBe(false);
      expect(read('left')).toBe('1');
    },
  );

  test.runIf(findProgram('tmux')).each([
    ['Ctrl-C at the prompt', ['send-keys', 'C-c']],
    ['closing the terminal', ['kill-session']],
  ])('%s saves', async (_, keys) => {
    const { root, read } = game();
    const tmux = (...args) =>
      execFileSync('tmux', ['-S', join(root, 'tmux'), ...args], { cwd: root, encoding: 'utf8' });
    tmux('new-session', '-d', '-x', '200', process.execPath, MAIN, 'start');
    await expect.poll(() => read('pid'), PATIENTLY).toBeTruthy();
    const isRunning = endWithTest(Number(read('pid')));
    await expect.poll(() => tmux('capture-pane', '-p'), PATIENTLY).toMatch(/^>/m);
    const client = await seat(/listening on (\S+)/.exec(tmux('capture-pane', '-p'))[1], 'one');
    tmux(...keys);
    expect(await client.notice('closed')).toMatchObject({ reason: 'stopping' });
    await expect.poll(isRunning, PATIENTLY).toBe(false);
    expect(read('left')).toBe('1');
  });
});

test('a beforeShut that never ends is named, and the stop goes on and exits with 1', async () => {
  const { root, read } = game(`${COUNTING}, beforeShut: () => new Promise(() => {})`, {
    'realmgate.yaml': `${CONFIG}limits: { stop_seconds: 4 }`,
  });
  const server = realmgate(['start'], { cwd: root });
  const client = await seat(await server.url(), 'one');
  server.child.kill('SIGTERM');
  expect(await client.notice('closed')).toMatchObject({ reason: 'stopping' });
  expect([await server.exited, read('left')]).toEqual([1, '1']);
  expect(server.output).toContain('Plugin "a" has not finished its beforeShut');
});

test('errors that Realmgate did not raise are logged, and everyone plays on', async () => {
  const { root } = game(
    `init() {
      ${answer("'a'")}
      c.use(rg.Game).onJoin(async () => {
        const closed = createServer();
        await new Promise((resolve) => closed.listen(0, '127.0.0.1', resolve));
        const { port } = closed.address();
        closed.close(() => get({ host: '127.0.0.1', port }));
        createWriteStream('missing/folder/file').end('x');
        setTimeout(() => { throw 'a string'; });
        setTimeout(() => { throw null; });
        setTimeout(() => require('deep').deep(20));
      });
    }`,
    {
      'node_modules/deep/index.js': `exports.deep = function deep(n) { if (n) deep(n - 1); throw new Error('far down'); };`,
    },
  );
  const server = realmgate(['start'], { cwd: root });
  const client = await seat(await server.url(), 'one');
  for (const text of ['ECONNREFUSED', 'ENOENT', '"err":"a string"', '"err":null', 'far down'])
    await expect.poll(() => server.output, PATIENTLY).toContain(text);
  expect(await whoAnswers(client)).toBe('a');
  server.child.kill('SIGTERM');
  expect(await server.exited).toBe(0);
});

test("an exception from Realmgate's own code, with no plugin to blame, saves and exits with 1", async () => {
  const { root, read } = game(`${COUNTING},
    afterInit() { c.use(rg.Game).onJoin(() => void setTimeout(rg.createRealmgate, 0, null)); }`);
  const server = realmgate(['start'], { cwd: root });
  await seat(await server.url(), 'one');
  expect([await server.exited, read('left')]).toEqual([1, '1']);
  expect(server.output).toContain('TypeError');
});
