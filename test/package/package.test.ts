import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { build as bundle } from 'esbuild';
import semver from 'semver';
import { build } from 'vite';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Http } from 'realmgate';
import { hasBrowser, useBrowser } from '../support/browser.js';
import { channel, plugin, startGate } from '../support/gate.js';
import { installPacked } from './install.js';

const open = useBrowser();
let folder, project;
beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), 'realmgate-package-'));
  project = installPacked(folder);
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const node = (...args) =>
  new Promise((done) =>
    execFile(process.execPath, args, { cwd: project }, (error, stdout, stderr) =>
      done({ code: error?.code ?? 0, output: stdout + stderr }),
    ),
  );

test.each(['tsconfig.json', 'tsconfig.page.json'])(
  'a strict consumer type-checks with %s',
  { timeout: 180_000 },
  async (config) => {
    expect(await node(resolve('node_modules/typescript/bin/tsc'), '-p', config)).toEqual({ code: 0, output: '' });
  },
);

test('every locked package runs on each long-term release of Node that we declare', () => {
  const { packages } = JSON.parse(readFileSync('package-lock.json', 'utf8'));
  const oldest = packages[''].engines.node.split('||').map((range) => semver.minVersion(range).version);
  // The tools of development may need a newer release of one line.
  const refuses = ({ engines, dev }) =>
    oldest.slice(0, dev ? 1 : 3).some((one) => !semver.satisfies(one, engines?.node ?? '*'));
  expect(Object.keys(packages).filter((name) => refuses(packages[name]))).toEqual([]);
});

async function buildPage() {
  const warnings = [];
  const note = (message) => warnings.push(message);
  const customLogger = { info() {}, warn: note, warnOnce: note, error: note, hasErrorLogged: () => false };
  const { output } = await build({ root: project, configFile: false, logLevel: 'warn', customLogger });
  return { warnings, script: output.find(({ type }) => type === 'chunk') };
}

test('Vite bundles the client with no configuration, and takes no server code or GBK tables', async () => {
  const { warnings, script } = await buildPage();
  const taken = Object.keys(script.modules).filter((id) => script.modules[id].renderedLength > 0);
  const folders = taken.flatMap((id) => /realmgate\/dist\/src\/(\w+)/.exec(id)?.[1] ?? []);
  expect(warnings).toEqual([]);
  expect(new Set(folders)).toEqual(new Set(['client', 'packets', 'wire']));
  expect(taken.filter((id) => /iconv|gbk|zod/.test(id))).toEqual([]);
  expect(script.code.length).toBeLessThan(100_000);
});

test.skipIf(!hasBrowser)('that bundle plays in a browser', async () => {
  await buildPage();
  const site = plugin(({ use }) => {
    use(Http).files('/page/', join(project, 'dist'));
    use(Http).files('/assets/', join(project, 'dist/assets'));
  });
  const gate = await startGate({ channels: [channel('aurora-1')], plugins: [site] });
  const page = await open(`${gate.url}/page/`);
  await expect.poll(() => page.title()).toBe('BUNDLED');
});

const LAUNCHER = `
  const { createRealmgate } = require('realmgate');
  const { Client } = require('realmgate/client');
  for (const entry of [require('realmgate/packets'), require('realmgate/rules'), require('realmgate/testing')]) void entry;
  const gate = createRealmgate({ listen: { port: 0 }, data: 'saves', channels: [{ id: 'one', host: 'A', port: 0 }] });
  gate.start().then(async () => {
    console.log((await new Client(gate.url, { transport: 'tcp' }).join('one')).session);
    await gate.stop();
  });`;

test('every entry loads from CommonJS, and the program ends by itself', async () => {
  writeFileSync(join(project, 'launcher.cjs'), LAUNCHER);
  expect(await node('launcher.cjs')).toEqual({ code: 0, output: '1\n' });
});

test('importing it loads no library that only a file, a plugin or the admin routes need', async () => {
  const script = `require('realmgate'); console.log(Object.keys(require.cache).join())`;
  const { output } = await node('--input-type=commonjs', '-e', script);
  expect(output).toMatch(/node_modules.pino./);
  expect(output).not.toMatch(/node_modules.(yaml|fast-xml-parser|prom-client|esbuild|pino-pretty)\W/);
});

test('a launcher can be bundled as the docs say', async () => {
  writeFileSync(join(project, 'main.cjs'), LAUNCHER);
  const [, external] = /--external:(\S+)/.exec(readFileSync('docs/guides/embedding.md', 'utf8'));
  const options = { bundle: true, platform: 'node', external: [external], outfile: 'out/main.cjs' };
  await bundle({ absWorkingDir: project, entryPoints: ['main.cjs'], ...options });
  expect(await node('out/main.cjs')).toEqual({ code: 0, output: '1\n' });
});

test('with no configuration it serves the demo, and keeps its data in the working folder', async () => {
  const world = join(project, 'node_modules/realmgate/examples/realmgate.yaml');
  writeFileSync(world, `listen: { port: 0 }\n${readFileSync(world, 'utf8').replace(/port: \d+/g, 'port: 0')}`);
  const cwd = mkdtempSync(join(folder, 'empty-'));
  const server = spawn(process.execPath, [join(project, 'node_modules/realmgate/dist/node/main.js'), 'start'], {
    cwd,
  });
  onTestFinished(async () => void (server.kill() && (await once(server, 'exit'))));
  let banner = '';
  server.stderr.on('data', (text) => (banner += text));
  await expect.poll(() => banner).toMatch(/http:\S+\/demo\//);
  const [url] = /http:\S+\/demo\//.exec(banner);
  expect(await (await fetch(url)).text()).toContain('<title>Fireflies');
  expect(await (await fetch(`${url}main.js`)).text()).toContain('authenticate_client');
  expect(existsSync(join(cwd, 'data'))).toBe(true);
});
