import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRealmgate, Plugins, readConfig, z } from 'realmgate';
import { freePorts } from '../support/ports.js';
import { answer, Ask, play, playProject, project, source, whoAnswers } from './support.js';

const namesIn = ({ gate }) =>
  gate
    .use(Plugins)
    .list()
    .flatMap(({ name, built_in }) => (built_in ? [] : name));

test('a plugin brings its own TypeScript, JavaScript and JSON, each file with its own import.meta', async () => {
  const game = await playProject(
    {
      'a.ts': source(
        'a',
        `init() { ${answer('[word, Kind.B, data.n, legacy.x, folder].join()')} }`,
        `import { word, Kind } from './lib/word.js'; import { folder } from './lib/where.mjs';
         import data from './data.json'; import legacy from './legacy.cjs';`,
      ),
      'lib/word.ts': `\uFEFFexport const word: string = '剑';\r\nexport enum Kind { A, B }`,
      'lib/where.mjs': `export const folder = import.meta.dirname;`,
      'data.json': '{ "n": 7 }',
      'legacy.cjs': `exports.x = require('node:path').basename(__filename);`,
    },
    { plugins: ['a.ts'] },
  );
  expect(await whoAnswers(await game.join())).toBe(`剑,1,7,legacy.cjs,${join(game.root, 'lib')}`);
});

test('import() and top-level await work as in Node, and files that are imported late share the rest', async () => {
  const quest = (name) => `import { quests } from '../lib/quests.js'; import count from '../lib/count.cjs';
    import reward from '../lib/reward.js'; import { Game } from 'realmgate'; quests.push('${name}' + Game.name); count(); reward();`;
  const game = await playProject(
    {
      'a.ts': source(
        'a',
        `async init() { await loadAll(); ${answer('JSON.stringify([quests.sort(), count(), ...seen])')} }`,
        `import { loadAll, quests } from './lib/quests.js'; import count from './lib/count.cjs';
         type Os = typeof import('node:os');
         const [absent, data] = ['./absent.js', './data.json'];
         const seen = [
           typeof (await import('node:os')).cpus,
           await import('node:path').then(({ basename }) => basename('a/b')),
           (await import('slow')).default,
           (await import('./lib/quests.js')).quests === quests,
           (await import(data, { with: { type: 'json' } })).default.n,
           await import(absent).catch(({ code }) => code),
           { import(x) { return x; } }.import('cannot import (this)'),
           import.meta.resolve('./x.js').endsWith('/x.js'),
         ];`,
      ),
      'lib/quests.ts': `export const quests: string[] = [];
        const load = (name) => import(\`../quests/\${name}.js\`);
        export const loadAll = () => Promise.all([load('a'), load('b'), import(new URL('../quests/a.ts', import.meta.url))]);`,
      'lib/count.cjs': `let count = 0; module.exports = () => ++count;`,
      'lib/reward.ts': `import { quests } from './quests.js'; let gold = 0; export default () => quests.push('+' + ++gold);`,
      'quests/a.ts': quest('a'),
      'quests/b.js': quest('b'),
      'data.json': Buffer.from('\uFEFF{ "n": 7 }', 'utf16le'),
      'node_modules/slow/package.json': '{ "type": "module" }',
      'node_modules/slow/index.js': `export default await 'slow';`,
    },
    { plugins: ['a.ts'] },
  );
  const client = await game.join();
  const rest = [3, 'function', 'b', 'slow', true, 7, 'ERR_MODULE_NOT_FOUND', 'cannot import (this)', true];
  expect(JSON.parse(await whoAnswers(client))).toEqual([['+1', '+2', 'agame', 'bgame'], ...rest]);

  const plugins = game.gate.use(Plugins);
  expect(await plugins.reloadChanged()).toEqual([]);
  game.write('quests/b.js', quest('c'));
  await plugins.reloadChanged();
  expect(JSON.parse(await whoAnswers(client))).toEqual([['+1', '+2', 'agame', 'cgame'], ...rest]);
});

test('classes keep their names, and a file may be UTF-16 or have comments in a code page', async () => {
  const top = `import { Item as Other } from './b.js'; import './c.js';
    class Item {} class Monster { static first = new Monster(); }`;
  const game = await playProject(
    {
      'a.ts': source('a', `init() { ${answer('[Other.name, Item.name, Monster.name, Other.label].join()')} }`, top),
      'b.ts': Buffer.from(`\uFEFFexport class Item { static label = '盾'; }`, 'utf16le'),
      'c.ts': Buffer.from('// \xb6\xdc', 'latin1'),
    },
    { plugins: ['a.ts'] },
  );
  expect(await whoAnswers(await game.join())).toBe('Item,Item,Monster,盾');
});

test("a function's own closures keep their names, and pay nothing for it", async () => {
  const top = `function make() {
    const move = (to) => { return String(to, "move"); };
    const short = () => String(1, "short");
    const one = () => 1, two = () => 2;
    return [move, short, one, two].map((made) => made.name + made(0));
  }`;
  const by = 'make().join() + (String(make).match(/__name/g).length)';
  const game = await playProject({ 'a.ts': source('a', `init() { ${answer(by)} }`, top) });
  // Only the two that share a statement are named by a call.
  expect(await whoAnswers(await game.join())).toBe('move0,short1,one1,two22');
});

test('a reload follows a link that a deploy has repointed', async () => {
  const code = source('a', `init() { ${answer('import.meta.dirname')} }`);
  const { root } = project({ 'one/plugins/a.ts': code, 'two/plugins/a.ts': code });
  symlinkSync('one', join(root, 'current'));
  const game = await play({ root: join(root, 'current'), plugins: ['./plugins'] });
  rmSync(join(root, 'current'));
  symlinkSync('two', join(root, 'current'));
  expect(await game.gate.use(Plugins).reloadChanged()).toMatchObject([{ source: './plugins/a.ts' }]);
  expect(await whoAnswers(await game.join())).toBe(join(root, 'two/plugins'));
});

test('startGame keeps the ports that a test names, and not those of a file', async () => {
  const [port, channelPort] = await freePorts(2);
  const { root } = project({
    'c.yaml': `listen: { port: ${port} }\nchannels: [{ id: a, host: A, port: ${channelPort} }]`,
  });
  const portsOf = async ({ gate }) => [Number(new URL(gate.url).port), (await gate.admin.listChannels())[0].port];
  const named = await play({ listen: { port }, channels: [{ id: 'a', host: 'A', port: channelPort }] });
  expect(await portsOf(named)).toEqual([port, channelPort]);
  const beside = await play({ ...readConfig(join(root, 'c.yaml')), tick_rate: 5 });
  expect((await portsOf(beside)).filter((one) => [port, channelPort].includes(one))).toEqual([]);
});

test('every missing plugin is named, in order', async () => {
  await expect(playProject({}, { plugins: ['one', './two', 'three'] })).rejects.toThrow(/"one".*\n.*two".*\n.*"three"/);
});

test('a folder loads its plugins in the order of their names, and passes over the rest', async () => {
  const game = await playProject(
    {
      'plugins/b.js': source('b', ''),
      'plugins/a/index.ts': source('a', ''),
      'plugins/c.cjs': `module.exports = { name: 'c', modules: [] };`,
      'plugins/a.packets.ts': `export const x = 1;`,
      'plugins/b.test.ts': `export default 1;`,
      'plugins/_draft.ts': source('draft', ''),
      'plugins/notes.md': 'export default',
    },
    { plugins: ['./plugins'] },
  );
  expect(namesIn(game)).toEqual(['a', 'b', 'c']);
});

test("a package shares the program's services, and its dependencies may be ES modules or CommonJS", async () => {
  const game = await playProject(
    {
      'node_modules/@studio/chat/package.json': '{ "type": "module", "exports": { "import": "./main.js" } }',
      'node_modules/@studio/chat/main.js': source(
        'chat',
        `init() { ${answer('modern() + named + old()')} }`,
        `import modern, { named } from 'modern'; import old from 'old';`,
      ),
      'node_modules/modern/package.json': '{ "type": "module", "exports": { "import": "./i.js" } }',
      'node_modules/modern/i.js': `export default () => 'a'; export const named = 'b';`,
      'node_modules/old/index.js': `module.exports = () => 'c';`,
      'node_modules/realmgate/index.js': `throw new Error('another copy');`,
    },
    { plugins: ['@studio/chat'] },
  );
  expect(await whoAnswers(await game.join())).toBe('abc');
  expect(await game.info('chat')).toMatchObject({ source: '@studio/chat' });
});

test('options are validated, and a fault names the plugin, the key and its line', async () => {
  const seen = [];
  const options = z.strictObject({ size: z.int().default(3) });
  const modules = [({ options }) => ({ init: () => seen.push(options) })];
  await play({
    plugins: [
      { name: 'a', options, modules },
      { plugin: { name: 'b', options, modules }, options: { size: 5 } },
    ],
  });
  expect(seen).toEqual([{ size: 3 }, { size: 5 }]);

  const { root } = project({
    'a.ts': `import { z } from 'realmgate'; export default { name: 'a', options: z.object({ size: z.int() }), modules: [] };`,
    'realmgate.yaml': 'store: memory\nplugins:\n  - plugin: ./a.ts\n    options:\n      size: big\n',
  });
  await expect(createRealmgate(readConfig(join(root, 'realmgate.yaml'))).start()).rejects.toThrow(
    /realmgate.yaml:5: Plugin "a": options.size: .*expected number/,
  );
});

test('a list of plugins reads the same with any line ends, and a pasted oddity is named', () => {
  const file = 'tick_rate: 30\nplugins:\n  - ./a.ts\n';
  const read = (text) => readConfig(join(project({ 'c.yaml': text }).root, 'c.yaml'));
  for (const end of ['\r', '\r\n'])
    expect(read(file.replaceAll('\n', end))).toMatchObject({ tick_rate: 30, plugins: [{ plugin: './a.ts' }] });
  expect(() => read(file.replace(' ', '\u00a0'))).toThrow(/c.yaml:1: .*no-break space/);
  expect(() => read(`\`\`\`yaml\n${file}\`\`\``)).toThrow('Remove the ``` lines');
});

test.each([
  ['a misspelt file', { 'chat.ts': '' }, './caht.ts', /Cannot find the plugin "\.\/caht.ts".*Did you mean "chat.ts"/],
  ['a missing package', {}, 'left-out', /no such package is installed/],
  ['an empty folder', { 'p/x.txt': '' }, './p', /holds no plugin/],
  ['a file that is no plugin', { 'a.ts': 'export default 1' }, './a.ts', /a.ts is no plugin/],
  ['a syntax error', { 'a.ts': '\n\nlet = ;;)' }, './a.ts', /a\.ts:3:\d+: /],
  ['a missing import', { 'a.ts': `import 'nothing';` }, './a.ts', /a\.ts:1:8: Could not resolve "nothing"/],
  ['a wrong entry', { 'a.ts': `import { t } from 'realmgate'; t.u8` }, './a.ts', /a\.ts:1:10: No matching export.*"t"/],
  [
    'GBK in a string',
    { 'a.ts': Buffer.from(`\nexport default '\xb6\xdc'`, 'latin1') },
    './a.ts',
    /line 2: It is not UTF-8/,
  ],
  [
    'a throw in init',
    { 'a.ts': source('a', 'init() { null.x; }') },
    './a.ts',
    /failed in init: .*\n +at .*a\.ts:6:\d+$/,
  ],
  ['a misuse in awake', { 'a.ts': source('a', 'awake() { c.use(rg.Game); }') }, './a.ts', /too early.*\n.*a\.ts:6:/],
  ['a throw as it loads', { 'a.ts': `throw new Error('no')` }, './a.ts', /a.ts failed as it loaded: no\n.*a.ts:1:7/],
  ["a built-in's name", { 'a.ts': source('players', '') }, './a.ts', /as a built-in is named/],
  ['one name twice', { 'p/a.ts': source('x', ''), 'p/b.ts': source('x', '') }, './p', /"x": .\/p\/a.ts and .\/p\/b.ts/],
])('%s stops the start and names the cause', async (_, files, plugin, message) => {
  await expect(playProject(files, { plugins: [plugin] })).rejects.toThrow(message);
});

test('a method that is never called is pointed out', async () => {
  const { logs } = await playProject({ 'a.ts': source('a', 'init() {}, onJoin() {}') }, { plugins: ['./a.ts'] });
  expect(logs.filter(({ msg }) => msg.includes('never calls'))).toMatchObject([
    { plugin: 'a', msg: expect.stringContaining('"onJoin"') },
  ]);
});

test("a handler's error is logged under its plugin with the source line, and everyone plays on", async () => {
  const game = await playProject(
    {
      'a.ts': source(
        'a',
        `init() { c.use(rg.Game).on(Ask, async () => fail()); }`,
        `import { fail } from './my lib/é%.js';`,
      ),
      'my lib/é%.ts': `interface Unused {\n  x: 1;\n}\nexport function fail(): never {\n  throw new Error('boom');\n}`,
      'b.ts': source('b', `init() { ${answer("'b'")} }`),
    },
    { plugins: ['./a.ts', './b.ts'] },
  );
  expect(await whoAnswers(await game.join())).toBe('b');
  const { plugin, err } = game.logs.find(({ level }) => level === 50);
  expect(plugin).toBe('a');
  expect(err.stack).toContain(`${join(game.root, 'my lib/é%.ts')}:5:9`);
  expect(err.stack).toContain(`${join(game.root, 'a.ts')}:6:`);
  expect(await game.info('a')).toMatchObject({ errors: 1 });
});

test("a plugin's server packet is in the catalog and is never relayed, though nobody has sent it", async () => {
  const gold = (subject) => `definePacket({ name: 'Gold', tag: 9, subject: ${subject}, sentBy: 'server' });`;
  const game = await playProject({ 'a.ts': source('a', '', gold(1)) });
  const [cheat, other] = [await game.join(), await game.join()];
  const { definePacket } = await import('realmgate/packets');
  const Forged = definePacket({ name: 'Forged', tag: 9, subject: 1 });
  const catalog = async () => (await game.gate.admin.catalog()).packets.map(({ name }) => name);
  async function isRelayed() {
    cheat.send(Forged, undefined, 'others');
    cheat.send(Ask, { n: 1 }, 'others');
    await other.next(Ask);
    return other.received(Forged).length > 0;
  }
  expect(await catalog()).toContain('Gold');
  expect(await isRelayed()).toBe(false);

  game.write('a.ts', source('a', `init() { c.command('help', { help: '', run() {} }); }`, gold(2)));
  await expect(game.reload('a')).rejects.toThrow('add the command "help"');
  expect(await isRelayed()).toBe(false);

  await game.command('unload a');
  expect(await catalog()).not.toContain('Gold');
  expect(await isRelayed()).toBe(true);
});
