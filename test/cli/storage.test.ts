import { execFile, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { r } from 'rethinkdb-ts';
import { expect, onTestFinished, test } from 'vitest';
import { MIGRATIONS } from '../../migrations/index.js';
import { createRealmgate, readConfig } from '../../src/app/index.js';
import { TABLES } from '../../src/store/schema.js';
import { MAIN } from '../support/command.js';
import { manual } from '../support/manual.js';
import { reservePorts } from '../support/ports.js';
import { rethinkdb, startRethinkDb } from '../support/rethinkdb.js';
import { scratch } from '../support/scratch.js';
import { emptyStoreOn, hasDatabase, storeKind } from '../support/shared-store.js';

const pages = manual('guides/storage', 'reference/store');
const examples = (language) =>
  [...pages.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map(([, text]) => text);

const WORLD =
  'listen: { port: 0 }\nchannels: [{ id: aurora-1, host: Aurora, name: One, port: 0, max_connections: 5 }]\n';

/** A folder with these files, and a way to run command lines in it. */
function project(files) {
  const cwd = scratch();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const run = (line) => {
    const words = line.split(' ').slice(1);
    const { status, stdout, stderr } = spawnSync(process.execPath, [MAIN, ...words], { cwd });
    return `${status} ${stdout}${stderr}`.trim();
  };
  async function start(file = 'realmgate.yaml') {
    const gate = createRealmgate(readConfig(join(cwd, file)));
    onTestFinished(() => gate.stop());
    await gate.start();
    return gate;
  }
  return { cwd, run, start, runAll: (lines) => lines.trim().split('\n').map(run) };
}

test("runs the manual's commands and imports its file", () => {
  const { run, runAll } = project({ 'realmgate.yaml': WORLD, 'example.jsonl': examples('jsonl')[0] });
  const [migrate, backup] = examples('sh');
  expect(runAll(migrate)).toEqual([`0 Migrated from version 0 to ${MIGRATIONS.length}.`]);
  expect(run('realmgate import example.jsonl')).toBe('0 Imported 1 document.');
  expect(runAll(backup)).toEqual([
    '0 Exported 1 document to backup.jsonl.',
    '0 Imported 0 documents, and found 1 there already.',
  ]);
});

test('exports beside a running server, and explains what it will not do', async () => {
  const { run, start } = project({ 'realmgate.yaml': WORLD, taken: '' });
  await start();
  expect(run('realmgate export taken')).toBe('1 taken exists. Add --overwrite to replace it.');
  expect(run('realmgate export taken --overwrite')).toMatch(/^0 Exported \d+ documents/);
  expect(run('realmgate import taken')).toMatch(/^1 The data folder .* is in use/);
});

test("needs no variable but the store's own", () => {
  const { runAll } = project({
    'realmgate.yaml': `${WORLD}auth: { jwt: { secret: "\${UNSET_SECRET}" } }`,
    'cluster.yaml': 'store: rethinkdb://admin:${UNSET_PASSWORD}@127.0.0.1/realmgate',
  });
  expect(
    runAll('realmgate migrate\nrealmgate export a\nrealmgate import a\nrealmgate migrate -c cluster.yaml'),
  ).toEqual([
    expect.stringMatching(/^0 Migrated/),
    expect.stringMatching(/^0 Exported/),
    expect.stringMatching(/^0 Imported/),
    expect.stringMatching(/^1 .*UNSET_PASSWORD is not set/),
  ]);
});

test.each(['postgres', 'rethinkdb'])('fails on a %s that is not there, without its password', async (scheme) => {
  const { ports, release } = await reservePorts();
  onTestFinished(release);
  const { run } = project({ 'realmgate.yaml': `store: ${scheme}://admin:secret@127.0.0.1:${ports[0]}/game` });
  const output = run('realmgate migrate');
  expect(output).toMatch(/^1 \w+ at .* is unavailable: .*ECONNREFUSED/);
  expect(output).not.toContain('secret');
});

test.each(examples('yaml'))("accepts the manual's %s", (yaml) => {
  const file = join(scratch(), 'realmgate.yaml');
  writeFileSync(file, yaml.replace('${DB_PASSWORD}', 'pw'));
  expect(readConfig(file).store).toContain('://realmgate:pw@');
});

test.skipIf(!rethinkdb)("moves to RethinkDB as the manual says, with an operator's change", async () => {
  const server = await startRethinkDb();
  onTestFinished(server.stop);
  const [setUp, replicate] = examples('js');
  for (const line of setUp.trim().split('\n')) await server.run(new Function('r', `return ${line}`)(r));
  const store = `rethinkdb://realmgate:choose%20one@127.0.0.1:${server.port}/realmgate`;
  const { runAll, start } = project({ 'realmgate.yaml': WORLD, 'cluster.yaml': `${WORLD}store: ${store}` });

  const before = await start();
  await before.admin.updateChannel({ id: 'aurora-1', max_connections: 77 });
  await before.stop();
  expect(runAll(examples('sh')[2])).toEqual([
    expect.stringMatching(/^0 Exported/),
    expect.stringMatching(/^0 Imported/),
  ]);
  const after = await start('cluster.yaml');
  expect(await (await fetch(`${after.url}/lobby/servers`)).json()).toMatchObject({ Aurora: [{ max_connections: 77 }] });
  await after.stop();

  const oneServer = replicate.replace('replicas: 3', 'replicas: 1');
  expect(await server.run(new Function('r', `return ${oneServer}`)(r))).toMatchObject({
    reconfigured: TABLES.length + 1,
  });
});

test.runIf(hasDatabase)(
  'replaces no document under a running process, and does under one that was killed',
  async () => {
    const { cwd, run, start } = project({ 'realmgate.yaml': `${WORLD}store: ${await emptyStoreOn(storeKind)}` });
    // The server in this process must go on answering meanwhile.
    const beside = (...words) => promisify(execFile)(process.execPath, [MAIN, ...words], { cwd });
    const gate = await start();
    await beside('export', 'live.jsonl');
    await gate.admin.updateChannel({ id: 'aurora-1', max_connections: 77 });
    await expect(beside('import', 'live.jsonl', '--overwrite')).rejects.toThrow(`Stop ${process.pid} on`);
    expect(await gate.admin.listChannels()).toMatchObject([{ max_connections: 77 }]);
    await gate.stop();
    // The first brings back the row of a process that no longer answers.
    expect(run('realmgate import live.jsonl --overwrite')).toMatch(/^0 Imported/);
    expect(run('realmgate import live.jsonl --overwrite')).toMatch(/^0 Imported/);
  },
);
