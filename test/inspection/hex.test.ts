import { describe, expect, test } from 'vitest';
import { captureOfFile, captureOfText } from '../../src/inspection/index.js';
import { fromHex, toHex } from '../../src/packets/index.js';

const piecesOf = (text) => captureOfText(text).conversations.flatMap((conversation) => [...conversation.pieces()]);
const hexOf = (text) => toHex(Buffer.concat(piecesOf(text).map(({ bytes }) => bytes)));

test.each([
  '07490e0a',
  '\uFEFF 07 49\r\n0E\t0A\n',
  '0x07490E0A',
  '\x1b[1;31m07\x1b[0m490e0a',
  '{ 0x7, 0X49, 0x0e, 0xA };',
  '"\\x07\\x49\\x0e\\x0a"',
  '07-49-0E-0A',
  '07:49:0e:0a',
  '<Buffer 07 49 0e 0a>',
  '# login\n07 490e // header\n0a',
  '0749 0e\u00a00a',
  '```\n07 49 0e 0a\n```',
  'char peer0_0[] = { /* Packet 4 */\n0x07, 0x49 };\nchar peer1_0[] = { /* Packet 5 */\n0x0e, 0x0a };',
  '/* Frame (4 bytes) */\nstatic const unsigned char pkt1[4] = {\n0x07, 0x49, /* .I"\\x{ */\n0x0e, 0x0a /* .. */\n};',
  'unsigned char a_bin[] = {\n  0x07, 0x49, 0x0e, 0x0a\n};\nunsigned int a_bin_len = 4;',
  'new byte[] { 0x07, 0x49, 0x0E, 0x0A }',
  'var frame = new byte[4] { 7, 73, 14, 10, }; // login',
  'byte[] frame = [7, 0x49, 14, 10];',
  'byte rawData[] = { (byte)0x07, (byte) 0x49, 14, 10 };',
  '{ 0x07, 0x49, 14, 10 }',
  'Uint8Array(4) [ 7, 73, 14, 10 ]',
  'let frame: [u8; 4] = [7u8, 73, 14, 10];',
  'Uint8Array.of(7, 73, 14, 10)',
  '[]byte{0x7, 0x49, 0xe, 0xa}',
  "b'\\x07I\\x0e\\n'",
  'data = bytearray(b\'\\aI\'  # header\n  b"\\016\\n")',
  '"\\x07\\x49" \\\n"\\x0e\\x0a"',
  "b'07490e0a'",
  "bytes.fromhex('07490e0a')",
  "Buffer.from('07490e0a', 'hex')",
])('reads %j', (text) => expect(hexOf(text)).toBe('07490e0a'));

const RULER = '00 01 02 03 04 05 06 07 08 09 0A 0B 0C 0D 0E 0F';

test.each([
  [RULER, RULER.replaceAll(' ', '').toLowerCase()],
  ["b'\\x0751#//\\'\\\\'", '073531232f2f275c'],
  ['new byte[] { -1, -128 }', 'ff80'],
  ['[17, 51]', '1751'],
  ['  // __ 51 0100 00 // a note\n// another\n__ 5200 __5300', '0451010000025200025300'],
  [`__ ${'01'.repeat(254)}00`, `ffff0001${'01'.repeat(254)}00`],
])('reads %j exactly', (text, hex) => expect(hexOf(text)).toBe(hex));

test("takes the data out of tcpdump's packets, once each", () => {
  const packet = (sequence, data) => {
    const hex = `450000${(40 + data.length / 2).toString(16)}0000400040060000${'7f000001'.repeat(2)}d4311b58`;
    const rows = `${hex}0000000${sequence}000000015018020000000000${data}`.match(/.{1,32}/g);
    const dump = rows.map((row, at) => `\t0x00${at}0:  ${row.match(/.{1,4}/g).join(' ')}\n`).join('');
    return `12:00:01.000001 IP 127.0.0.1.54321 > 127.0.0.1.7000: Flags [P.], length ${data.length / 2}\n${dump}`;
  };
  const packets = [packet(1, ''), packet(1, '0311'), packet(1, '0311'), packet(3, '0000')];
  expect(hexOf(`listening on lo\n${packets.join('')}4 packets captured`)).toBe('03110000');
  expect(piecesOf(packet(1, '0311') + packet(5, '0000'))[1]).toMatchObject({ from: 'client', missing: 2 });
});

test.each([
  ['an indented dump', '00000000  01 02   ..\n    00000000  03 04   ..\n00000002  05   .\n    00000002  06   .'],
  ['a part of one', '00000020  01 02   ..\n\t00000100  03 04   ..\n00000022  05   .\n\t00000102  06   .'],
  [
    'C arrays',
    ['0x01, 0x02', '0x03, 0x04', '0x05', '0x06']
      .map((list, n) => `char peer${n % 2}_${n >> 1}[] = { /* Packet ${n} */\n${list} };`)
      .join('\n'),
  ],
  ['raw lines', `${'='.repeat(67)}\nFollow: tcp,raw\nNode 0: 127.0.0.1:1\n0102\n\t0304\n05\n\t06\n${'='.repeat(67)}`],
])("keeps Wireshark's two sides apart in %s", (_, text) => {
  const pieces = piecesOf(text).map(({ from, bytes }) => `${from} ${toHex(bytes)}`);
  expect(pieces).toEqual(['client 0102', 'server 0304', 'client 05', 'server 06']);
});

test('tells sides by their offsets where the indents are lost, and by no indent alone', () => {
  const sidesOf = (text) => piecesOf(text).map(({ from }) => from);
  expect(sidesOf('00000000  01 02   ..\n00000000  03   .\n00000002  05   .')).toEqual(['client', 'server', 'client']);
  expect(sidesOf('00000000  01 02   ..\n00000000  03   .')).toEqual([undefined]);
  expect(sidesOf('00000000  01 02   ..\n    00000002  03   .')).toEqual([undefined]);
});

describe('dumps, whose last column here looks like hex,', () => {
  const row = '07 49 0e 00 00 00 00 00  00 01 02 03 04 05 06 07';
  const single = row.replace('  ', ' ');
  const pairs = '0749 0e00 0000 0000 0001 0203 0405 0607';
  test.each([
    ['xxd', `00000000: ${pairs}  .I..............\n00000010: 6162 6364                                abcd\n`],
    ['hexdump -C', `00000000  ${row}  |.I..............|\n00000010  61 62 63 64       |abcd|\n00000014\n`],
    ['Wireshark', `0000   ${single}   .I..............\r\n0010   61 62 63 64          abcd\r\n`],
    ['a followed stream', `00000000  ${row}   .I...... ........\n    00000000  61 62 63 64     abcd`],
    ['tcpdump', `\t0x0030:  ${pairs}  .I..............\n\t0x0040:  6162 6364    abcd`],
    ['od', `0000000 ${single}  >.I..............<\n0000020 61 62 63 64  >abcd<\n0000024`],
    ['the middle of a file', `01A0 ${single}\n01B0 61 62 63 64`],
    ['HxD', `Offset(h) ${RULER}  Decoded text\n\n00000000  ${single}  .I..............\n00000010  61 62 63 64  abcd`],
    ['HxD in decimal', `Offset(d) 00 01 02 03 04 05 06 07 08 09 10 11\n00000000  ${single}\n00000016  61 62 63 64`],
    [
      'Format-Hex',
      `\n   路径: C:\\a.bin\n\n     ${RULER}\n\n00000000   ${single}  .I..............\n00000010   61 62 63 64    abcd  `,
    ],
    [
      'Format-Hex of PowerShell 7',
      `  Label: a.bin\n\n  Offset Bytes    Ascii\n   ${RULER}\n  ------ ----- -----\n${'0'.repeat(16)} ${single} �I�      �������\n${'0'.repeat(14)}10 61 62 63 64     abcd`,
    ],
    [
      'Netty',
      `  +----+\n  |  0  1  2  3  4  5  6  7  8 |\n+--+--+\n|00000000| ${single} |.I..............|\n|00000010| 61 62 63 64   |abcd   |\n+--+--+`,
    ],
    ['a hex editor', `00000000  ${row}  .I¤.............\n00000010  61 62 63 64  abcd`],
  ])('are read from %s', (_, text) => expect(hexOf(text)).toBe(`${row.replaceAll(' ', '')}61626364`));

  test('repeat a row for *', () => {
    expect(hexOf(`00000000  ${row}\n*\n00000030  ff\n00000031`)).toBe(`${row.replaceAll(' ', '').repeat(3)}ff`);
  });

  test.each([
    [`00000000  ${row}\n00000020  00`, /Line 2.*row missing/],
    [`00000000  ${row.replace('05', 'O5')}`, /Line 1.*"O5" is not hex/],
    [`00000000  ${row}\n*\nffffffff00`, /over \d+ bytes/],
    [`00000000  ${row}\n00000010\n*\n00000030`, /no row to repeat/],
    [`00000000  ${row}\n*\n00000008  00`, /goes back/],
    ['0000000 4907 000e\n0000004', /swaps its bytes/],
  ])('are refused when they cannot be trusted: %j', (text, message) =>
    expect(() => captureOfText(text)).toThrow(message),
  );
});

test('a leading length is not taken for an offset', () => {
  expect(hexOf('09000000  01 0000 01\n09000000  01 0000 01')).toBe('0900000001000001'.repeat(2));
});

test.each([
  ['07 49\n0e0', /Line 2.*"0e0" has an odd number of digits/],
  ['07 zz', /Line 1.*"zz" is not hex/],
  ['new byte[] {\n7, 256 }', /Line 2.*"256" is not a byte/],
  ['new byte[] { 07, 0A }', /"07" is not a byte/],
  ['char a[] = { 1 };\nchar b[] = { 2,', /Line 2.*never closed/],
  ["b'\\x07'\nb'\\x08", /Line 2.*quote missing/],
  ["b'\\x07é'", /é is not a byte/],
  ['03 11 00 00\n__ 51 zz', /Line 2.*"zz" is not hex/],
  ['0x', /"0x" is not hex/],
])('refuses %j', (text, message) => expect(() => captureOfText(text)).toThrow(message));

test('a file holds raw bytes or hex', () => {
  const bytesOfFile = (file) => [...captureOfFile(file).conversations[0].pieces()][0].bytes;
  expect(toHex(bytesOfFile(fromHex('03110000')))).toBe('03110000');
  expect(toHex(bytesOfFile(Buffer.from('\uFEFF03 11 00 00\r\n')))).toBe('03110000');
  expect(toHex(bytesOfFile(Buffer.from('\uFEFF03 11', 'utf16le')))).toBe('0311');
  expect(toHex(bytesOfFile(Buffer.from('\uFEFF03 11', 'utf16le').swap16()))).toBe('0311');
  expect(toHex(bytesOfFile(Buffer.from('03 11 // \xb6\xdc', 'latin1')))).toBe('0311');
  expect(toHex(bytesOfFile(fromHex('fffe000001')))).toBe('fffe000001');
});
