// PostgreSQL as it is deployed, and as it fails. These tests share one server, which each leaves running.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { exportStore, VALUES_TABLE as TABLE } from '../../src/store/index.js';
import { Bag, startGame } from '../players/support.js';
import { makeCertificate, openssl } from '../support/certificate.js';
import { frame, joinIo, joinTcp, textOf } from '../support/clients.js';
import { TOKEN } from '../support/gate.js';
import { freePorts } from '../support/ports.js';
import { postgres, sql, startPostgres, unprivileged, writePrivately } from '../support/postgres.js';
import { findProgram } from '../support/programs.js';
import { scratch } from '../support/scratch.js';
import { emptyStoreOn } from '../support/shared-store.js';
import { open, patiently, put, watch, withParts } from './postgres-support.js';
import { instance } from './support.js';

const pgbouncer = findProgram('pgbouncer');
const unavailable = { code: 'unavailable' };
const refusal = (text) => ({ code: 'config', message: expect.stringContaining(text) });

describe.skipIf(!postgres)('PostgreSQL', () => {
  let server;
  const withPassword = () => withParts(server.url(), { username: 'gate', password: 'hunter2%2Fp@ss' });
  beforeAll(async () => {
    server = await startPostgres();
    await sql(server.url(), "create user gate password 'hunter2/p@ss'; grant create on database postgres to gate");
  });
  afterAll(() => server?.stop());

  test('while it is dead, the list stays, guests join and players play; nothing shows the password', async () => {
    const store = withPassword();
    function setUp(players) {
      players.add(Bag);
      players.verify(({ request }) => request.name && { id: request.name });
    }
    const gate = await startGame(setUp, { store, data: scratch(), auth: undefined });
    await joinIo(gate, { name: 'ann' });
    await server.kill();
    await expect(gate.players.create('bob')).rejects.toMatchObject(unavailable);
    gate.players.find('ann').get(Bag).gold = 7;
    expect((await gate.list()).Aurora).toHaveLength(1);
    const [sender, reader] = [await joinIo(gate), await joinTcp(gate)];
    sender.send(frame('hello'));
    expect(textOf(await reader.frames.next())).toBe('hello');

    const page = async (path) =>
      (await fetch(gate.url + path, { headers: { authorization: `Bearer ${TOKEN}` } })).text();
    await expect.poll(() => page('/readyz')).toContain(`PostgreSQL at 127.0.0.1:${server.port} is unavailable`);
    await expect.poll(() => JSON.stringify(gate.logs)).toContain('is unavailable');
    const paths = [
      '/',
      '/readyz',
      '/metrics',
      '/admin/stats',
      '/admin/plugins',
      '/admin/processes',
      '/admin/players/bob',
    ];
    expect(JSON.stringify([await Promise.all(paths.map(page)), gate.logs])).not.toContain('hunter2');

    await server.start();
    const gold = `select doc #> '{features,bag,data,gold}' as gold from realmgate_players`;
    await expect.poll(() => sql(store, gold)).toEqual([{ gold: 7 }]);
    await expect.poll(() => page('/readyz')).not.toContain('unavailable');
  });

  test('a start waits for it, and says why', async () => {
    await server.kill();
    const { runtime, problems } = instance({ store: server.url(), data: scratch() });
    const starting = runtime.start();
    await expect.poll(problems).toContain('ECONNREFUSED');
    await server.start();
    await starting;
    expect(problems()).toBe('');
  });

  test('its freezing is noticed unasked and ends the calls that wait, and the feed resumes', async () => {
    const store = await open(server.url(), { heartbeat: 50, silence: 1000 });
    const changes = await watch(store);
    server.freeze();
    onTestFinished(server.thaw);
    for (const { reason } of await Promise.allSettled([store.list(TABLE), put(store, { id: 'a', n: 1 })]))
      expect(reason).toMatchObject({ ...unavailable, message: expect.stringContaining('did not answer within 1 s') });
    expect(store.problem).toContain('did not answer');
    changes.length = 0;
    server.thaw();
    await patiently(() => put(store, { id: 'a', n: 2 }));
    await expect.poll(() => changes.flatMap(({ doc, docs }) => docs ?? doc).at(-1)).toEqual({ id: 'a', n: 2 });
    expect(changes[0].type).toBe('reset');
  });

  test('a stop does not wait for a frozen one', async () => {
    const store = await open(server.url());
    server.freeze();
    onTestFinished(server.thaw);
    const { runtime } = instance({ store: server.url(), data: scratch() });
    const starting = runtime.start().catch((error) => error);
    await new Promise(setImmediate);
    await Promise.all([runtime.stop(), store.close()]);
    expect((await starting).message).toContain('stopped while it was starting');
  });

  test('a standby is passed over for a fallback, can be exported, and is used once it is promoted', async () => {
    const url = server.url();
    const store = await open(url);
    await put(store, { id: 'a' });
    writePrivately(join(server.data, 'standby.signal'), '');
    await server.restart();
    await expect.poll(() => store.problem).toContain('it is a standby');
    expect(await exportStore({ store: url }, join(scratch(), 'backup.jsonl'))).toBe(1);
    const primary = new URL(await emptyStoreOn('postgres')).host;
    expect(await (await open(`${url}&fallback=${primary}`)).list(TABLE)).toEqual([]);
    await sql(url, 'select pg_promote()');
    expect(await patiently(() => store.patch(TABLE, 'a', { n: 1 }))).toEqual({ id: 'a', n: 1 });
  });

  describe.skipIf(!pgbouncer)('behind PgBouncer', () => {
    async function pooled(mode) {
      const [port] = await freePorts();
      const settings = `[databases]\npostgres = host=127.0.0.1 port=${server.port} user=postgres\n[pgbouncer]
listen_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =\nauth_type = any\npool_mode = ${mode}
default_pool_size = ${mode === 'session' ? 20 : 2}\n`;
      const file = writePrivately(join(server.folder, `${port}.ini`), settings);
      const child = spawn(pgbouncer, [file], { ...unprivileged, stdio: ['ignore', 'ignore', 'pipe'] });
      onTestFinished(async () => void (child.kill('SIGKILL') && (await once(child, 'exit'))));
      let output = '';
      child.stderr.on('data', (text) => (output += text));
      await expect.poll(() => output).toContain('process up');
      return withParts(server.url(), { port });
    }

    async function expectToWork(url) {
      const stores = await Promise.all([open(url), open(url), open(url)]);
      const changes = await watch(stores[0]);
      const ids = Array.from({ length: 60 }, (_, n) => `k${n}`);
      const readBack = (id, n) => put(stores[n % 3], { id }).then(() => stores[(n + 1) % 3].get(TABLE, id));
      expect(await Promise.all(ids.map(readBack))).toEqual(ids.map((id) => ({ id })));
      await expect.poll(() => changes).toHaveLength(61);
      expect(await exportStore({ store: url }, join(scratch(), 'backup.jsonl'))).toBe(60);
    }

    test('session mode needs nothing', async () => expectToWork(await pooled('session')));

    test('transaction mode fails the start, since it would lose changes, until the URL has a direct way', async () => {
      const url = await pooled('transaction');
      await expect(open(url)).rejects.toMatchObject(refusal('direct=host:port'));
      await expectToWork(`${url}&direct=127.0.0.1:${server.port}`);
    });
  });

  describe.skipIf(!openssl)('with TLS only, under an issuer of its own, as hosted databases have it', () => {
    let issuer, client;
    const reach = (options) => open(`${withPassword()}&${options}`);

    async function serve(name) {
      const { tls, ca } = makeCertificate(scratch(), name);
      client = makeCertificate(scratch(), 'gate');
      issuer = tls.cert;
      const files = { cert: ca, key: readFileSync(tls.key), ca: client.ca };
      const settings = Object.entries(files).map(([kind, pem]) => [
        `ssl_${kind}_file`,
        writePrivately(join(server.folder, kind), pem),
      ]);
      const rules = 'hostssl template1 gate 127.0.0.1/32 cert\nhostssl all all 127.0.0.1/32 scram-sha-256';
      await server.restart({
        ssl: 'on',
        hba_file: writePrivately(join(server.folder, 'hba'), rules),
        ...Object.fromEntries(settings),
      });
      onTestFinished(() => server.restart());
    }

    test('the server is verified, and each refusal says what to add', async () => {
      await serve();
      await expect(reach('sslmode=disable')).rejects.toMatchObject(refusal('Add sslmode=require'));
      await expect(reach('sslmode=require')).rejects.toMatchObject(refusal('"sslrootcert"'));
      for (const options of [`sslmode=require&channel_binding=require&sslrootcert=${issuer}`, 'sslmode=no-verify'])
        expect(await put(await reach(options), { id: 'a' })).toEqual([true]);

      const byCertificate = `postgres://gate@127.0.0.1:${server.port}/template1?sslrootcert=${issuer}`;
      await expect(open(byCertificate)).rejects.toMatchObject(refusal('client certificate'));
      // It is let in, and has no rights there.
      await expect(open(`${byCertificate}&sslcert=${client.tls.cert}&sslkey=${client.tls.key}`)).rejects.toMatchObject(
        refusal('permission denied'),
      );

      const store = await open(`${withPassword()}&sslrootcert=${issuer}`, { heartbeat: 50, silence: 1000 });
      server.freeze();
      await expect.poll(() => store.problem).toContain('did not answer');
      server.thaw();
      await expect.poll(() => store.list(TABLE)).toEqual([]);
    });

    test('a certificate for another name passes with verify-ca alone', async () => {
      await serve('project:instance');
      await expect(reach(`sslmode=verify-full&sslrootcert=${issuer}`)).rejects.toMatchObject(refusal('altnames'));
      expect(await put(await reach(`sslmode=verify-ca&sslrootcert=${issuer}`), { id: 'a' })).toEqual([true]);
    });
  });
});
