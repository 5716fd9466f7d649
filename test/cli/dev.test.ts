import { appendFileSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test, vi } from 'vitest';
import { Plugins, readConfig, readRoles } from 'realmgate';
import { definePacket, t } from 'realmgate/packets';
import { Guess, Hint } from '../../examples/starter/packets.mjs';
import { play, project, source } from '../plugins/support.js';
import { lobby } from '../support/clients.js';
import { cli, node, realmgate } from '../support/command.js';
import { manual } from '../support/manual.js';
import { typeErrorsIn } from '../support/type-check.js';
import { install, seat } from './plugins-support.js';

// Each test starts the command several times.
vi.setConfig({ testTimeout: 180_000 });

const page = manual(
  'guides/plugins',
  'guides/testing',
  'reference/plugins',
  'reference/commands',
  'coming-from/noahgameframe',
);

async function starter(files) {
  const { root, write } = project(files);
  expect(await cli(root, ['init'])).toMatchObject({ code: 0, err: '' });
  const edit = (file, from, to) => write(file, readFileSync(join(root, file), 'utf8').replace(from, to));
  edit('realmgate.yaml', 'port: 4501', 'port: 0');
  return { root, write, edit };
}

/** Saves the examples that begin with a file's name, or those whose names match. */
function saveExamples({ root, write }, only = /^(packets|plugins|test)/) {
  for (const [, name, atEnd, code] of page.matchAll(/```[jt]s\n\/\/ ([\w/.]+)(, at its end)?\n(.*?)```/gs)) {
    if (!only.test(name)) continue;
    if (atEnd) appendFileSync(join(root, name), code);
    else write(name, code);
  }
}

test('init, dev and an edit give a connected client the new behaviour, with no node_modules', async () => {
  const folder = await starter();
  const { root, write, edit } = folder;
  const server = realmgate(['dev', '--port', '0', '--lag', '40', '--jitter', '5'], { cwd: root });
  const url = await server.url();
  const client = await seat(url, 'tavern');
  const hint = async () => (client.send(Guess, { number: 0 }), (await client.next(Hint)).text);
  await client.next(Hint);
  expect(await hint()).toBe('Higher.');
  await client.flush();
  expect(client.latency).toBeGreaterThan(35);

  edit('plugins/guess.ts', "'Higher.'", "'Aim higher!'");
  await expect.poll(hint).toBe('Aim higher!');

  edit('plugins/guess.ts', "'Aim higher!'", 'word');
  edit('plugins/guess.ts', /^/, "import { word } from '../word.js';\n");
  await expect.poll(() => server.output).toContain('guess.ts:1:22: Could not resolve "../word.js"');
  write('word.ts', "export const word = 'Up.';");
  await expect.poll(hint).toBe('Up.');

  // As editors save: beside the file, and then over it.
  write('word.tmp', "export const word = 'Way up.';");
  renameSync(join(root, 'word.tmp'), join(root, 'word.ts'));
  await expect.poll(hint).toBe('Way up.');

  saveExamples(folder, /packets|shout/);
  await expect.poll(() => server.output).toContain('Loaded shout');
  const Shout = definePacket({ name: 'Shout', tag: 2, subject: 1, fields: { text: t.string } });
  client.send(Shout, { text: 'hello' });
  expect(await client.next(Hint)).toEqual({ text: '1 shouts: hello' });
  expect(await cli(root, ['console', '--url', url, 'shouts'])).toMatchObject({ code: 0, out: '1 so far\n' });
  rmSync(join(root, 'plugins/shout.ts'));
  await expect.poll(() => server.output).toContain('Unloaded shout');
});

test('dev follows a folder that is built again, a link that is repointed, and an import into a new folder', async () => {
  const plugin = (word) => source('a', `init() { c.log.info('runs ' + word); }`, `const word = '${word}';`);
  const config = 'store: memory\nlisten: { port: 0 }\nplugins: [./out]';
  const { root, write } = project({ 'one/realmgate.yaml': config, 'one/out/a.js': plugin('first') });
  const current = join(root, 'current');
  symlinkSync('one', current);
  const server = realmgate(['dev'], { cwd: current, env: { PWD: current } });
  await server.url();
  const runs = (word) => expect.poll(() => server.output).toContain(`runs ${word}`);

  for (const word of ['second', 'third']) {
    rmSync(join(root, 'one/out'), { recursive: true });
    write('one/out/a.js', plugin(word));
    await runs(word);
  }
  write('one/out/a.js', plugin('').replace(/const word.*/, "import word from '../lib/deep/word.js';"));
  await expect.poll(() => server.output).toContain('Could not resolve');
  write('one/lib/deep/word.js', "export default 'fourth';");
  await runs('fourth');

  write('two/out/a.js', plugin('fifth'));
  rmSync(current);
  symlinkSync('two', current);
  await runs('fifth');
});

test('init speaks of the package manager that runs it, and tells pnpm that nothing needs building', async () => {
  const { root } = project();
  const init = realmgate(['init'], { cwd: root, env: { npm_config_user_agent: 'pnpm/12.0.0 node/v24' } });
  await init.exited;
  expect(init.output).toContain('pnpm install\n  pnpm run dev');
  const { packages } = JSON.parse(readFileSync('package-lock.json', 'utf8'));
  const scripted = Object.keys(packages).filter((path) => packages[path].hasInstallScript && !packages[path].dev);
  const settings = readFileSync(join(root, 'pnpm-workspace.yaml'), 'utf8');
  expect(settings.match(/\S+(?=: false)/g)).toEqual(scripted.map((path) => path.replace('node_modules/', '')));
});

test('a new project depends on the copy of the package that made it', async () => {
  const { root } = await starter();
  const { dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  expect(resolve(root, /^file:(.*)/.exec(dependencies.realmgate)[1])).toBe(resolve(import.meta.dirname, '../..'));
});

test('dev restarts on a saved configuration, and outlives a wrong one', async () => {
  const config = (id, more = '') => `listen: { port: 0 }\nchannels: [{ id: ${id}, host: Aurora }]\n${more}`;
  const { root, write } = project({ 'realmgate.yaml': config('first') });
  const server = realmgate(['dev'], { cwd: root });
  const url = await server.url();

  write('realmgate.yaml', config('first', 'plugin: []'));
  await expect.poll(() => server.output).toContain('realmgate.yaml:3: plugin: Unknown key.');
  const client = await seat(url, 'first');
  write('realmgate.yaml', config('first', 'plugins: [./absent.ts]'));
  expect(await client.notice('closed', { seconds: 20 })).toMatchObject({ reason: 'stopping' });
  await expect.poll(() => server.output).toContain('Save the configuration to start it again.');

  write('realmgate.yaml', config('second'));
  await expect.poll(() => server.output).toContain('second (Aurora)');
  await seat([...server.output.matchAll(/listening on (\S+)/g)].at(-1)[1], 'second');
  server.child.kill('SIGINT');
  expect(await server.exited).toBe(0);
});

test("the starter's test and the page's examples pass in a project that has the package", async () => {
  const folder = await starter({
    'package.json': '{ "name": "mine", "type": "module", "scripts": { "dev": "mine" } }',
  });
  const { root, write } = folder;
  expect(JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))).toMatchObject({
    name: 'mine',
    scripts: { dev: 'mine', test: 'node --test' },
  });
  saveExamples(folder);
  expect(typeErrorsIn(root)).toEqual([]);
  install(root);
  expect(await node(root, ['--test', '--test-reporter=tap'])).toMatchObject({
    code: 0,
    out: expect.stringContaining('# pass 2'),
  });
  expect(await cli(root, ['init'])).toMatchObject({ code: 1, err: expect.stringContaining('Nothing was written') });

  const game = await play({ root, plugins: ['./plugins/passwords.ts'] });
  await game.command('password test sesame');
  expect(await (await lobby(game.gate)).ask('guarded_channels')).toEqual({ channels: ['test'] });
  await expect(game.join()).rejects.toMatchObject({ reason: 'auth' });
  await game.join({ password: 'sesame' });

  write(
    'listener.ts',
    `import { Bell } from './plugins/bell.js';
    export default { name: 'listener', modules: [({ use, log }) => ({ init: () => use(Bell).onRing(() => log.info('Dong')) })] };`,
  );
  const others = await play({
    root,
    plugins: ['./plugins/teams.ts', './plugins/rounds.ts', './plugins/bell.ts', './listener.ts'],
  });
  const [ann] = [await others.join(), await others.join(), await others.join()];
  expect([await ann.next(Hint), await ann.next(Hint)]).toEqual([
    { text: 'You are red.' },
    { text: 'A teammate has come.' },
  ]);
  for (const line of ['ring', 'reload bell', 'ring', 'unload listener', 'ring']) await others.command(line);
  expect(others.logs.filter(({ msg }) => msg === 'Dong')).toHaveLength(2);

  write('Plugin.xml', /```xml\n(.*?)```/s.exec(page)[1]);
  rmSync(join(root, 'plugins/passwords.ts'));
  const roles = await play(readConfig(join(root, 'realmgate.yaml')), { roles: readRoles(join(root, 'Plugin.xml')) });
  expect((await (await roles.join()).next(Hint)).text).toContain('Guess my number');
});

test("the page's configuration loads, and it names every command and built-in", async () => {
  const { root, write } = await starter();
  write('realmgate.yaml', `store: memory\nlisten: { port: 0 }\n${/```yaml\n(.*?)```/s.exec(page)[1]}`);
  for (const file of ['plugins/chat.ts', 'plugins/world/map.ts', 'node_modules/@studio/anticheat/index.js'])
    write(file, source(file, ''));
  const { gate, command } = await play(readConfig(join(root, 'realmgate.yaml')));
  const builtIns = gate
    .use(Plugins)
    .list()
    .flatMap(({ name, built_in }) => (built_in ? name : []));
  const commands = (await command('help')).split('\n').map((line) => line.split(' ')[0]);
  expect([...builtIns, ...commands].filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});
