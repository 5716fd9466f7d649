import { describe, expect, test } from 'vitest';
import { bytesOfFile, Capture, parseHex } from '../../src/inspection/index.js';
import { catalogOf, darkriftFrame, fromHex, toHex } from '../../src/packets/index.js';

const hexOf = (text) => toHex(parseHex(text));

test.each([
  '07490e0a',
  '\uFEFF 07 49\r\n0E\t0A\n',
  '0x07490E0A',
  '{ 0x7, 0X49, 0x0e, 0xA };',
  '"\\x07\\x49\\x0e\\x0a"',
  '07-49-0E-0A',
  '07:49:0e:0a',
  '<Buffer 07 49 0e 0a>',
  '# login\n07 490e // header\n0a',
  '0749 0e\u00a00a',
])('reads %j', (text) => expect(hexOf(text)).toBe('07490e0a'));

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
  ])('are refused when they cannot be trusted: %j', (text, message) => expect(() => parseHex(text)).toThrow(message));
});

test('a leading length is not taken for an offset', () => {
  expect(hexOf('09000000  01 0000 01\n09000000  01 0000 01')).toBe('0900000001000001'.repeat(2));
});

test.each([
  ['07 49\n0e0', /Line 2.*"0e0" has an odd number of digits/],
  ['07 zz', /Line 1.*"zz" is not hex/],
  ['0x', /"0x" is not hex/],
])('refuses %j', (text, message) => expect(() => parseHex(text)).toThrow(message));

test('a file holds raw bytes or hex', () => {
  expect(toHex(bytesOfFile(fromHex('03110000')))).toBe('03110000');
  expect(toHex(bytesOfFile(Buffer.from('\uFEFF03 11 00 00\r\n')))).toBe('03110000');
  expect(() => bytesOfFile(Buffer.from('\uFEFF03 11', 'utf16le'))).toThrow('UTF-16');
  expect(() => bytesOfFile(fromHex('d4c3b2a102000400'))).toThrow('pcap');
});

describe('a capture', () => {
  const cut = (hex) => Capture.of(fromHex(hex), catalogOf([]));

  test('skips filler, and keeps what follows its last whole frame', () => {
    const capture = cut('03110000 00 03120000 0713');
    expect([0, 1, 2].map((index) => toHex(capture.frame(index)))).toEqual(['03110000', '03120000', '0713']);
    expect(capture).toMatchObject({ length: 2, problem: { at: 9, message: expect.stringContaining('2 of its 8') } });
  });

  test('finds its framing when the catalog does not say', () => {
    expect(cut(toHex(darkriftFrame({ tag: 1, subject: 2 })).repeat(2))).toMatchObject({
      framing: 'darkrift',
      length: 2,
    });
  });
});
