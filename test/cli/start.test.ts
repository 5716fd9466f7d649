import { existsSync, linkSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { answer, project, source, whoAnswers } from '../plugins/support.js';
import { cli, realmgate } from '../support/command.js';
import { emptyStoreOn, storeKind } from '../support/shared-store.js';
import { seat } from './plugins-support.js';

// Each test starts the command several times.
vi.setConfig({ testTimeout: 180_000 });

const CONFIG = 'listen: { port: 0 }\nchannels: [{ id: one, host: Aurora }]\n';
const ROLES = `<XML>
  <LobbyServer><Plugin Name="gateway" /><Plugin Name="admin" /></LobbyServer>
  <GameServer><Plugin Name="game" /><Plugin Name=".\\a.ts" /></GameServer>
</XML>`;
const UNSAVED = `shut() { throw new Error('3 players could not be saved'); }`;

const withPlugin = (body) => project({ 'realmgate.yaml': `${CONFIG}plugins: [./a.ts]`, 'a.ts': source('a', body) });

test('commands come from standard input, and "stop" ends the process cleanly', async () => {
  const { code, out } = await cli(withPlugin('').root, ['start'], 'offline one\r\nnonsense\nSTOP\n');
  expect(out).toMatch(/is_offline: yes[^]*Unknown command "nonsense"[^]*stopping: /);
  expect(code).toBe(0);
});

test('closed streams and what a plugin leaves uncaught stop nothing', async () => {
  const stray = `c.log.info('x'); setTimeout(() => { throw new Error('late'); }); void Promise.reject(new Error('lost'));`;
  const { root } = withPlugin(
    `init() { ${answer("'a'")} c.use(rg.Game).onJoin(() => { ${stray} console.log('x'); }); }`,
  );
  const server = realmgate(['start'], { cwd: root, stdio: 'pipe' });
  const url = await server.url();
  for (const stream of server.child.stdio) stream.destroy();
  const client = await seat(url, 'one');
  const script = await cli(root, ['console', '-u', url], 'plugins\nkick 9\nstatus\n');
  expect(script).toMatchObject({
    code: 1,
    out: expect.stringMatching(/\na +\.\/a\.ts +0 +2 [^]*no session 9[^]*players: 1/),
  });
  expect(await whoAnswers(client)).toBe('a');

  expect(await cli(root, ['console', '-u', url, 'kick', '1', 'a "b"  c'])).toMatchObject({ code: 0 });
  expect(await client.notice('closed')).toMatchObject({ message: 'a "b"  c' });
  expect(await cli(root, ['console', '-u', url, 'stop'])).toMatchObject({ code: 0 });
  expect(await server.exited).toBe(0);
});

test('a stop that could not save exits with 1 and says why', async () => {
  const { code, err } = await cli(withPlugin(UNSAVED).root, ['start'], 'stop\n');
  expect([code, err]).toEqual([1, expect.stringContaining('3 players could not be saved')]);
});

test('a Plugin.xml is found by itself, and Server= chooses from it', async () => {
  const { root } = project({
    'realmgate.yaml': CONFIG,
    'Plugin.xml': ROLES,
    'a.ts': source('a', `init() { ${answer("'a'")} }`),
  });
  const all = realmgate(['start'], { cwd: root });
  expect(await whoAnswers(await seat(await all.url(), 'one'))).toBe('a');
  all.child.kill('SIGTERM');
  expect(await all.exited).toBe(0);

  const game = await cli(root, ['start', 'server=gameserver', 'ID=6', 'Plugin=Plugin.xml'], 'plugins\nstop\n');
  expect(game).toMatchObject({
    code: 0,
    out: expect.stringContaining('./a.ts'),
    err: expect.stringContaining('one (Aurora)'),
  });
  expect(game.out).not.toContain('\ngateway ');
  expect((await cli(root, ['start', '--role', 'World'])).err).toContain('The roles are LobbyServer, GameServer.');
  expect((await cli(root, ['start', 'Sever=GameServer'])).err).toContain('Did you mean "Server"?');
  expect((await cli(root, ['roles'])).out).toContain('LobbyServer: gateway, admin\n');
});

test('roles started from one folder share a database, and fight over neither data nor port', async () => {
  const { root } = project({
    'realmgate.yaml': `${CONFIG}store: ${await emptyStoreOn(storeKind)}`,
    'Plugin.xml': ROLES,
    'a.ts': source('a', `init() { ${answer("'a'")} }`),
  });
  const url = await realmgate(['start', 'Server=LobbyServer'], { cwd: root }).url();
  const game = realmgate(['start', 'Server=GameServer', 'ID=6', '--port', new URL(url).port], { cwd: root });
  await game.url();
  expect(await whoAnswers(await seat(url, 'one', { retrySeconds: 20 }))).toBe('a');
  expect(readdirSync(join(root, 'data')).sort()).toEqual(['GameServer-6', 'LobbyServer']);
  expect((await cli(root, ['console', '-u', url, 'reload', 'a'])).out).toContain('reloads: 1');
});

async function startDetached(root) {
  onTestFinished(() => cli(root, ['stop']));
  expect(await cli(root, ['start', '-d'])).toMatchObject({ code: 0, err: '' });
  return /listening on (\S+)/.exec(readFileSync(join(root, 'data/realmgate.log'), 'utf8'))[1];
}

test('-d serves in the background until realmgate stop', async () => {
  const { root } = withPlugin('');
  const client = await seat(await startDetached(root), 'one');
  expect(await cli(root, ['start', '-d'])).toMatchObject({ code: 1, err: expect.stringContaining('running already') });
  expect(await cli(root, ['stop'])).toMatchObject({ code: 0, out: expect.stringContaining('Stopped') });
  expect(await client.notice('closed')).toMatchObject({ reason: 'stopping' });
  expect(existsSync(join(root, 'data/realmgate.pid'))).toBe(false);
});

test("console and stop need none of the server's secrets", async () => {
  const secrets = 'auth: { jwt: { secret: "${ONLY_THE_SERVER_HAS_THIS}" } }';
  const { root, write } = project({ 'realmgate.yaml': CONFIG });
  const { port } = new URL(await startDetached(root));
  write('realmgate.yaml', `listen: { port: ${port} }\n${secrets}`);
  expect(await cli(root, ['console', 'status'])).toMatchObject({ code: 0, out: expect.stringContaining('ready') });
  expect(await cli(root, ['stop'])).toMatchObject({ code: 0, err: '' });
});

test('-d reports a failed start, and realmgate stop a failed save', async () => {
  const { root, write } = withPlugin(UNSAVED);
  await startDetached(root);
  linkSync(join(root, 'data/realmgate.pid'), join(root, 'earlier.pid'));
  expect(await cli(root, ['stop'])).toMatchObject({ code: 1, err: '3 players could not be saved\n' });
  // A file that is rewritten in place is empty for a moment, which reads as a clean stop.
  expect(readFileSync(join(root, 'earlier.pid'), 'utf8')).toMatch(/^\d+\n$/);
  write('a.ts', source('a', 'init: () => false'));
  expect(await cli(root, ['start', '-d'])).toMatchObject({
    code: 1,
    err: expect.stringMatching(/^Plugin "a" failed in init/),
  });
});

test.runIf(existsSync('/proc/self/environ'))(
  'realmgate stop leaves alone another program with the same pid',
  async () => {
    const { root, write } = withPlugin('');
    const other = realmgate(['start'], { cwd: root });
    const url = await other.url();
    write('data/realmgate.pid', `${other.child.pid}\n`);
    expect(await cli(root, ['stop'])).toMatchObject({
      code: 1,
      err: expect.stringContaining('without stopping cleanly'),
    });
    expect((await fetch(`${url}/readyz`)).status).toBe(200);
  },
);
