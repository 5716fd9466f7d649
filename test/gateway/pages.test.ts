import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Pages } from 'realmgate';
import { project } from '../plugins/support.js';
import { createGate, plugin, startGate } from '../support/gate.js';

const FILES = {
  'page/index.html': '<title>Mine</title>',
  'page/main.ts': "import { word } from '../shared.js';\nconsole.log(word as string);",
  'page/.env': 'secret',
  'page/help 100%/index.html': 'Help',
  'shared.ts': "export const word = 'first';",
};
const serving = (root, prefix = '/play/') => ({
  plugins: [plugin(({ use }) => use(Pages).serve(prefix, join(root, 'page')))],
});

async function start() {
  const { root, write } = project(FILES);
  const gate = await startGate(serving(root));
  const get = (path, headers) => fetch(gate.url + path, { headers });
  return { gate, write, get, text: async (path, headers) => (await get(path, headers)).text() };
}

test('a page is served with its script bundled, and goes with its plugin', async () => {
  const { gate, write, get, text } = await start();
  const front = () => text('/', { accept: 'text/html' });
  expect(await text('/play')).toBe('<title>Mine</title>');
  expect(await front()).toContain('href="./play/"');
  write('shared.ts', "export const word = 'second';");
  const script = await get('/play/main.js');
  expect(await script.text()).toMatch(/^(?!.*reload).*"first"/s);
  expect((await get('/play/main.js', { 'if-none-match': script.headers.get('etag') })).status).toBe(304);
  expect(await text('/play/help%20100%25')).toBe('Help');
  expect(await text('/play/index.html', { range: 'bytes=1-5' })).toBe('title');
  for (const path of ['/index.html', '..%5cshared.ts', '.env', '.version', '..%2fshared.ts', 'missing.png'])
    expect([403, 404], path).toContain((await get(`/play/${path}`)).status);

  await gate.admin.unloadPlugin({ name: 'test' });
  expect((await get('/play/')).status).toBe(404);
  expect(await front()).not.toContain('/play/');
});

test('while saves are followed, one that does not compile is logged once and changes nothing', async () => {
  const { gate, write, text } = await start();
  gate.use(Pages).followSaves();
  const first = await text('/play/.version');
  write('new.ts', 'export const word = ;');
  write('shared.ts', "export { word } from './new.js';");
  expect([await text('/play/.version'), await text('/play/.version')]).toEqual([first, first]);
  expect(gate.logs.filter(({ msg }) => msg.includes('new.ts:1'))).toHaveLength(1);

  write('new.ts', "export const word = 'second';");
  expect(await text('/play/main.js')).toContain('"second"');
  const second = await text('/play/.version');
  write('page/index.html', '<title>Other</title>');
  expect(new Set([first, second, await text('/play/.version')]).size).toBe(3);
});

test.each([
  [FILES, 'play', /like "\/play\/"/],
  [{ 'page/main.ts': '' }, '/play/', /has no index\.html/],
  [{ 'page/index.html': '' }, '/play/', /has no main\.ts or main\.js/],
  [{ ...FILES, 'page/main.ts': 'const = 1' }, '/play/', /main\.ts:1:6/],
])('a page that cannot be served fails the start, and says why (%#)', async (files, prefix, message) => {
  await expect(createGate(serving(project(files).root, prefix)).start()).rejects.toThrow(message);
});
