import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { catalogOf, defineEntity, defineInput, definePacket, gbk, generateCsharp, t } from 'realmgate/packets';
import { compile, hasMono, run } from '../support/mono.js';
import { packets, project } from '../support/packets-command.js';

const EMPTY_MAIN = 'class Program { static void Main() {} }';
const trap =
  '*/ "\\ </summary> & \n#error n\r#error r\u2028#error ls\u2029#error ps\u0085#error nel\0\u001a\u202e\ud800';
// prettier-ignore
const names = [
  'class', 'int', 'value', 'reader', 'this', 'global', 'System', 'Realmgate', 'Packets', 'Packet', 'packet', 'Encode', 'Write',
  'ReadFrom', 'Declaration', 'toString', 'Finalize', 'Gbk_Table', 'max_hp', 'maxHp', 'MaxHp_', '2d', '__proto__', '__arglist',
  'pos', 'posData', 'posItem', 'get_Declaration', '名字', 'имя', 'სახელი', 'اسم', 'नाम', '𠮷', '🐉', 'e\u0301', 'é', 'a\u200db', ' ',
  "$&$'", 'x'.repeat(2000), 'x'.repeat(2001), trap,
];

describe.skipIf(!hasMono)('generated C#', () => {
  test("keeps users' names and docs as text", async () => {
    const each = (type) => Object.fromEntries(names.map((name) => [name, type.note({ doc: trap })]));
    const layouts = [
      { fields: each(t.u8) },
      { fields: each(t.array(t.struct({ pos: t.u8, posItem: t.struct({}) }))) },
      { fields: { pos: t.struct(each(gbk(4, { replacement: '"\\\n' }))) } },
      { fields: { id: t.u8 }, variants: Object.fromEntries(names.map((name) => [name, { [name]: t.u8 }])) },
    ];
    const all = [
      ...layouts.map((layout) => definePacket({ name: 'Class', tag: 1, subject: 1, ...layout })),
      definePacket({
        name: 'Enums',
        header: '02',
        fields: { all: t.enum([...names, '', 'value__', 'allEnum']), allEnum: t.map(t.enum(names), t.enum(['a'])) },
      }),
      ...names.map((name) =>
        definePacket({ name, doc: trap, header: '01', fields: { [name]: t.u8 }, variants: { [name]: {} } }),
      ),
    ];
    const main = `class Program { static void Main() {
      var packet = new game.@event.Class { Class_ = 1, MaxHp = 2, MaxHp_ = 3, MaxHp_2 = 4, Field2d = 5, 名字 = 6, Имя = 7 };
      System.Console.WriteLine(System.Convert.ToBase64String(packet.Encode()));
    } }`;
    const source = generateCsharp(catalogOf(all.slice(0, 4)), { namespace: 'game.event' });
    const [frame] = await run(await compile(main, source, generateCsharp(catalogOf(all.slice(4))))).exited;
    const value = all[0].decode(Buffer.from(frame, 'base64'));
    expect(value).toMatchObject({ class: 1, max_hp: 2, maxHp: 3, MaxHp_: 4, '2d': 5, 名字: 6, имя: 7 });
  });

  test('an input of any names and types compiles, and says so if the game has not written its step', async () => {
    const more = ['Step', 'Read', 'Declared', 'Hero', 'Clone', 'ours', 'seenAs', 'Field_Access'];
    const fields = Object.fromEntries(
      [...names.filter((name) => name !== '__proto__'), ...more].map((name) => [name, t.f32]),
    );
    const entities = ['Hero', 'Read', 'Clone'].map((name, type) => defineEntity({ name, type, global: true, fields }));
    const inputs = ['Step', 'Walk', 'Hero'].map((name, tag) =>
      defineInput({ name, tag, subject: 0, entity: entities[tag], fields, step() {} }),
    );
    const main = `namespace Packets { partial class Walk { static void Main() {
      try { new Walk().Step(new Read(), 1); } catch (Realmgate.RealmgateException error) { global::System.Console.Write(error.Message); }
    } } }`;
    expect(await run(await compile(main, generateCsharp(catalogOf([...entities, ...inputs])))).exited).toEqual([
      'Walk has no step. In a partial class of it, write: protected override void Step(Read entity, double seconds)',
    ]);
    expect(() => generateCsharp(catalogOf(inputs))).toThrow('Step steers Hero, which is not among the declarations');
  });

  test('compiles from annotated sources, whose names repeat', async () => {
    const { out, code } = await packets(import.meta.dirname, ['csharp', '../annotations/fixtures']);
    expect(code).toBe(0);
    expect(out).toContain('abstract partial class');
    await compile(out, EMPTY_MAIN);
  });
});

test('only packets with GBK text get its table', () => {
  const sourceOf = (text) => generateCsharp(catalogOf([definePacket({ name: 'P', header: '01', fields: { text } })]));
  expect(sourceOf(t.string).length).toBeLessThan(2000);
  expect(sourceOf(t.array(gbk(4))).length).toBeGreaterThan(60_000);
});

test('a browser bundle leaves the generator out', async () => {
  const contents = `import { definePacket, gbk } from './packets-entry.ts'; console.log(definePacket, gbk);`;
  const stdin = { contents, resolveDir: resolve(import.meta.dirname, '../../src') };
  const { outputFiles } = await build({ stdin, bundle: true, write: false });
  expect(outputFiles[0].text).not.toContain('csharp');
});

describe('realmgate packets csharp', () => {
  const declaring = (field) => `import { definePacket, t } from 'realmgate/packets';
    export const Say = definePacket({ name: 'Say', tag: 1, subject: 1, fields: { ${field}: t.string } });`;

  test('writes beside its sources, and finds the file stale only when a packet has changed', async () => {
    const folder = project({ 'say.ts': declaring('text') });
    const [file, words] = [
      join(folder, 'Packets.cs'),
      ['csharp', '.', '--out', 'Packets.cs', '--namespace', 'My.Game'],
    ];
    expect((await packets(folder, words)).out).toBe('Wrote 1 packet to Packets.cs.\n');
    expect(readFileSync(file, 'utf8')).toContain('namespace My.Game\n');
    writeFileSync(file, `\ufeff${readFileSync(file, 'utf8').replaceAll('\n', '\r\n')}`);
    expect((await packets(folder, [...words, '--check'])).code).toBe(0);
    writeFileSync(join(folder, 'say.ts'), declaring('words'));
    expect(await packets(folder, [...words, '--check'])).toMatchObject({
      code: 1,
      err: expect.stringContaining('stale'),
    });
  });

  test("overwrites nobody's own file, and takes only a namespace for one", async () => {
    const folder = project({ 'say.ts': declaring('text'), 'Mine.cs': 'class Mine {}' });
    expect((await packets(folder, ['csharp', 'say.ts', '-o', 'Mine.cs'])).err).toContain(
      'was not made by this command',
    );
    expect(readFileSync(join(folder, 'Mine.cs'), 'utf8')).toBe('class Mine {}');
    expect((await packets(folder, ['csharp', 'say.ts', '-n', 'A {} class B'])).err).toContain('is not a C# namespace');
  });
});
