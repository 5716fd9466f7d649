import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRealmgate, Plugins, readConfig, z } from 'realmgate';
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
  ['top-level await', { 'a.ts': `await 1; export {}` }, './a.ts', /Wait in `init`/],
  ['a throw as it loads', { 'a.ts': `throw new Error('no')` }, './a.ts', /a.ts failed as it loaded: no/],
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
