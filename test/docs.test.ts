import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { promisify } from 'node:util';
import { readConfig } from 'realmgate';
import { Client } from 'realmgate/client';
import { definePacket, t } from 'realmgate/packets';
import { startGame } from 'realmgate/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { configSchema } from '../src/app/config.ts';
import { ERROR_STATUS } from '../src/wire/errors.ts';
import { run } from './support/command.ts';
import { channel, startGate } from './support/gate.ts';
import { findProgram } from './support/programs.ts';
import { scratch } from './support/scratch.ts';

const root = join(import.meta.dirname, '..');
const read = (page) => readFileSync(join(root, page), 'utf8');
const examples = (page, language) =>
  Array.from(read(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\`$`, 'gms')), ([, code]) => code);
const section = (page, heading) =>
  read(page)
    .split(/^## /m)
    .find((text) => text.startsWith(heading));
/** The first two cells of each row that begins with one name. */
const table = (text) =>
  Object.fromEntries(
    Array.from(text.matchAll(/^\| `([\w.]+)` +\| *`?(.*?)`? *\|/gm), ([, key, value]) => [key, value]),
  );
const pages = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync(join(root, 'docs'), { recursive: true }).flatMap((name) =>
    name.endsWith('.md') ? `docs/${name}` : [],
  ),
];

function writeScratch(name, text) {
  const file = join(scratch(), name);
  writeFileSync(file, text);
  return file;
}

test.each(pages)('the links of %s lead somewhere', (page) => {
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .trim()
      .replaceAll(' ', '-');
  const prose = read(page).replace(/^```.*?^```$|`[^`\n]*`/gms, '');
  const broken = Array.from(prose.matchAll(/\]\((?!https?:)(.*?)\)/g), ([, link]) => link).filter((link) => {
    const [file, anchor] = link.split('#');
    const target = file ? join(dirname(page), file) : page;
    if (!existsSync(join(root, target))) return true;
    return (
      anchor &&
      !read(target)
        .match(/^#+ .*/gm)
        .map(slug)
        .flatMap((name, index, all) => (all.indexOf(name) < index ? `${name}-1` : name))
        .includes(anchor)
    );
  });
  expect(broken).toEqual([]);
});

test('the index leads to every page', () => {
  const index = 'docs/README.md';
  const others = pages.filter((page) => page !== index);
  expect(others.filter((page) => !read(index).includes(`(${relative('docs', page)})`))).toEqual([]);
});

test('the API reference is what `npm run docs` would write now', async () => {
  const folder = scratch();
  await promisify(execFile)(process.execPath, ['scripts/build-api-reference.js', folder], { cwd: root });
  const pagesIn = (path) => readdirSync(path).map((name) => [name, readFileSync(join(path, name), 'utf8')]);
  expect(pagesIn(join(root, 'docs/reference/api'))).toEqual(pagesIn(folder));
});

test('the limits page has every limit, with its default', () => {
  const { limits } = configSchema.parse({});
  const defaults = Object.fromEntries(Object.entries(limits).map(([key, value]) => [key, String(value)]));
  expect(table(section('docs/reference/limits.md', 'Those that you can set'))).toEqual(defaults);
});

test('the configuration page has every key, and each default that it names is right', () => {
  const defaults = configSchema.parse({ channels: [{ id: 'one', host: 'Aurora' }] });
  const { listen, ...others } = configSchema.shape;
  const keys = [...Object.keys(listen.unwrap().shape).map((key) => `listen.${key}`), ...Object.keys(others)];
  const listed = table(section('docs/reference/configuration.md', 'Keys').split('| Variable')[0]);
  const listedOfChannel = table(section('docs/reference/configuration.md', 'Channels'));
  expect(Object.keys(listed).sort()).toEqual(keys.sort());
  expect(Object.keys(listedOfChannel).sort()).toEqual(Object.keys(others.channels.unwrap().element.shape).sort());
  for (const [rows, values] of [
    [listed, defaults],
    [listedOfChannel, defaults.channels[0]],
  ]) {
    for (const [key, value] of Object.entries(rows)) {
      if (value)
        expect(`${key}: ${key.split('.').reduce((parent, name) => parent[name], values)}`).toBe(`${key}: ${value}`);
    }
  }
});

test('the protocol page has every error code, with its status', () => {
  const statuses = Object.fromEntries(Object.entries(ERROR_STATUS).map(([code, status]) => [code, String(status)]));
  expect(table(section('docs/reference/protocol.md', 'Errors'))).toEqual(statuses);
});

test.each([
  'docs/reference/configuration.md',
  'docs/reference/limits.md',
  'docs/guides/clustering.md',
  'docs/coming-from/feather.md',
])('the example of %s is a valid configuration', (page) => {
  vi.stubEnv('DB_PASSWORD', 'secret');
  vi.stubEnv('JWT_SECRET', 'f3a9c1d27be84056a1c9e7d3b2f80641');
  onTestFinished(() => vi.unstubAllEnvs());
  const [yaml] = examples(page, 'yaml');
  expect(() => readConfig(writeScratch('realmgate.yaml', yaml))).not.toThrow();
});

test("the protocol page's client is admitted", async () => {
  const gate = await startGate();
  const code = examples('docs/reference/protocol.md', 'js')[0].replace('http://127.0.0.1:44500', gate.url);
  const client = run(process.execPath, ['--input-type=module', '-e', code], { cwd: root, env: { FORCE_COLOR: '0' } });
  await expect.poll(() => client.output).toContain('{ status: 1, session: 1 }');
});

test("the WebSocket page's client prints what it shows", async () => {
  const gate = await startGate({ channels: [channel('aurora-1')] });
  const code = examples('docs/reference/websocket.md', 'js')[0].replace('http://127.0.0.1:44500', gate.url);
  const program = `import { WebSocket } from 'ws';\n${code}`;
  const client = run(process.execPath, ['--input-type=module', '-e', program], { cwd: root });
  const shown = Array.from(code.matchAll(/\/\/ → (.*)/g), ([, line]) => line);
  await expect.poll(() => client.output.trim().split('\n')).toEqual(shown);
});

test.skipIf(!findProgram('python3'))("the protocol page's Python client prints what it shows", async () => {
  const gate = await startGate({ channels: [channel('aurora-1')] });
  const code = examples('docs/reference/protocol.md', 'python')[0].replace('http://127.0.0.1:44500', gate.url);
  const { stdout } = await promisify(execFile)('python3', ['-c', code]);
  expect(stdout.trim().split('\n')).toEqual(Array.from(code.matchAll(/# → (.*)/g), ([, line]) => line));
});

test("the Colyseus page's room counts taps", async () => {
  const game = await startGame({
    plugins: [writeScratch('table.ts', examples('docs/coming-from/colyseus.md', 'ts')[0])],
  });
  onTestFinished(game.stop);
  const Taps = definePacket({ name: 'Taps', tag: 1, subject: 2, fields: { count: t.u32 } });
  const [ann, bob] = [await game.join({ room: 'table' }), await game.join({ room: 'table' })];
  ann.send(definePacket({ name: 'Tap', tag: 1, subject: 1 }));
  expect(await bob.next(Taps)).toEqual({ count: 1 });
});

test("the README's client digs in its game", async () => {
  const file = writeScratch('mine.ts', examples('README.md', 'ts')[0]);
  const gate = await startGate({ plugins: [file] });
  const { Dig, Found } = await import(file);
  const code = examples('README.md', 'js')[0].replace('http://127.0.0.1:44500', gate.url);
  const lines = [];
  const AsyncFunction = (async () => {}).constructor;
  const play = new AsyncFunction('Client', 'Dig', 'Found', 'console', `${code} await client.close(); return gold;`);
  const gold = await play(Client, Dig, Found, { log: (line) => lines.push(line) });
  expect(lines).toEqual([`Someone has found ${gold}.`]);
});
