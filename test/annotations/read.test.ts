import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { declaresPackets, readAnnotations } from '../../src/annotations/index.js';
import { catalogOf, parseCatalog } from '../../src/packets/index.js';
import { SAMPLE } from './sample.js';

const sourcesOf = (files) => Object.entries(files).map(([name, text]) => ({ name, path: `game/${name}`, text }));
const read = (files) => readAnnotations(sourcesOf(files));
const sample = Object.fromEntries(
  readdirSync(SAMPLE, { recursive: true })
    .filter((name) => name.endsWith('.cs'))
    .map((name) => [name, readFileSync(join(SAMPLE, name), 'utf8')]),
);
const edited = (edit) => Object.fromEntries(Object.entries(sample).map(([name, text]) => [name, edit(text)]));

const START = '/* JS_D: Desc[P] */ s.setDelimeter(new byte[] { 1 });';
/** A packet whose body starts on line 2. */
const packet = (body, more = {}) => ({ 'A.cs': `class A { void M() { ${START}\n${body}\n} }`, ...more });
const field = (name) => `/* JS: Desc[${name}] */ s.writeByte(0);`;
const fragment = (name, body) => `void ${name}(ref PacketStream s) { /* JS_F: Here[${name}] */ ${body} }`;
/** Each signature as `variant: fields`. */
const outline = (files) =>
  read(files).flatMap(({ signatures }) =>
    signatures.map(({ name, fields }) => (name ? `${name}: ` : '') + fields.map((f) => f.type.hex ?? f.name).join(' ')),
  );

describe('the sample', () => {
  test('makes 6 packets and 9 signatures that survive JSON', () => {
    const catalog = catalogOf(read(sample));
    expect(catalog.packets.map(({ signatures }) => signatures.length)).toEqual([1, 1, 1, 2, 3, 1]);
    expect(catalog.packets[0].source).toEqual({ file: 'Packets/GamePackets.cs', line: 6 });
    expect(parseCatalog(JSON.stringify(catalog))).toEqual(catalog);
  });

  test.each([
    ['a BOM and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
    ['CR alone', (text) => text.replaceAll('\n', '\r')],
    ['no space in comments', (text) => text.replaceAll('/* ', '/*').replaceAll(' */', '*/').replaceAll(': D', ':D')],
    ['doc comments and tabs', (text) => text.replaceAll('/* ', '/**\t').replaceAll('] ', ']\t')],
    ['other letter case', (text) => text.replace(/JS\w*:|Desc\[|R\[\w+|Mark\[\w+|\.write\w+/g, (s) => s.toLowerCase())],
  ])('reads the same with %s', (_, edit) => expect(read(edited(edit))).toEqual(read(sample)));

  test('gives a sound catalog or an annotation error, however it is damaged', () => {
    const text = sample['Packets/GamePackets.cs'];
    const at = fc.nat(text.length);
    const damage = fc.array(fc.tuple(at, fc.nat(40), at, fc.nat(80)), { minLength: 1, maxLength: 3 });
    const splice = (to, [at, cut, from, copied]) =>
      to.slice(0, at) + text.slice(from, from + copied) + to.slice(at + cut);
    fc.assert(
      fc.property(damage, (edits) => {
        try {
          parseCatalog(catalogOf(read({ ...sample, 'Packets/GamePackets.cs': edits.reduce(splice, text) })));
        } catch (error) {
          expect(error).toMatchObject({ code: 'annotation', message: expect.stringMatching(/^game\/\S+\.cs:\d+: /) });
        }
      }),
      { seed: 4, numRuns: 500 },
    );
  });
});

describe('fields', () => {
  const int = (bytes, signed = false) => ({ kind: 'int', bytes, signed });
  test.each([
    ['T[Num]', 'writeDWord(f(1, ")"))', [int(4, true)]],
    ['T[UNum] L[2]', 'writeWord(x)', [int(2)]],
    ['T[GBK]', 'writeDWord(x)', [{ kind: 'gbk', length: 4 }]],
    ['L[16]', 'writeString(x)', [{ kind: 'gbk', length: 16 }]],
    ['L[any] T[GBK]', 'writeString(x)', [{ kind: 'gbk', length: 'rest' }]],
    ['', 'writePadding(0x10)', [{ kind: 'padding', bytes: 16 }]],
    ['L[3]', 'writePadding(n)', [{ kind: 'padding', bytes: 3 }]],
    ['L[32]', 'writeKey(key)', [{ kind: 'bytes', length: 32 }]],
    ['Fn[ParseFS]', 'writeDWord(x)', [{ kind: 'template' }]],
    ['Fn[.writeFormat] NoCodeSign[$4]', 'other()', [{ kind: 'template' }]],
    ['NoCodeSign[64$4]', 'other()', [{ kind: 'param', holds: 'number' }]],
    ['NoCodeSign[73$4$gbk]', 'other()', [{ kind: 'param', holds: 'text' }]],
    ['NoCodeSign[$gbk]', 'writeString(x)', [{ kind: 'gbk', length: 'rest' }]],
    ['NoCodeSign[0A0b$2]', 'other()', [{ kind: 'fixed', hex: '0a0b' }, int(2)]],
  ])('%s on %s', (tags, call, types) => {
    const [{ signatures }] = read(packet(`s /* JS: ${tags} Desc[x] */ .${call};`));
    expect(signatures[0].fields.map(({ type }) => type)).toEqual(types);
  });

  test('keep their names and notes, with tags in any order', () => {
    const [{ signatures }] = read(
      packet(`/* JS: Fn[show, @A] Desc[slots[0], (a)] */ s.writeByte(0)
        /* JS: Mark[Param,@A]
         * R[ITEM,name,dec] Desc[__proto__] */ .writeByte(0);`),
    );
    expect(signatures[0].fields).toMatchObject([
      { name: 'slots[0], (a)', display: { name: 'show', args: ['@A'] } },
      { name: '__proto__', mark: '@A', lookup: { table: 'ITEM', columns: ['name', 'dec'] } },
    ]);
  });

  test.each(['Attribute=Disable', '[Attribute=Disable]', 'Attribute=[Disable]', 'Attribute[Disable]'])(
    'and packets are left out by %s',
    (tag) => {
      const disabled = `/* JS_D: ${tag} Desc[Old] */ s.setDelimeter(GONE); ${field('c')}`;
      expect(outline(packet(`/* JS: Desc[a] ${tag} */ s.writeByte(0); ${field('b')} ${disabled}`))).toEqual(['b']);
    },
  );

  test('include a bare call in an annotated chain, as it writes bytes too', () => {
    expect(outline(packet('s.writeByte(first) /* JS: Desc[a] */ .writeByte(0).writeWord(hero.level);'))).toEqual([
      'first a hero.level',
    ]);
  });

  test('include a bare call that follows a fragment written by hand', () => {
    const body = '/* JS_F: To[F@F.cs] */ pet.F(ref s); s.writeByte(bare) /* JS: Desc[z] */ .writeByte(0);';
    expect(outline(packet(body, { 'F.cs': fragment('F', field('a')) }))).toEqual(['a bare z']);
  });

  test('go on past an early return and past another stream', () => {
    const body = `if (x) return s.pack(); ${field('a')} if (y) { return s.pack(); }
      var other = new PacketStream().setDelimeter(B).writeByte(1).pack(); Console.WriteLine(1); ${field('b')}`;
    expect(outline(packet(body))).toEqual(['a b']);
  });

  test('are not read from strings or commented-out code', () => {
    const body = `var t = "/* JS: Desc[no] */ }"; var u = @"\\"; var c = '"'; // ${field('no')}\n /* s.pack() */ ${field('a')}`;
    expect(outline(packet(body))).toEqual(['a']);
  });
});

describe('variants', () => {
  const block = (name, body, jump = '') => `/* ${name} ${jump} */ ${body} /* ${name}_END */`;

  test('follow a Jump on a block’s start mark', () => {
    const body = `/* JS_SC: 01 Jump[ONE,REST] Desc[One] */ /* JS_SC: 02 Jump[TWO,REST] Desc[Two] */ s.writeSubCate(k);
      ${block('ONE', field('a'), 'Jump[TWO,REST]')} ${block('TWO', field('b'))} /* REST */ ${field('c')}`;
    expect(outline(packet(body))).toEqual(['One: 01 a b c', 'Two: 02 b c']);
  });

  test('with no Jump take the fields of their own branch, and those after the branches', () => {
    const variant = (n, name) => `/* JS_SC: 0${n} Desc[V${n}] */ s.writeSubCate(${n}); ${field(name)}`;
    const expected = ['V1: 01 a z', 'V2: 02 b z'];
    expect(outline(packet(`if (x) { ${variant(1, 'a')} } else { ${variant(2, 'b')} } ${field('z')}`))).toEqual(
      expected,
    );
    const cases = `switch (k) { case 1: ${variant(1, 'a')} break; case 2: ${variant(2, 'b')} break; }`;
    expect(outline(packet(`${cases} ${field('z')}`))).toEqual(expected);
  });

  test('end at a pack() after their own continuation mark', () => {
    const body = `/* JS_SC: PT Jump[A,STOP] Desc[A] */ /* JS_SC: PT Jump[B,GO] Desc[B] */ switch (k) {
      case 1: ${block('A', field('a'))} /* STOP */ return s.pack();
      case 2: ${block('B', field('b'))} break; } /* GO */ ${field('z')}`;
    expect(outline(packet(body))).toEqual(['A: a', 'B: b z']);
  });

  test('nest, in blocks and in fragments', () => {
    const inner = '/* JS_SC: 0a Desc[X] */ /* JS_SC: 0b Desc[Y] */ s.writeSubCate(k);';
    const body = `/* JS_SC: 01 Jump[A,C] Desc[A] */ /* JS_SC: 02 Jump[C] Desc[B] */
      ${block('A', '/* JS_F: To[F@F.cs] */')} /* C */ ${field('z')}`;
    expect(outline(packet(body, { 'F.cs': fragment('F', inner + field('f')) }))).toEqual([
      'A, X: 01 0a f z',
      'A, Y: 01 0b f z',
      'B: 02 z',
    ]);
  });

  test('that end early leave the plain packet as a signature', () => {
    const body = `if (x) { /* JS_SC: 00 Desc[None] Mark[EOP] */ return s.writeSubCate(0).pack(); } ${field('a')}`;
    expect(outline(packet(body))).toEqual(['None: 00', 'a']);
  });

  test('can be disabled one by one', () => {
    expect(outline(packet('/* JS_SC: 01 Desc[A] Attribute=Disable */ /* JS_SC: 02 Desc[B] */'))).toEqual(['B: 02']);
  });
});

describe('fragments', () => {
  test.each(['F@b/F.cs', 'b/F.cs,F', 'F@B\\f.cs', 'F@./b/F.cs', 'F@game/b/F.cs', 'F@Server/b/F.cs'])(
    'are told apart by path: To[%s]',
    (target) => {
      const files = { 'a/F.cs': fragment('F', field('wrong')), 'b/F.cs': fragment('F', field('right')) };
      expect(outline(packet(`/* JS_F: To[${target}] */ s.writeFragment(f);`, files))).toEqual(['right']);
    },
  );

  test.each([
    ['a branch', `void F() { if (x) { /* JS_F: Here[F.cs,F] */ ${field('a')} } ${field('b')} }`],
    ['a lambda', `void F() { /* JS_F: Here[F] */ all.ForEach(e => { ${field('a')} }); ${field('b')} }`],
    ['a mark above the method', `/* JS_F: Here[F] */ void F() { ${field('a')} ${field('b')} }`],
    ['an expression body', 'void F() => /* JS_F: Here[F] */ s /* JS: Desc[a] */ .writeByte(0).writeByte(b);'],
  ])('run to the end of their method and no further, with %s', (_, method) => {
    const files = { 'F.cs': `class C { ${method} ${fragment('G', field('no'))} }` };
    expect(outline(packet(`/* JS_F: To[F@F.cs] */ ${field('z')}`, files))).toEqual(['a b z']);
  });
});

describe('headers', () => {
  const using = (name, file, text) =>
    read({ 'A.ts': `/* JS_D: Desc[P] */ s.setDelimeter(${name}).pack()`, [file]: text })[0].header;
  test.each([
    ['H.cs', 'static byte[] X = new byte[] { 0x49, /* low */ 14, };'],
    ['H.cs', 'class Old { byte[] X = { 1 }; } class H { byte[] X = [(byte)0x49, 0x0E]; }'],
    ['h.ts', 'export const X: Uint8Array = Uint8Array.of(0x49, 0x0e);'],
    ['all.ts', 'const Old = { X: [1] }; export const H = { W: [2], X: new Uint8Array([0x49, 0x0e]) };'],
    ['h.js', "export const X = '490E'"],
  ])('are found in %s: %s', (file, text) => expect(using('H.X', file, text)).toBe('490e'));

  test('of one name are told apart by class, by file name and by their own file, or else refused', () => {
    const uses = (name) => `/* JS_D: Desc[P] */ s.setDelimeter(${name}).pack();`;
    const files = {
      'All.cs': 'class A { byte[] X = { 1 }; }',
      'b.ts': 'export const X = [2];',
      'C.cs': `class C { byte[] X = { 3 }; void M() { ${['A.X', 'B.X', 'X'].map(uses).join('')} } }`,
    };
    expect(read(files).map(({ header }) => header)).toEqual(['01', '02', '03']);
    expect(() => read({ ...files, 'D.cs': uses('X') })).toThrow('The header X has two values');
  });
});

test('TypeScript is read with no semicolons, and with regular expressions and templates in it', () => {
  const text = `const quote = /["{]/, hint = \`/* JS: Desc[no] */ }\`
    export const pet = (s: PacketStream): PacketStream => s /* JS_F: Here[Pet] */ /* JS: Desc[a] */ .writeByte(1)
    export const unused = (s: PacketStream) => s /* JS_F: Here[Unused] */ /* JS: Desc[no] */ .writeByte(1)
    export function view({ id }: { id: number }): Uint8Array {
      return new PacketStream()
        /* JS_D: Desc[View] */ .setDelimeter('2001')
        /* JS_F: To[Pet@view.ts] */ .writeFragment(pet)
        /* JS: Desc[b] */ .writeWord(id)
        .pack()
    }`;
  expect(outline({ 'view.ts': text })).toEqual(['a b']);
});

describe('a bad annotation is reported with its file and line', () => {
  const on = (tags, call = 'writeByte(0)') => `/* JS: Desc[a] ${tags} */ s.${call};`;
  test.each([
    ['/* JS: Dsec[a] */ s.writeByte(0);', 'Did you mean "Desc"'],
    ['/* JS: Desc[a */ s.writeByte(0);', 'Cannot read "Desc[a"'],
    ['/* JS: T[Num] */ s.writeByte(0);', 'needs a name'],
    ['/* JS_X: Desc[a] */', 'not a kind of annotation'],
    ['/* JS: Desc[a] */ return s.pack();', 'followed by no write call'],
    ['/* JS_D: Desc[Q] */ s.writeByte(0);', 'followed by no setDelimeter'],
    ['/* JS_D: Desc[Q] */ s.setDelimeter(H.GONE);', 'declares the header H.GONE'],
    ['/* JS_D: Desc[Q] */ s.setDelimeter(new byte[] { 1, 2, 3 });', 'one or two bytes'],
    [`s.pack(); ${field('a')}`, 'No packet reaches'],
    [on('R[ITEM] Fn[f]'), 'R or Fn, not both'],
    [on('R[ITME]'), 'Did you mean "ITEM"'],
    [on('T[Float]'), 'not a value of T'],
    [on('T[Num]', 'writeString(x)'), 'is for numbers'],
    [on('L[2]'), 'contradicts writeByte'],
    [on('', 'writePadding(n)'), 'Add L[n]'],
    [on('', 'writeFragment(x)'), 'JS_F: To'],
    [on('NoCodeSign[$x]'), 'Cannot read "$x"'],
    [on('Fn[f,@A]'), 'no field of the packet has Mark[Param,@A]'],
    [on('Mark[REPEAT_START]'), 'no Mark[REPEAT_END]'],
    [on('Mark[REPEAT_END]'), 'no Mark[REPEAT_START]'],
    [on('Mark[REPEAT_START] Mark[REPEAT_END]', 'writePadding(0)'), 'repeat'],
    ['/* JS: Desc[\uFFFD] */ s.writeByte(0);', '--encoding gbk'],
    ['/* JS_SC: 1 Desc[V] */', 'two hex digits'],
    ['/* JS_SC: 01 Jump[A,B] Desc[V] */', 'names the mark /* A */'],
    ['/* JS_SC: 01 Jump[A,B] Desc[V] */ /* A */ /* B */', 'never closed by /* A_END */'],
    ['/* JS_F: To[F@Gone.cs] */', 'Found no Here[F] in Gone.cs'],
    ['/* JS_F: Here[F] */ /* JS_F: Here[F] */', 'already on line 2'],
    ['/* JS_F: Here[F] */ /* JS_F: To[F@A.cs] */', 'includes itself'],
  ])('%s', (body, message) => {
    expect(() => read(packet(body))).toThrow(/^game\/A\.cs:2: /);
    expect(() => read(packet(body))).toThrow(message);
  });

  test('along with the others', () => {
    expect(() => read(packet(`${on('T[x]')}\n${on('L[x]')}`))).toThrow(/A\.cs:2: .*\n.*A\.cs:3: /);
  });

  test.each([
    ['Jumps that circle', '/* JS_SC: 01 Jump[A] Desc[V] */ /* A Jump[A] */ /* A_END */', 'circle'],
    ['a Jump back', '/* A */ /* JS_SC: 01 Jump[A] Desc[V] */', 'lead back'],
    [
      'variants that multiply',
      Array.from({ length: 20 }, (_, n) => `/* JS_SC: 01 Jump[C${n}] Desc[V] */`.repeat(2) + `/* C${n} */`).join(''),
      'over 4,096 signatures',
    ],
  ])('for %s', (_, body, message) => expect(() => read(packet(body))).toThrow(message));
});

test.each([
  ['export const A = definePacket({})', true],
  ["import { definePacket as define } from 'realmgate/packets'", true],
  ['// definePacket({})\nconst hint = "definePacket("', false],
])('whether %j declares packets', (text, expected) => {
  expect(declaresPackets({ name: 'a.ts', path: 'a.ts', text })).toBe(expected);
});
