import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { catalogOf, definePacket, t, toHex } from '../../src/packets/index.js';
import { BANNER, FRAMES, PET, PING, SAMPLE } from '../annotations/sample.js';
import { MAIN } from '../support/command.js';
import { packets, project } from '../support/packets-command.js';

const read = (...path) => readFileSync(join(...path), 'utf8');
const namesIn = (folder) => JSON.parse(read(folder, 'catalog.json')).packets.map(({ name }) => name);
const declaration = (name, subject) => `import { definePacket, t } from 'realmgate/packets';
  export const ${name} = definePacket({ name: '${name}', tag: 1, subject: ${subject}, fields: { id: t.u32 } });`;
const BUILD = ['catalog', 'src', '--out', 'catalog.json'];

describe('encodings', () => {
  const gbk = (text) => Buffer.from(text.replaceAll('盾', '\xb6\xdc'), 'latin1');
  const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');
  const source = `/* JS_D: Desc[盾] */ s.setDelimeter(new byte[] { 0x51 })
    /* JS: Desc[Item] R[ITEM] */ .writeByte(1).pack();`;
  const decode = ['decode', '-c', 'catalog.json', '-t', 'ITEM.csv', '-f', 'hex.txt'];

  test('GBK is read once it is named, and the catalog made of it stays UTF-8', async () => {
    const folder = project({ 'src/a.cs': gbk(source), 'ITEM.csv': gbk('id,name\n1,盾盾'), 'hex.txt': '03510100' });
    expect((await packets(folder, BUILD)).err).toMatch(/a.cs:1: .*--encoding gbk/);
    await packets(folder, [...BUILD, '--encoding', 'gbk']);
    expect((await packets(folder, decode)).err).toMatch(/ITEM.csv, line 2: .*--encoding gbk/);
    const { out } = await packets(folder, [...decode, '--encoding', 'gbk']);
    expect(out).toMatch(/^盾\s[^]*盾盾/);

    writeFileSync(join(folder, 'catalog.json'), gbk(read(folder, 'catalog.json')));
    expect((await packets(folder, [...decode, '-e', 'gbk'])).err).toContain('--encoding catalog.json=gbk');
    expect(await packets(folder, [...decode, '-e', 'gbk', '-e', 'catalog.json=gbk'])).toMatchObject({ out });
  });

  test('a byte-order mark needs no name, and outranks one', async () => {
    const folder = project({ 'src/a.cs': utf16(source), 'ITEM.csv': utf16('1,盾盾'), 'hex.txt': utf16('03510100') });
    writeFileSync(join(folder, 'catalog.json'), utf16((await packets(folder, ['catalog', 'src'])).out));
    expect((await packets(folder, [...decode, '-e', 'big5'])).out).toMatch(/^盾\s[^]*盾盾/);
  });
});

describe('packets catalog', () => {
  test('joins annotated sources and declarations, and runs no other file', async () => {
    const runs = "throw new Error('was run');";
    const folder = project({
      'src/move.ts': declaration('Move', 1),
      'src/more.ts': `import { definePacket } from 'realmgate/packets'; export * from './move.js';
        import { definePlugin } from 'realmgate';
        definePacket({ name: 'Unexported', header: '77' });
        export default definePlugin({ name: 'more', modules: [] });`,
      'src/deploy.js': `// Not definePacket(…)\n${runs}`,
      'src/move.test.ts': `definePacket(); ${runs}`,
      'src/node_modules/other/index.js': `definePacket(); ${runs}`,
    });
    cpSync(SAMPLE, join(folder, 'src'), { recursive: true });
    expect(await packets(folder, BUILD)).toMatchObject({
      code: 0,
      out: expect.stringContaining('8 packets and 11 sig'),
    });
    expect(namesIn(folder)).toEqual([
      'Welcome',
      'Ping',
      'Pet View',
      'Banner',
      'Quest',
      'Buff(s)',
      'Unexported',
      'Move',
    ]);
  });

  test('--check passes from any folder and line ending, and names what is stale', async () => {
    const folder = project({ 'src/move.ts': declaration('Move', 1) });
    cpSync(SAMPLE, join(folder, 'src'), { recursive: true });
    await packets(folder, BUILD);
    writeFileSync(join(folder, 'catalog.json'), `\uFEFF${read(folder, 'catalog.json').replaceAll('\n', '\r\n')}`);
    const check = () => packets(join(folder, 'src'), ['catalog', '.', '--out', '../catalog.json', '--check']);
    expect(await check()).toMatchObject({ code: 0 });

    writeFileSync(join(folder, 'src/move.ts'), declaration('Walk', 1));
    expect(await check()).toMatchObject({ code: 1, err: expect.stringContaining('stale. It differs in Walk, Move.') });
    expect(read(folder, 'catalog.json')).not.toContain('Walk');
  });

  test('--watch outlives a bad edit, and sees new folders and saves by rename', async () => {
    const folder = project({ 'src/move.ts': declaration('Move', 1) });
    const child = spawn(process.execPath, [MAIN, 'packets', ...BUILD, '--watch'], { cwd: folder });
    onTestFinished(async () => void (child.kill() && (await once(child, 'exit'))));
    let errors = '';
    child.stderr.on('data', (text) => (errors += text));
    await once(child.stdout, 'data');

    writeFileSync(join(folder, 'src/move.ts'), '\n/* JS: Dsec[x] */');
    await expect.poll(() => errors).toContain('move.ts:2:');
    expect(namesIn(folder)).toEqual(['Move']);

    writeFileSync(join(folder, 'draft'), declaration('Walk', 1));
    renameSync(join(folder, 'draft'), join(folder, 'src/move.ts'));
    await expect.poll(() => namesIn(folder)).toEqual(['Walk']);

    mkdirSync(join(folder, 'src/new'));
    writeFileSync(join(folder, 'src/new/run.ts'), declaration('Run', 2));
    await expect.poll(() => namesIn(folder)).toEqual(['Walk', 'Run']);
  });

  test.each([
    [{ 'src/A.cs': '\n\n/* JS: Desc[a] T[Nmu] */' }, /src.A\.cs:3: "Nmu" is not/],
    [{ 'src/a.ts': declaration('Far', 70_000) }, /a\.ts: Far: .*subject/],
    [{ 'src/a.ts': 'definePacket(' }, /Cannot compile .*a\.ts/],
    [{ 'src/A.cs': 'class A {}' }, /Found no packets in src/],
    [{}, /Cannot read src: there is no such/],
  ])('writes nothing for %j', async (files, message) => {
    const folder = project(files);
    expect(await packets(folder, BUILD)).toMatchObject({ code: 1, err: expect.stringMatching(message) });
    expect(existsSync(join(folder, 'catalog.json'))).toBe(false);
  });

  test.each(['src/a.ts', 'package.json'])('never writes over %s', async (out) => {
    const files = { 'src/a.ts': declaration('A', 1), 'package.json': '{ "version": 1 }' };
    const folder = project(files);
    const { code, err } = await packets(folder, ['catalog', 'src', '--out', out]);
    expect([code, err]).toEqual([1, expect.stringContaining('was not made by this command')]);
    expect(read(folder, out)).toBe(files[out]);
  });

  test('reads a linked folder once, and writes through a link', async () => {
    const folder = project({ 'src/A.cs': '', 'catalog.json': '' });
    symlinkSync(SAMPLE, join(folder, 'src/shared'));
    symlinkSync('.', join(folder, 'src/circle'));
    symlinkSync('catalog.json', join(folder, 'link.json'));
    expect(await packets(folder, ['catalog', 'src', '--out', 'link.json'])).toMatchObject({ code: 0 });
    expect(namesIn(folder)).toHaveLength(6);
  });
});

describe('packets decode', () => {
  const DECODE = ['decode', '--catalog', SAMPLE];

  test('reads each frame of the sample', async () => {
    const folder = project({});
    await packets(folder, ['catalog', SAMPLE, '--out', 'catalog.json']);
    const hex = FRAMES.map(([frame]) => frame).join('\n');
    const { out } = await packets(folder, ['decode', '--catalog', 'catalog.json', '--json', hex]);
    const frames = JSON.parse(out).map(({ name, variant, fields }) => [
      name,
      variant,
      fields.map((f) => [f.name, f.value]),
    ]);
    expect(frames).toEqual(FRAMES.map(([, ...expected]) => expected));
  });

  test('takes a dump on standard input, or a file of raw bytes', async () => {
    const folder = project({ 'ping.bin': Buffer.from(PING, 'hex') });
    const expected = { code: 0, out: 'Ping (4 bytes at 0)\n' };
    expect(await packets(folder, DECODE, '00000000: 0311 0000      ....\r\n')).toMatchObject(expected);
    expect(await packets(folder, [...DECODE, '--file', 'ping.bin'])).toMatchObject(expected);
  });

  test('gives declared values in forms that JSON can hold', async () => {
    const fields = '{ big: t.u64, path: t.array(t.i16), at: t.struct({ x: t.f32 }) }';
    const folder = project({ 'a.ts': declaration('A', 2).replace('{ id: t.u32 }', fields) });
    const A = definePacket({ name: 'A', tag: 1, subject: 2, fields: new Function('t', `return ${fields}`)(t) });
    const hex = toHex(A.encode({ big: 2n ** 63n, path: [1, -2], at: { x: Infinity } }));
    const [frame] = JSON.parse((await packets(folder, ['decode', '-c', 'a.ts', '--json', hex])).out);
    expect(frame).toMatchObject({ name: 'A', tag: 1, subject: 2, sender: 0 });
    expect(frame.fields.map(({ value }) => value)).toEqual(['9223372036854775808', [1, -2], { x: 'Infinity' }]);
  });

  test('shows maps, optionals and enums, and looks up the keys of a map', async () => {
    const item = t.varuint.note({ lookup: { table: 'ITEM' } });
    const Hero = definePacket({
      name: 'Hero',
      header: '01',
      fields: {
        x: t.quantized(0.1),
        state: t.enum(['idle', 'walk']),
        held: t.optional(item),
        path: t.optional(t.array(t.varint, t.varuint)),
        bag: t.map(item, t.u8),
      },
    });
    const folder = project({ 'game.json': JSON.stringify(catalogOf([Hero])), 'ITEM.csv': 'id,name\n300,Sword' });
    const frame = toHex(Hero.encode({ x: 0.3, state: 'walk', path: [-1], bag: new Map([[300, 2]]) }));
    const words = ['decode', '--catalog', 'game.json', '--table', 'ITEM.csv', frame];
    const [{ fields }] = JSON.parse((await packets(folder, [...words, '--json'])).out);
    expect(fields.map(({ value }) => value)).toEqual([0.3, 'walk', null, [-1], { 300: 2 }]);
    expect((await packets(folder, words)).out).toContain(
      '  held   null\n  path\n    0  -1\n  bag\n    0\n      key    300  Sword\n      value  2',
    );
  });

  test('renders templates, and lets no text steer the terminal', async () => {
    const folder = project({ 'words.json': '{"8": "\\u001b[2J$1`N|2", "4606": "Knight"}' });
    const { out } = await packets(folder, [...DECODE, '--table', 'FS=words.json', BANNER, PET.replace('d0a1', '1b63')]);
    expect(out).toContain('FormatID  8  \\u001b[2J青云\\nKnight');
    expect(out).toContain('"\\u001bc白"');
    expect(out).not.toContain('\u001b');
  });

  test('shows how far it got, and fails where the bytes stop being frames', async () => {
    const { code, out, err } = await packets(project({}), [...DECODE, '06401a0a2c0100 0e2001']);
    expect(out).toMatch(/^Quest, Done.*Quest +300\n {2}! Stopped at byte 6: Quest.Lv. Req. needs/s);
    expect([code, err]).toEqual([1, expect.stringContaining('At byte 7: The last frame is cut short')]);
  });

  test('goes on past damage, and then fails with its offset', async () => {
    const { code, out, err } = await packets(project({}), [...DECODE, '--json', PET, 'ee01', PET, PING]);
    expect(JSON.parse(out).map(({ name, status, offset }) => [name ?? status, offset])).toEqual([
      ['Pet View', 0],
      ['damaged', 15],
      ['Pet View', 17],
      ['Ping', 32],
    ]);
    expect([code, err]).toEqual([1, expect.stringContaining('At byte 15: ')]);
  });

  test("finds frames in all of a pcap file's connections, and saves those of one", async () => {
    const folder = project({});
    cpSync(new URL('../inspection/fixtures', import.meta.url), folder, { recursive: true });
    const decode = (...args) => packets(folder, ['decode', '-c', 'packets.js', '--find', 'gold<1', ...args]);
    expect(JSON.parse((await decode('-f', 'tcpdump.pcap', '--json')).out)).toMatchObject([
      { connection: 1, from: 'server', time: expect.any(Number), name: 'Price', fields: [{ value: 0.1 }] },
      { connection: 2, from: 'server', time: expect.any(Number), name: 'Price', fields: [{ value: 0.7 }] },
    ]);
    expect(await decode('-f', 'tcpdump.pcap', '--save')).toMatchObject({ code: 1, out: '' });
    const { out } = await decode('-f', 'tcpdump.pcap', '--connection', '2', '--save');
    expect(out).toMatch(/^# Realmgate frames\n0\.\d{6} server darkrift 0d\w+\n$/);
  });

  test.each([
    [['0311 00g0'], 'is not hex'],
    [[], 'nothing to decode'],
    [['-c', 'bad.json', PING], 'bad.json: The catalog is wrong'],
  ])('refuses %j', async (args, message) => {
    const result = await packets(project({ 'bad.json': '{}' }), [...DECODE, ...args]);
    expect(result).toMatchObject({ code: 1, out: '', err: expect.stringContaining(message) });
  });
});

test('packets site writes over its own files, and over no others', async () => {
  const folder = project({ 'docs/icon.svg': 'mine' });
  expect(await packets(folder, ['site', SAMPLE, '--out', 'docs'])).toMatchObject({ code: 1 });
  expect(read(folder, 'docs/icon.svg')).toBe('mine');
  for (let run = 0; run < 2; run++) {
    expect(await packets(folder, ['site', SAMPLE, '--out', 'docs/packets'])).toMatchObject({ code: 0 });
  }
});

test('the examples in docs/guides/inspector.md print what it shows', async () => {
  const page = readFileSync(new URL('../../docs/guides/inspector.md', import.meta.url), 'utf8');
  const files = [...page.matchAll(/`([\w/.]+)`:\n\n```\w+\n(.*?)```/gs)].map(([, name, text]) => [name, text]);
  const folder = project(Object.fromEntries(files));
  const runs = [...page.matchAll(/^\$ realmgate packets (.*)\n((?:(?!\$ |```).*\n)*)/gm)];
  cpSync(new URL('../inspection/fixtures', import.meta.url), folder, { recursive: true });
  expect(runs).toHaveLength(8);
  for (const [, command, out] of runs) {
    const words = command.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ''));
    const ending = out.includes('Not a frame') ? { code: 1, err: expect.any(String) } : { code: 0, err: '' };
    expect(await packets(folder, words)).toEqual({ out, ...ending });
  }
});
