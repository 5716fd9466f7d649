import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { frame, joinIo, lobby, redeem, textOf } from '../support/clients.ts';
import { realmgate } from '../support/command.ts';
import { scratch } from '../support/scratch.ts';

function folderWith(config) {
  const cwd = scratch();
  writeFileSync(join(cwd, 'realmgate.yaml'), config);
  return cwd;
}
const CONFIG =
  'listen: { port: 0 }\nchannels:\n  - { id: one, host: Aurora, relay: true }\n  - { id: two, host: Aurora }\n';

test('realmgate start does the main job, and on SIGTERM tells players why and exits with 0', async () => {
  const server = realmgate(['start'], { cwd: folderWith(CONFIG) });
  const gate = { url: await server.url() };
  const byIo = await joinIo(gate);
  const byTcp = await redeem(await (await lobby(gate)).join({ via: 'tcp' }));
  byIo.send(frame('hello'));
  expect(textOf(await byTcp.frames.next())).toBe('hello');
  server.child.kill('SIGTERM');
  for (const { notices } of [byIo, byTcp])
    expect(await notices.next()).toMatchObject({ type: 'closed', reason: 'stopping' });
  expect(await server.exited).toBe(0);
});

test.skipIf(!process.execve || parseInt(process.versions.node) < 23 || process.platform !== 'linux')(
  'realmgate start caps the young heap, and keeps its process id',
  async () => {
    const server = realmgate(['start'], { cwd: folderWith(CONFIG) });
    await server.url();
    expect(readFileSync(`/proc/${server.child.pid}/cmdline`, 'utf8')).toContain('--max-semi-space-size=16');
  },
);

test('a switch survives kill -9, made with the token that is kept privately in data', async () => {
  const cwd = folderWith(CONFIG);
  const first = realmgate(['start'], { cwd });
  const url = await first.url();
  const token = readFileSync(join(cwd, 'data/admin-token'), 'utf8').trim();
  const change = (headers) =>
    fetch(`${url}/admin/channels/one`, { method: 'PATCH', headers, body: '{"is_offline":true}' });
  expect((await change()).status).toBe(401);
  expect((await change({ authorization: `Bearer ${token}` })).status).toBe(200);
  first.child.kill('SIGKILL');
  await first.exited;
  expect([statSync(join(cwd, 'data/admin-token')).mode & 0o077, first.output.includes(token)]).toEqual([0, false]);

  const second = await realmgate(['start'], { cwd }).url();
  expect((await (await fetch(`${second}/lobby/servers`)).json()).Aurora).toMatchObject([{ id: 'two' }]);
});

test.each([
  ['a typo', `${CONFIG}chanels: []`, {}, 'realmgate.yaml:5: chanels: Unknown key. Did you mean "channels"?\n'],
  [
    'an empty admin token',
    CONFIG,
    { REALMGATE_ADMIN_TOKEN: '' },
    expect.stringMatching(/^REALMGATE_ADMIN_TOKEN is empty.*\n$/),
  ],
])('%s stops the start with one line and a non-zero exit', async (_, config, env, output) => {
  const server = realmgate(['start'], { cwd: folderWith(config), env });
  expect([await server.exited, server.output]).toEqual([1, output]);
});
