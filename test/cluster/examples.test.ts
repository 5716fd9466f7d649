import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { readConfig } from 'realmgate';
import { Shout, Shouted } from '../../examples/cluster/world-chat.js';
import { frame, joinIo, joinTcp, joinWs, textOf } from '../support/clients.js';
import { TOKEN } from '../support/gate.js';
import { findProgram } from '../support/programs.js';
import { scratch } from '../support/scratch.js';
import { listed, service, wire } from './service.js';

const root = join(import.meta.dirname, '../..');
const read = (path) => readFileSync(join(root, path), 'utf8');
const nginx = findProgram('nginx');

test('the page shows the example as it is', () => {
  const page = read('docs/guides/clustering.md');
  const lines = /```ts\n(.*?)```/s.exec(page)[1].trim().split('\n');
  for (const line of lines) expect(read('examples/cluster/world-chat.ts')).toContain(line);
});

test.each(['postgres', 'rethinkdb'])('compose.yaml can run on %s, which is private and keeps its data', (name) => {
  vi.stubEnv('DB', name).stubEnv('DB_PASSWORD', 'secret');
  onTestFinished(vi.unstubAllEnvs);
  const { services, volumes } = parse(read('compose.yaml'), { merge: true });
  expect(services.db.extends.service).toBe(services.gateway.environment.DB);
  const db = { ...parse(read(services.db.extends.file)).services[name], ...services.db };
  expect(db.ports).toBeUndefined();
  expect(volumes).toHaveProperty(db.volumes[0].split(':')[0]);
  const needed = {
    postgres: {
      environment: { POSTGRES_USER: 'admin', POSTGRES_PASSWORD: '${DB_PASSWORD}', POSTGRES_DB: 'realmgate' },
    },
    rethinkdb: { command: expect.arrayContaining(['--no-http-admin', '--initial-password', '${DB_PASSWORD}']) },
  };
  expect(db).toMatchObject(needed[name]);
  for (const file of ['gateway', 'game-1', 'game-2'])
    expect(readConfig(join(root, `examples/cluster/${file}.yaml`)).store).toBe(`${name}://admin:secret@db/realmgate`);
});

test("compose.yaml's servers publish their channels' ports and share a world chat", async () => {
  vi.stubEnv('DB', 'postgres').stubEnv('DB_PASSWORD', 'secret');
  onTestFinished(vi.unstubAllEnvs);
  const servers = parse(read('compose.yaml'), { merge: true }).services;
  delete servers.db;

  const { start } = service();
  const gates = {};
  for (const [name, { command, ports }] of Object.entries(servers)) {
    const {
      channels,
      plugins,
      root: folder,
    } = readConfig(join(root, command.at(-1).replace('config', 'examples/cluster')));
    for (const { port } of channels) expect(ports).toContain(`${port}:${port}`);
    gates[name] = await start({ channels: channels.map((one) => ({ ...one, port: 0 })), plugins, root: folder });
  }
  for (const gate of Object.values(gates)) await expect.poll(() => listed(gate)).toEqual(['aurora-1', 'aurora-2']);
  const clients = [
    await joinIo(gates.gateway, { channel: 'aurora-1' }),
    await joinTcp(gates.gateway, { channel: 'aurora-2' }),
  ];
  clients[0].send(Shout.encode({ text: 'Dragon at the gate!' }));
  for (const { frames } of clients)
    expect(Shouted.decode(await frames.next())).toEqual({ text: 'aurora-1/1: Dragon at the gate!' });
});

async function startNginx(gateways) {
  const folder = scratch();
  const free = await wire();
  free.cut();
  const site = read('examples/cluster/nginx.conf')
    .replace('listen 80', `listen ${free.address}`)
    .replace(/10\.0\.0\.1(\d):44500/g, (_, n) => new URL(gateways[n - 1].url).host);
  const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  const config = `daemon off; master_process off; pid pid; events {} http { access_log off; ${paths.join(' ')}\n${site} }`;
  writeFileSync(join(folder, 'nginx.conf'), config);
  const child = spawn(nginx, ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], { stdio: 'inherit' });
  onTestFinished(async () => void (child.kill() && (await once(child, 'exit'))));
  const url = `http://${free.address}`;
  await expect.poll(async () => (await fetch(`${url}/lobby/servers`)).status).toBe(200);
  return url;
}

test.skipIf(!nginx)('the nginx front lets players through, with their own address, and nothing else', async () => {
  const { owner, gateway, other } = await service().ownerAndGateways({ trust_proxy: ['127.0.0.1'] });
  const url = await startNginx([gateway, other]);
  const extraHeaders = { 'x-forwarded-for': '203.0.113.9', origin: url };
  const ticket = async (request) =>
    (
      await fetch(`${url}/lobby/tickets`, { method: 'POST', body: JSON.stringify({ channel: 'one', ...request }) })
    ).json();
  const [sender, ...readers] = [
    await joinIo({ url }, {}, { extraHeaders, localAddress: '127.0.0.2' }),
    await joinIo({ url }, {}, { transports: ['polling'] }),
    await joinTcp({ ticket }),
    await joinWs({ ticket }),
  ];
  expect(readers.at(-1).url).toBe(`${url.replace('http', 'ws')}/lobby/play?channel=one`);
  sender.send(frame('hello'));
  for (const { frames } of readers) expect(textOf(await frames.next())).toBe('hello');
  expect((await owner.admin.listSessions())[0].address).toBe('127.0.0.2');

  const paths = [
    '/admin/channels',
    '//admin/channels',
    '/%61dmin/channels',
    '/metrics',
    '/dashboard/',
    '/cluster/link/',
  ];
  const detours = ['/lobby/../admin/channels', '/lobby/%2e%2e/admin/channels', '/lobby/%252e%252e/admin/channels'];
  for (const path of [...paths, ...detours]) {
    const [response] = await once(get(url, { path, headers: { authorization: `Bearer ${TOKEN}` } }), 'response');
    expect([path, response.resume().statusCode]).toEqual([path, 404]);
  }
});
