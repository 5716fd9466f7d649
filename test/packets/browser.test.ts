import { once } from 'node:events';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../support/programs.js';

const executablePath = findProgram('chromium');
const resolveDir = fileURLToPath(new URL('../../src', import.meta.url));

async function bundle(contents) {
  const { outputFiles, metafile } = await build({
    stdin: { contents, resolveDir },
    bundle: true,
    write: false,
    metafile: true,
  });
  const inputs = Object.keys(Object.values(metafile.outputs)[0].inputs);
  return {
    code: outputFiles[0].text,
    libraries: new Set(inputs.flatMap((path) => /node_modules\/([^/]+)/.exec(path)?.[1] ?? [])),
  };
}

test('a bundle holds the GBK tables only if it uses them', async () => {
  const using = (names, field) =>
    bundle(`import { definePacket, FrameCutter, PacketIndex, featherFraming, ${names} } from './packets-entry.ts';
      console.log(new PacketIndex([definePacket({ name: 'P', header: '01', fields: { v: ${field} } })]));
      console.log(new FrameCutter(featherFraming, 99));`);
  expect((await using('t', 't.string')).libraries).toEqual(new Set());
  expect((await using('gbk', 'gbk()')).libraries).toEqual(new Set(['iconv-lite']));
});

test('the built package is bundled for a browser without its Node form', async () => {
  const { code } = await bundle("export { definePacket } from '../dist/src/packets-entry.js';");
  expect(code).toContain('encodeInto');
});

test.skipIf(!executablePath)('packets work in Chromium, whether or not the page may generate code', async () => {
  const { code } =
    await bundle(`import { catalogOf, definePacket, gbk, inspectFrame, parseCatalog, t, toHex } from './packets-entry.ts';
    const Say = definePacket({ name: 'Say', header: '01', fields: { to: t.array(t.u16, t.u8), en: t.string, zh: gbk() } });
    const frame = Say.encode({ to: [7], en: '🐉', zh: '小白' });
    const long = Say.encode({ to: [], en: '\\ufeff\\ufffd' + 'é'.repeat(200), zh: 'a' });
    const texts = [long, long.with(20, 0xff)].map((each) => Say.tryDecode(each)?.en);
    const { status } = inspectFrame(parseCatalog(JSON.stringify(catalogOf([Say]))), frame);
    let mayGenerate = true;
    try { new Function(''); } catch { mayGenerate = false; }
    window.result = { hex: toHex(frame), value: Say.decode(frame), texts, status, mayGenerate };`);
  const server = createServer(({ url }, response) => {
    if (url === '/strict') response.setHeader('content-security-policy', "default-src 'self'");
    response.setHeader('content-type', url === '/main.js' ? 'text/javascript' : 'text/html');
    response.end(url === '/main.js' ? code : '<meta charset="utf-8"><script src="/main.js"></script>');
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const browser = await chromium.launch({ executablePath });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();

  for (const path of ['open', 'strict']) {
    await page.goto(`http://127.0.0.1:${server.address().port}/${path}`);
    expect(await page.evaluate(() => window.result)).toEqual({
      hex: '0e0101070004f09f9089d0a1b0d700',
      value: { to: [7], en: '🐉', zh: '小白' },
      texts: [`\ufeff\ufffd${'é'.repeat(200)}`, undefined],
      status: 'matched',
      mayGenerate: path === 'open',
    });
  }
});
