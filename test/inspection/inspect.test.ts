import { expect, test } from 'vitest';
import { catalogOf, darkriftFrame, definePacket, format, gbk, inspectFrame, parseCatalog, t } from 'realmgate/packets';
import { bytes, packetError } from '../packets/bytes.js';

const buff = { id: t.u16.note({ lookup: { table: 'SKILL' } }), seconds: t.u8 };
const catalog = catalogOf([
  definePacket({ name: 'Buffs', header: '20', fields: { entity: t.u32, buffs: t.repeat(buff) } }),
  definePacket({ name: 'Pet', header: '2001', fields: { slot: t.u8, kind: t.u32, name: gbk() } }),
  definePacket({
    name: 'Banner',
    header: '3002',
    variants: { rank: { text: format({ rank: 'number' }) }, any: { text: format() } },
  }),
  definePacket({ name: 'Path', tag: 1, subject: 2, fields: { names: t.array(t.string) } }),
]);
const inspect = (frame) => inspectFrame(catalog, bytes(frame));

test('a catalog lists the longest header first', () => {
  expect(catalog.packets.map(({ name }) => name)).toEqual(['Pet', 'Banner', 'Buffs', 'Path']);
});

test('a frame is shown as a tree of names, values, notes and byte ranges', () => {
  const id = { name: 'id', start: 6, end: 8, value: 5, field: { lookup: { table: 'SKILL' } } };
  expect(inspect('09 20 09000000 0500 1e 00')).toMatchObject({
    status: 'matched',
    packet: { name: 'Buffs' },
    body: { start: 2, end: 9 },
    fields: [
      { name: 'entity', start: 2, end: 6, value: 9 },
      { name: 'buffs', start: 6, end: 9, children: [{ name: '0', children: [id, { name: 'seconds', value: 30 }] }] },
    ],
  });
});

test('a one-byte header is used when no signature of the two-byte one fits', () => {
  expect(inspect('06 20 01000000 00').packet.name).toBe('Buffs');
  expect(inspect('09 2001 02 01000000 61 00').packet.name).toBe('Pet');
});

test('a template id carries its parameters', () => {
  const { signature, fields } = inspect('13 3002 08000000 7302000000c7e0 6402000000 00');
  expect(signature.name).toBe('any');
  expect(fields[0].children[0]).toMatchObject({ value: 8, params: ['青', 2] });
});

test('a partly matching frame shows how far it got, and why', () => {
  expect(inspectFrame(catalog, darkriftFrame({ tag: 1, subject: 2 }, bytes('02000000 0161 0562')))).toMatchObject({
    status: 'partial',
    framing: 'darkrift',
    fields: [{ name: 'names', end: 19, children: [{ value: 'a' }] }],
    problem: { at: 19, message: 'Path.names[1] claims a length of 5, with 1 byte left.' },
  });
  expect(inspect('07 20 09000000 05 00').problem).toEqual({
    at: 6,
    message: 'Buffs has 1 byte left over after its last field.',
  });
});

test('an unknown or broken frame says so', () => {
  expect(inspect('03770100')).toMatchObject({
    status: 'unknown',
    problem: { message: 'No packet has the header 7701 or 77.' },
  });
  expect(inspectFrame(catalog, darkriftFrame({ tag: 9, subject: 8 })).problem.message).toContain('tag 9 and subject 8');
  expect(inspect('0920').problem.message).toContain('not one whole');
  expect(inspect('').status).toBe('unknown');
});

const withType = (type) => ({
  version: 1,
  packets: [
    {
      name: 'P',
      framing: 'feather',
      header: '4A',
      signatures: [
        {
          fields: [
            { name: 'v', type },
            { name: 'v', type },
          ],
        },
      ],
    },
  ],
});

test('a saved catalog may have a byte order mark, CRLF, upper-case hex and repeated names', () => {
  const text = `\ufeff${JSON.stringify(withType({ kind: 'bool' }), null, 2).replaceAll('\n', '\r\n')}`;
  expect(inspectFrame(parseCatalog(text), bytes('044a010000')).fields.map(({ value }) => value)).toEqual([true, false]);
});

test.each([
  ['{', 'not JSON'],
  [null, 'its top'],
  [{ version: 2, packets: [] }, 'version'],
  [withType({ kind: 'constructor' }), 'packets[0].signatures[0].fields[0].type.kind'],
  [withType({ kind: 'int', bytes: 1e9, signed: false }), 'bytes'],
  [withType({ kind: 'padding', bytes: -1 }), 'bytes'],
  [withType({ kind: 'fixed', hex: 'zz' }), 'in P: "zz" is not hex'],
  [withType({ kind: 'array', of: { kind: 'padding', bytes: 0 }, length: 'rest' }), 'at least one byte'],
  [`${'['.repeat(5000)}${']'.repeat(5000)}`, 'nests'],
])('a wrong catalog is refused with the place and the cause (%#)', (source, message) => {
  expect(() => parseCatalog(source)).toThrow(packetError(message));
});
