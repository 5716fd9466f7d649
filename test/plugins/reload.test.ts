import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Commands } from 'realmgate';
import { reloadMany } from './many-reloads.js';
import { Answer, answer, Ask, playProject, source, whoAnswers } from './support.js';

const version = (by, more = '') =>
  source('a', `async init() { await new Promise(setImmediate); ${answer(`'${by}'`)} ${more} }`);

test('under traffic, every request is answered once and in order, by ever newer code', async () => {
  const game = await playProject({ 'a.ts': version(0) }, { limits: { frames_per_second: 1e6, bytes_per_second: 1e8 } });
  const clients = [await game.join(), await game.join(undefined, { transport: 'tcp' })];
  let sent = 0;
  let isOver = false;
  const traffic = (async () => {
    for (; !isOver; sent++, await setImmediate()) {
      for (const client of clients) client.send(Ask, { n: sent });
      if (sent % 100 === 0) await Promise.all(clients.map((client) => client.flush()));
    }
  })();
  for (let next = 1; next <= 20; next++) {
    game.write('a.ts', version(next));
    await game.reload('a');
    for (const client of clients) await expect.poll(() => client.received(Answer).at(-1)?.by).toBe(String(next));
  }
  isOver = true;
  await traffic;
  for (const client of clients) {
    await client.flush();
    const answers = client.received(Answer);
    const versions = answers.map(({ by }) => Number(by));
    expect(answers.map(({ n }) => n)).toEqual([...Array(sent).keys()]);
    expect(versions).toEqual(versions.toSorted((a, b) => a - b));
  }
});

const extras = (by) => `
  c.command('who', { help: '', run: () => '${by}' });
  c.use(rg.Http).route({ method: 'GET', url: '/who', handler: () => '${by}' });`;

test.each([
  ['does not compile', 'export default {{', /a\.ts:1:\d+/],
  ['throws in init', version('new', `${extras('new')} throw new Error('no');`), /failed in init: no/],
  ['fails its checkConfig', source('a', `init() { ${answer("'new'")} }, checkConfig: () => false`), /checkConfig/],
  ['has another name', source('b', ''), /now names its plugin "b"/],
  ['takes a command', version('new', `${extras('new')} c.command('kick', { help: '', run() {} });`), /command "kick"/],
  [
    'takes a route',
    version('new', `${extras('new')} c.use(rg.Http).route({ method: 'GET', url: '/healthz', handler() {} });`),
    /healthz/,
  ],
  [
    'takes a lobby event',
    version('new', `${extras('new')} c.use(rg.Lobby).on('watch_servers', () => {});`),
    /is taken/,
  ],
  [
    "takes a packet's address",
    version('new', `c.use(rg.Game).on(definePacket({ name: 'Rival', tag: 1, subject: 1 }), () => {});`),
    /Rival/,
  ],
])('when new code %s, the old code is all there', async (_, code, message) => {
  const game = await playProject({ 'a.ts': version('old', extras('old')) });
  const client = await game.join();
  const everyAnswer = async () => [
    await whoAnswers(client),
    await game.command('who'),
    await (await fetch(`${game.gate.url}/who`)).text(),
  ];
  game.write('a.ts', code);
  await expect(game.reload('a')).rejects.toMatchObject({ code: 'plugin', message: expect.stringMatching(message) });
  expect(await everyAnswer()).toEqual(['old', 'old', 'old']);

  game.write('a.ts', version('mended', extras('mended')));
  await game.reload('a');
  expect(await everyAnswer()).toEqual(['mended', 'mended', 'mended']);
  expect(client.received(Answer)).toEqual([]);
});

test('reloads run one at a time, state survives, and old code shuts after the new has started', async () => {
  const code = source(
    'a',
    `
    async init() { this.n = c.state.n = (c.state.n ?? 0) + 1; await new Promise((r) => c.after(1, r)); c.log.info('init ' + this.n); },
    shut() { c.log.info('shut ' + this.n); }`,
  );
  const game = await playProject({ 'a.ts': code });
  await Promise.all([game.reload('a'), game.reload('a')]);
  const lines = game.logs.filter(({ plugin }) => plugin === 'a').map(({ msg }) => msg);
  expect(lines).toEqual(['init 1', 'init 2', 'shut 1', 'init 3', 'shut 2']);
});

const Names = `const Names = rg.defineService('names');`;
const names = (name) =>
  source(
    'names',
    `awake: () => c.provide(Names, new (class { #name = '${name}'; get() { return this.#name; } })())`,
    Names,
  );

test('users of a reloaded service reach the new one, and it cannot go while they use it', async () => {
  const user = source('user', `init() { const { get } = c.use(Names); ${answer('get()')} }`, Names);
  const game = await playProject({ 'user.ts': user, 'names.ts': names('old') });
  const client = await game.join();
  game.write('names.ts', names('new'));
  await game.reload('names');
  expect(await whoAnswers(client)).toBe('new');

  const refusal = 'Plugin "user" uses the service "names", which "names" would no longer provide';
  await expect(game.command('unload names')).rejects.toThrow(refusal);
  game.write('names.ts', source('names', ''));
  await expect(game.reload('names')).rejects.toThrow(refusal);
  expect(await whoAnswers(client)).toBe('new');
});

test('hooks keep their load order across a reload', async () => {
  const hook = (name) =>
    source(name, `init() { c.use(rg.Game).onJoin((s) => s.send(Answer, { n: 0, by: '${name}' })); }`);
  const game = await playProject({ 'a.ts': hook('a'), 'b.ts': hook('b') });
  await game.reload('a');
  const client = await game.join();
  await client.flush();
  expect(client.received(Answer).map(({ by }) => by)).toEqual(['a', 'b']);
});

test('a plugin is loaded and unloaded at run time, and a built-in is neither', async () => {
  const game = await playProject({ 'late.ts': version('late', extras('late')) }, { plugins: [] });
  const client = await game.join();
  expect(await game.command('load ./late.ts')).toBe('loaded: a');
  expect(await whoAnswers(client)).toBe('late');
  await expect(game.command('load late.ts')).rejects.toThrow('loaded already');

  await game.command('unload a');
  client.send(Ask, { n: 1 });
  await client.flush();
  expect(client.received(Answer)).toEqual([]);
  expect((await fetch(`${game.gate.url}/who`)).status).toBe(404);
  expect(
    game.gate
      .use(Commands)
      .list()
      .map(({ name }) => name),
  ).not.toContain('who');
  await expect(game.reload('game')).rejects.toThrow('needs a restart');
  await expect(game.reload('a')).rejects.toMatchObject({ code: 'not_found' });
});

test('reloads leave a flat heap and one handler', async () => {
  expect(await reloadMany(40)).toBeLessThan(8);
});

test('"reload all" swaps the changed plugins in one step, or none of them', async () => {
  const service = `const Prices = rg.defineService('prices');`;
  const prices = (method, more = '') =>
    source('prices', `awake() { c.provide(Prices, { ${method}: () => '${method}' }); }, init() { ${more} }`, service);
  const shop = (method, more = '') =>
    source('shop', `init() { const by = c.use(Prices).${method}(); ${answer('by')} ${more} }`, service);
  const sale = `c.command('sale', { help: '', run: () => 'on' });`;
  const game = await playProject({
    'prices.ts': prices('old'),
    'shop.ts': shop('old', sale),
    'idle.ts': source('idle', ''),
  });
  const run = async (line) => (await game.gate.admin.runCommand({ line })).output;
  const reloads = () => Promise.all(['prices', 'shop', 'idle'].map(async (name) => (await game.info(name)).reloads));
  const client = await game.join();

  // Neither can be reloaded alone: a command moves from one to the other, and a method gets another name.
  game.write('prices.ts', prices('fresh', sale));
  game.write('shop.ts', shop('fresh', `c.command('help', { help: '', run() {} });`));
  await expect(run('reload all')).rejects.toThrow('help');
  expect([await whoAnswers(client), await run('sale'), await reloads()]).toEqual(['old', 'on', [0, 0, 0]]);

  game.write('shop.ts', shop('fresh'));
  expect(await run('reload all')).toMatch(/prices.*shop/);
  expect([await whoAnswers(client), await run('sale'), await reloads()]).toEqual(['fresh', 'on', [1, 1, 0]]);
  expect(await game.gate.admin.reloadChangedPlugins()).toMatchObject({ reloaded: [] });
});
