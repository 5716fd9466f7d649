import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Admin, createRealmgate } from 'realmgate';
import { joinIo, joinTcp } from '../support/clients.js';
import { channel, plugin, TOKEN } from '../support/gate.js';
import { scratch } from '../support/scratch.js';
import { listed, QUICK, service, wire } from './service.js';

test('any process lists the processes, and one that stops leaves the list', async () => {
  const { owner, gateway, other } = await service().ownerAndGateways();
  await other.stop();
  await expect
    .poll(async () => (await gateway.rest('GET', '/admin/processes')).body)
    .toMatchObject([
      { id: gateway.id, self: true, reachable: true, channels: [] },
      { id: owner.id, self: false, reachable: true, problem: null, addresses: [owner.url], channels: ['one'] },
    ]);
});

test('sessions are listed and kicked from a process that has no part in them', async () => {
  const { owner, gateway, other } = await service().ownerAndGateways();
  const client = await joinIo(gateway);
  const { body: sessions } = await other.rest('GET', '/admin/sessions');
  expect(sessions).toMatchObject([{ channel: 'one', transport: 'socket.io', address: '127.0.0.1' }]);
  expect(await other.rest('DELETE', `/admin/sessions/${sessions[0].id}`)).toMatchObject({ status: 200 });
  expect(await client.notices.next()).toMatchObject({ type: 'closed', reason: 'kicked' });
  expect(await other.rest('DELETE', `/admin/sessions/${sessions[0].id}`)).toMatchObject({ status: 404 });
  expect(owner.logs.filter(({ audit }) => audit)).toMatchObject([{ audit: 'DELETE /admin/sessions/:id' }]);
});

test("a channel's switches and its drain work from any process", async () => {
  const { gateway, other } = await service().ownerAndGateways();
  const clients = [await joinIo(gateway), await joinTcp(gateway)];
  expect(await other.rest('DELETE', '/admin/channels/one')).toMatchObject({ status: 409 });
  await other.rest('PATCH', '/admin/channels/one', { max_connections: 2 });
  expect(await gateway.ticket()).toMatchObject({ reason: 'full' });
  await other.rest('POST', '/admin/channels/one/drain', { seconds: 1, message: 'Patch day.' });
  for (const { notices } of clients) {
    expect(await notices.next()).toMatchObject({ type: 'drain', message: 'Patch day.' });
    expect(await notices.next(({ type }) => type === 'closed')).toMatchObject({ reason: 'drained' });
  }
  expect(await listed(gateway)).toEqual([]);
});

test('a command runs here, in a chosen process or in all, with an answer for each', async () => {
  const { start } = service();
  const named = (name) =>
    start({ plugins: [plugin(({ command }) => command('who', { help: 'Who', run: () => name }))] });
  const [a, b] = [await named('a'), await named('b')];
  await expect.poll(() => a.processes.isReachable(b.id)).toBe(true);
  const run = (process) => a.rest('POST', '/admin/commands', { line: 'who', process });
  expect((await run()).body.output).toBe('a');
  expect((await run(b.id)).body.output).toBe('b');
  expect((await run('all')).body.processes).toMatchObject([
    { process: a.id, output: { output: 'a' } },
    { process: b.id, output: { output: 'b' } },
  ]);
  expect(await run('nobody')).toMatchObject({ status: 404 });
});

test('a reload of all processes says in which it failed', async () => {
  const { start } = service();
  const files = [0, 1].map(() => join(scratch(), 'greeter.js'));
  const write = (file, word) =>
    writeFileSync(
      file,
      `export default { name: 'greeter', modules: [({ command }) => ({ init() { command('greet', { help: 'Greet', run: () => '${word}' }); } })] };`,
    );
  for (const file of files) write(file, 'old');
  const [gateway, a, b] = [await start(), await start({ plugins: [files[0]] }), await start({ plugins: [files[1]] })];
  await expect.poll(() => gateway.processes.isReachable(b.id)).toBe(true);
  write(files[0], 'new');
  write(files[1], "'");
  const { status, body } = await gateway.rest('POST', '/admin/plugins/greeter/reload', { process: 'all' });
  expect(status).toBe(422);
  expect(body.message).toContain(`${a.id}: done`);
  expect(body.message).toContain(`${b.id}: `);
  const greet = async ({ id }) => (await gateway.rest('POST', '/admin/commands', { line: 'greet', process: id })).body;
  expect([await greet(a), await greet(b)]).toMatchObject([{ output: 'new' }, { output: 'old' }]);
});

test('processes that are given no admin token share one', async () => {
  const { store } = service();
  const gates = [0, 1].map(() => createRealmgate({ listen: { port: 0 }, store }));
  for (const gate of gates) onTestFinished(() => gate.stop());
  await Promise.all(gates.map((gate) => gate.start()));
  const headers = { authorization: `Bearer ${gates[0].use(Admin).token}` };
  const listProcesses = async () => (await fetch(`${gates[1].url}/admin/processes`, { headers })).json();
  await expect.poll(listProcesses).toMatchObject([{ reachable: true }, { reachable: true }]);
});

test('an operation on all processes names those that it could not reach', async () => {
  const { start } = service();
  const [toGateway, toOwner] = [await wire(), await wire()];
  const behind = async (line, config) => {
    const gate = await start({ ...config, cluster: { ...QUICK, advertise: line.address } });
    line.target = Number(new URL(gate.url).port);
    return gate;
  };
  const gateway = await behind(toGateway);
  const owner = await behind(toOwner, { channels: [channel('one')] });
  await expect.poll(() => listed(gateway)).toEqual(['one']);
  await joinTcp(owner);
  const [session] = await gateway.admin.listSessions();
  expect(await gateway.admin.announce({ message: 'Hello' })).toEqual({ sessions: 1 });

  for (const line of [toGateway, toOwner]) line.stall();
  await expect.poll(() => gateway.processes.isReachable(owner.id)).toBe(false);
  const unreachable = [owner.id];
  expect((await gateway.rest('POST', '/admin/kicks', {})).body).toEqual({ sessions: 0, unreachable });
  expect((await gateway.admin.listSessions()).unreachable).toEqual(unreachable);
  const list = await fetch(`${gateway.url}/admin/sessions`, { headers: { authorization: `Bearer ${TOKEN}` } });
  expect([await list.json(), list.headers.get('realmgate-unreachable')]).toEqual([[], owner.id]);
  for (const line of ['sessions', '@all help'])
    expect((await gateway.admin.runCommand({ line })).output).toContain(`not answering: process ${owner.id}`);
  // The session is alive, so "there is none" would be wrong.
  expect(await gateway.rest('DELETE', `/admin/sessions/${session.id}`)).toMatchObject({ status: 503 });
  expect(await gateway.rest('POST', '/admin/commands', { line: 'help', process: owner.id })).toMatchObject({
    status: 503,
  });
});
