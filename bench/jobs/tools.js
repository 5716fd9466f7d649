// The packet tools, each on one input and on another ten times its size.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { PacketStream, toHex } from 'realmgate/packets';
import { readAnnotations } from '../../dist/src/annotations/index.js';
import { packetOf, pcapOf } from '../../test/inspection/pcap.ts';
import { findProgram } from '../../test/support/programs.ts';

const MAIN = join(import.meta.dirname, '../../dist/node/main.js');
const PACKETS_A_FILE = 10;

const range = (length, make) => Array.from({ length }, (_, n) => make(n));
const headerOf = (n) => Uint8Array.of(0x10 + (n >> 8), n);

const builder = (n) => `class Packet${n} {
  static byte[] HEADER = { ${headerOf(n).join(', ')} };
  byte[] Build(Hero hero) {
    var stream = new PacketStream()
      /* JS_D: Desc[Packet ${n}] */ .setDelimeter(Packet${n}.HEADER)
      /* JS_F: To[Info@Info${Math.floor(n / PACKETS_A_FILE)}.cs] */ .writeFragment(hero);
    /* JS_SC: 01 Jump[BAG,REST] Desc[Bag] */ /* JS_SC: 02 Jump[NAME,REST] Desc[Name] */
    stream.writeSubCate(hero.kind);
    /* BAG */
    stream /* JS: Desc[Item] R[ITEM] Mark[REPEAT_START] */ .writeDWord(item.id)
      /* JS: Desc[Count] Mark[REPEAT_END] */ .writeWord(item.count);
    /* BAG_END */
    /* NAME */ /* JS: Desc[Name] */ stream.writeString(hero.name); /* NAME_END */
    /* REST */
    return stream.pack();
  }
}\n`;

const FRAGMENT = `void Write(ref PacketStream stream) {
  /* JS_F: Here[Info] */
  stream /* JS: Desc[Entity] */ .writeDWord(id) /* JS: Desc[Facing] */ .writeByte(facing);
}`;

const declaration = (n) => `export const Packet${n} = definePacket({
  name: 'Packet ${n}', header: '${toHex(headerOf(n))}', fields: { entity: t.u32, facing: t.u8 },
  variants: {
    bag: { kind: t.fixed(1), items: t.repeat({ item: t.u32, count: t.u16 }) },
    name: { kind: t.fixed(2), name: gbk() },
  },
});\n`;

/** One game twice over, by file name: in annotated C#, and in declarations. */
function sourcesOf(packets) {
  const group = (file, make) => range(PACKETS_A_FILE, (n) => make(file * PACKETS_A_FILE + n)).join('');
  return range(packets / PACKETS_A_FILE, (file) => [
    [`annotated/Packets${file}.cs`, group(file, builder)],
    [`annotated/Info${file}.cs`, FRAGMENT],
    [`declared/${file}.ts`, `import { definePacket, gbk, t } from 'realmgate/packets';\n${group(file, declaration)}`],
  ]).flat();
}

/** Frames of about 25 bytes. One in twenty fits no variant, and one in twenty has an unknown header. */
function captureOf(megabytes) {
  const stream = new PacketStream();
  for (let n = 0; n < 2000; n++) {
    stream.setDelimeter(n % 20 === 7 ? 'eeee' : headerOf(n));
    stream.writeDWord(n).writeByte(3);
    if (n % 4 === 0) stream.writeSubCate(2).writeString(`云舟 of the north ${n}`);
    else stream.writeSubCate(n % 20 === 9 ? 3 : 1);
    if (n % 4 > 0) for (let item = 0; item <= n % 3; item++) stream.writeDWord(300 + item).writeWord(n);
  }
  const frames = stream.pack();
  return Buffer.concat(range(Math.round((megabytes * 1e6) / frames.length), () => frames));
}

/** Gives `work` a function that runs `realmgate packets` in a fresh folder with these files. */
async function inProject(files, work) {
  const cwd = mkdtempSync(join(tmpdir(), 'realmgate-bench-'));
  try {
    for (const [name, content] of files) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), content);
    }
    const stdio = ['ignore', 'ignore', 'inherit'];
    return await work(
      (line) => execFileSync(process.execPath, [MAIN, 'packets', ...line.split(' ')], { cwd, stdio }),
      cwd,
    );
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

/** The milliseconds of each step, by its name. */
async function timesOf(steps) {
  const times = {};
  for (const [job, step] of Object.entries(steps)) {
    const began = performance.now();
    await step();
    times[job] = performance.now() - began;
  }
  return times;
}

async function compare([small, large], unit, time) {
  const [quick, slow] = [await time(small), await time(large)];
  return Object.keys(quick).map((job) => ({
    job,
    [`${small} ${unit}, ms`]: quick[job],
    [`${large} ${unit}, ms`]: slow[job],
    growth: slow[job] / quick[job],
  }));
}

export const catalogs = () =>
  compare([200, 2000], 'packets', (packets) => {
    const files = sourcesOf(packets);
    const sources = files.filter(([name]) => name.endsWith('.cs')).map(([name, text]) => ({ name, path: name, text }));
    readAnnotations(sources);
    return inProject(files, (run) =>
      timesOf({
        'Reading annotations, in a warm process': () => readAnnotations(sources),
        'packets catalog, of annotations': () => run('catalog annotated --out catalog.json'),
        'packets catalog --check': () => run('catalog annotated --out catalog.json --check'),
        'packets catalog, of declarations': () => run('catalog declared --out declared.json'),
        'packets decode, of one frame': () => run('decode --catalog catalog.json 0910000700000003 0100'),
        'packets csharp': () => run('csharp catalog.json --out Packets.cs'),
        'packets site': () => run('site catalog.json --out site'),
      }),
    );
  });

/** A static inspector for 2,000 packets, in a fresh tab. */
async function inspect(browser, folder, megabytes) {
  const page = await browser.newPage();
  const counted = (text) => page.locator('#frame-count[aria-busy=false]', { hasText: text }).waitFor();
  const open = async (extension) => {
    await page.setInputFiles('#files', join(folder, `${megabytes}.${extension}`));
    await page.locator('#loaded', { hasText: `${megabytes}.${extension}` }).waitFor();
  };
  const times = await timesOf({
    'Inspector: opening the page': async () => {
      await page.goto(pathToFileURL(join(folder, 'site/index.html')).href);
      await page.locator('#loaded', { hasText: '2,000 packets' }).waitFor();
    },
    'Inspector: showing the first frame': () => open('bin'),
    'Inspector: then checking every frame': () => counted('problems'),
    'Inspector: filtering by name': () => page.fill('#frame-search', 'packet 19').then(() => counted(' of ')),
    'Inspector: showing the first frame of hex text': () => page.fill('#frame-search', '').then(() => open('hex')),
  });
  await page.close();
  return times;
}

/** Writes the project's static inspector, and gives `work` a browser. */
async function inBrowser(run, work) {
  const executablePath = ['chromium', 'chromium-browser', 'google-chrome'].map(findProgram).find(Boolean);
  if (!executablePath) return [{ job: 'Inspector: skipped, as there is no Chromium on the PATH' }];
  run('site catalog.json --out site');
  // Loaded late: it would swell the heap, and so slow each collection, in the jobs that run in this process.
  const { chromium } = await import('playwright-core');
  const browser = await chromium.launch({ executablePath, args: ['--disable-gpu'] });
  try {
    return await work(browser);
  } finally {
    await browser.close();
  }
}

export function captures() {
  const sizes = [1, 10];
  const files = sizes.flatMap((megabytes) => {
    const bytes = captureOf(megabytes);
    return [
      [`${megabytes}.bin`, bytes],
      [`${megabytes}.hex`, bytes.toString('hex').replace(/.{64}/g, '$&\n')],
    ];
  });
  return inProject([...sourcesOf(2000), ...files], async (run, folder) => {
    run('catalog annotated --out catalog.json');
    const rows = await compare(sizes, 'MB', (megabytes) =>
      timesOf({
        'packets decode': () => run(`decode --catalog catalog.json --file ${megabytes}.bin`),
        'packets decode --json': () => run(`decode --catalog catalog.json --file ${megabytes}.bin --json`),
      }),
    );
    const inspected = (browser) => compare(sizes, 'MB', (megabytes) => inspect(browser, folder, megabytes));
    return [...rows, ...(await inBrowser(run, inspected))];
  });
}

/** A pcap file of 100 MB: one connection, in segments of 100 to 1,400 bytes that cut across its frames. */
export function largeCapture() {
  const stream = captureOf(91.5);
  const packets = [];
  for (let at = 0, size; at < stream.length; at += size) {
    size = 100 + ((packets.length * 37) % 1300);
    packets.push(packetOf({ from: 'server', sequence: at, data: stream.subarray(at, at + size) }));
  }
  return inProject([...sourcesOf(2000), ['large.pcap', pcapOf(packets)]], async (run, folder) => {
    run('catalog annotated --out catalog.json');
    const decode = (flags) => () => run(`decode --catalog catalog.json --file large.pcap${flags}`);
    const rowsOf = async (steps) => Object.entries(await timesOf(steps)).map(([job, ms]) => ({ job, ms }));
    const rows = await rowsOf({
      'packets decode --list': decode(' --list'),
      'packets decode --count': decode(' --count'),
      'packets decode --find': decode(' --find Entity=1234'),
      'packets decode': decode(''),
    });
    const inspected = async (browser) => {
      const page = await browser.newPage();
      page.setDefaultTimeout(300_000);
      const counted = (text) => page.locator('#frame-count[aria-busy=false]', { hasText: text }).waitFor();
      const listed = () => page.locator('.option').first().waitFor();
      await page.goto(pathToFileURL(join(folder, 'site/index.html')).href);
      return rowsOf({
        'Inspector: showing the first frame': () =>
          page.setInputFiles('#files', join(folder, 'large.pcap')).then(listed),
        'Inspector: then checking every frame': () => counted('problems'),
        'Inspector: filtering by name': () => page.fill('#frame-search', 'not bag').then(() => counted(' of ')),
        'Inspector: finding a value': () => page.fill('#frame-search', 'Entity=1234').then(() => counted(' of ')),
        'Inspector: showing it again after a reload': () => page.reload().then(listed),
      });
    };
    return [...rows, ...(await inBrowser(run, inspected))];
  });
}
