import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { Http } from 'realmgate';
import { describe, expect, test } from 'vitest';
import { hasBrowser, useBrowser } from '../support/browser.ts';
import { channel, plugin, startGate } from '../support/gate.ts';
import { scratch } from '../support/scratch.ts';
import { sessionIn } from './support.ts';

const open = useBrowser();

const pageWith = (options) => `
  import { Client } from 'realmgate/client';
  import { definePacket, t } from 'realmgate/packets';
  const Say = definePacket({ name: 'Say', tag: 1, subject: 1, fields: { text: t.string } });
  const client = new Client(location.origin, ${JSON.stringify(options)});
  window.seen = [];
  client.watch((list) => (window.channels = list.Aurora.length));
  client.on(Say, ({ text }) => seen.push(text));
  client.on('joined', ({ channel }) => client.send(Say, { text: channel }, 'all'));
  client.join('one');`;

/** Some of what Safari 15 and Chrome 90 lack. The build checks for all of it. */
const AS_IN_OLDER_BROWSERS = `
  delete URL.canParse, delete Object.hasOwn, delete window.structuredClone, delete AbortSignal.timeout;
  delete String.prototype.isWellFormed, delete Array.prototype.at;
  delete AbortSignal.prototype.throwIfAborted, delete AbortSignal.prototype.reason;`;

/** Gives the folder, and the inputs of each file in it. */
async function bundle(clientOptions, buildOptions) {
  const outdir = scratch();
  const stdin = { contents: pageWith(clientOptions), resolveDir: import.meta.dirname };
  const options = { stdin, outdir, bundle: true, minify: true, format: 'esm', metafile: true, ...buildOptions };
  const { metafile } = await build(options);
  writeFileSync(join(outdir, 'older.js'), AS_IN_OLDER_BROWSERS);
  writeFileSync(
    join(outdir, 'index.html'),
    '<script src="older.js"></script><script type="module" src="stdin.js"></script>',
  );
  const inputs = Object.entries(metafile.outputs).map(([path, { inputs }]) => [
    path.split('/').at(-1),
    Object.keys(inputs),
  ]);
  return { outdir, inputs: Object.fromEntries(inputs) };
}

const packagesIn = (inputs) => inputs.filter((path) => path.includes('node_modules'));

async function play({ outdir, inputs }) {
  const site = plugin(({ use }) => use(Http).files('/page/', outdir));
  const gate = await startGate({ channels: [channel('one'), channel('two')], plugins: [site] });
  const page = await open(`${gate.url}/page/`);
  await expect.poll(() => page.evaluate('[window.seen, window.channels]')).toEqual([['one'], 2]);
  const { transport } = sessionIn(gate);
  await sessionIn(gate).transfer('two');
  await expect.poll(() => page.evaluate('seen')).toEqual(['one', 'two']);
  const urls = await page.evaluate("performance.getEntriesByType('resource').map(({ name }) => name)");
  return { transport, loaded: packagesIn(urls.flatMap((url) => inputs[url.split('/').at(-1)] ?? [])) };
}

const WITHOUT_SOCKET_IO = { external: ['socket.io-client'] };

test('a bundle that leaves Socket.IO out holds no other package either', async () => {
  const { inputs } = await bundle({ transport: 'websocket' }, WITHOUT_SOCKET_IO);
  expect(inputs['stdin.js'].join()).toContain('open-websocket-browser');
  expect(packagesIn(inputs['stdin.js'])).toEqual([]);
});

describe.skipIf(!hasBrowser)('in a browser', () => {
  test.each([
    ['that bundle', WITHOUT_SOCKET_IO],
    ['a split bundle', { splitting: true }],
  ])('%s watches, plays and transfers by WebSocket, and loads no Socket.IO', async (_, options) => {
    expect(await play(await bundle({ transport: 'websocket' }, options))).toEqual({
      transport: 'websocket',
      loaded: [],
    });
  });

  test('a split bundle with the default transport loads Socket.IO by itself', async () => {
    const { transport, loaded } = await play(await bundle({}, { splitting: true }));
    expect([transport, loaded.join()]).toEqual(['socket.io', expect.stringContaining('socket.io-client')]);
  });
});
