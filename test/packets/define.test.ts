import { describe, expect, test } from 'vitest';
import { binaryFormatter, darkrift, darkriftFrame, decodeGbk, definePacket, encodeGbk } from 'realmgate/packets';
import { format, gbk, t } from 'realmgate/packets';
import { isPacket } from '../../src/packets/index.js';
import { bytes, hex, packetError } from './bytes.js';

const holding = (field) => definePacket({ name: 'P', tag: 1, subject: 2, fields: { v: field } });
const framed = (body) => darkriftFrame({ tag: 1, subject: 2 }, bytes(body));

test.each([
  [t.be.u16, 0x0102, '0102'],
  [t.u24, 0x010203, '030201'],
  [t.be.i24, -2, 'fffffe'],
  [t.i48, -(2 ** 47), '000000000080'],
  [t.be.u56, 1n, '00000000000001'],
  [t.be.f32, 1.5, '3fc00000'],
  [t.string, '\ufeffa', '04efbbbf61'],
  [t.string, '世'.repeat(43), `8101${'e4b896'.repeat(43)}`],
  [t.decimal, '-0.05', '05000000000000000000000000000280'],
  [t.array(t.u8, t.be.u16), [7], '000107'],
  [gbk(5), '小白', 'd0a1b0d700'],
  [gbk(t.u8), '小\0', '03d0a100'],
  [format(), { id: 7, params: [1, '青'] }, '07000000 6401000000 7302000000c7e0'],
])('a field has the bytes that its type promises (%#)', (field, v, body) => {
  expect(hex(holding(field).encode({ v }))).toBe(hex(framed(body)));
  expect(holding(field).decode(framed(body))).toEqual({ v });
});

test.each([
  [t.u8, 256, 'P.v must be a whole number from 0 to 255, not 256.'],
  [t.u32, -1, 'not -1'],
  [t.u32, 2 ** 32, 'not 4294967296'],
  [t.i32, 2 ** 31, 'to 2147483647'],
  [t.i16, 1.5, 'not 1.5'],
  [t.u48, NaN, 'not NaN'],
  [t.u16, '7', 'not "7"'],
  [t.u16, 7n, 'not 7n'],
  [t.u8, undefined, 'P.v is missing'],
  [t.u64, 2n ** 64n, 'a bigint from 0'],
  [t.i64, 2 ** 53, 'a bigint'],
  [t.f32, 1e39, '32-bit float'],
  [t.f64, null, 'not null'],
  [t.bool, 1, 'true or false'],
  [t.string, 'a\ud800', 'surrogate'],
  [t.string, `${'a'.repeat(99)}\udc00`, 'surrogate'],
  [t.char, '🐉', 'one character'],
  [t.decimal, '79228162514264337593543950336', '96 bits'],
  [t.bytes(2), Uint8Array.of(1), 'a length of 2, not 1'],
  [t.array(t.u8, t.u8), Array(256).fill(0), 'at most 255'],
  [t.array(t.u8), 'abc', 'an array'],
  [t.array(t.struct({ x: t.i8 })), [{ x: 1 }, { x: 128 }], 'P.v[1].x must'],
  [t.struct({ x: t.i8 }), null, 'P.v must be an object'],
  [gbk(), 'a🐉', 'P.v holds "🐉" (U+1F409), which GBK lacks.'],
  [gbk(), '', 'empty'],
  [gbk(4), 'a\0', 'U+0000'],
  [gbk(3), '小白', 'takes 4 bytes in GBK, but has room for 3'],
  [format({ rank: 'number' }), { id: 1, rank: 'x' }, 'P.v.rank must'],
])('a value that does not fit is an error that names the field (%#)', (field, v, message) => {
  expect(() => holding(field).encode({ v })).toThrow(packetError(message));
});

test.each([
  [t.array(t.f64), 'ffffff7f', 'P.v claims a length of 2147483647, with 0 bytes left.'],
  [t.array(t.u8), 'ffffffff', 'a length of -1'],
  [t.string, 'ffffffff07', 'claims a length'],
  [t.string, '808080808000', 'more than 5 bytes'],
  [t.string, '01ff', 'not valid UTF-8'],
  [t.string, '02c080', 'not valid UTF-8'],
  [t.string, '03eda080', 'not valid UTF-8'],
  [t.decimal, `${'00'.repeat(14)}1d00`, 'flags'],
  [gbk(), 'd0', 'not valid GBK'],
  [gbk(), '610062', 'holds 00'],
  [t.fixed(1), '02', 'must be 01, not 02'],
  [t.u8, '0102', 'P has 1 byte left over'],
])('a lying frame is an error (%#)', (field, body, message) => {
  expect(() => holding(field).decode(framed(body))).toThrow(packetError(message));
});

test('a frame of another packet or body version is refused', () => {
  const decode = (header) => () => holding(t.u8).decode(darkriftFrame(header, bytes('01')));
  expect(() => holding(t.u8).decode(framed('01').buffer)).toThrow(packetError('from a Uint8Array'));
  expect(decode({ tag: 1, subject: 3 })).toThrow(packetError('the frame has 1 and 3'));
  expect(decode({ tag: 1, subject: 2, version: 0 })).toThrow(packetError('version 0'));
  expect(() => definePacket({ name: 'F', header: '4901' }).decode(bytes('03490200'))).toThrow(packetError('has 4902'));
});

test('a packet without fields is encoded from nothing, and takes a null body too', () => {
  const Ping = definePacket({ name: 'Ping', tag: 1, subject: 2 });
  expect(hex(Ping.encode())).toBe('09000000010000010000010200');
  expect(Ping.decode(darkriftFrame({ version: 0, tag: 1, subject: 2 }))).toEqual({});
});

test('a Feather frame holds as much as its long size can say, and no more', () => {
  const Big = definePacket({ name: 'Big', header: '01', fields: { v: t.bytes('rest') } });
  const v = new Uint8Array(65_532).fill(9);
  expect(hex(Big.encode({ v }))).toBe(`ffffffff01${hex(v)}00`);
  expect(hex(Big.decode(Big.encode({ v })).v)).toBe(hex(v));
  expect(() => Big.encode({ v: new Uint8Array(65_533) })).toThrow(packetError('at most 65534'));
});

describe('memory', () => {
  test('frames that were handed out survive later frames, failures and growth', () => {
    const packet = holding(t.struct({ text: t.string, gap: t.padding(2), n: t.u16 }));
    const values = Array.from({ length: 3000 }, (_, n) => ({ text: 'é'.repeat(n % 500 ? n % 90 : 400_000), n }));
    const frames = values.map((v) => {
      expect(() => packet.encode({ v: { text: 'x'.repeat(99), n: -1 } })).toThrow();
      return packet.encode({ v });
    });
    expect(frames.map((frame) => packet.decode(frame).v)).toEqual(values);
    expect(new Set(frames.map((frame) => hex(frame.subarray(-4, -2))))).toEqual(new Set(['0000']));
  });

  test('decoded bytes share nothing with the frame or with later decoding', () => {
    const packet = holding(t.bytes());
    for (const size of [4, 100_000]) {
      const frame = Buffer.from(packet.encode({ v: new Uint8Array(size).fill(1) }));
      const { v } = packet.decode(frame);
      frame.fill(0);
      packet.decode(packet.encode({ v: new Uint8Array(size) }));
      expect(new Set(v)).toEqual(new Set([1]));
    }
  });

  test('a getter may encode another packet, and its own errors pass through', () => {
    const packet = holding(t.bytes());
    const inner = { v: bytes('07') };
    const outer = packet.encode({
      get v() {
        return packet.encode(inner);
      },
    });
    expect(packet.decode(packet.decode(outer).v)).toEqual(inner);
    expect(() =>
      packet.encode({
        get v() {
          throw new RangeError('mine');
        },
      }),
    ).toThrow(RangeError);
  });
});

describe('variants', () => {
  const Quest = definePacket({
    name: 'Quest',
    header: '401A',
    fields: { hero: t.u8 },
    variants: {
      clear: { kind: t.fixed(0) },
      done: { kind: t.fixed(10), quest: t.u16 },
      named: { name: gbk() },
    },
  });

  test.each([
    [{ variant: 'clear', hero: 1 }, '05401a010000'],
    [{ variant: 'done', hero: 1, quest: 300 }, '07401a010a2c0100'],
    [{ variant: 'named', hero: 1, name: '\nx' }, '06401a010a7800'],
  ])('the first that uses the whole body wins (%#)', (value, frame) => {
    expect(hex(Quest.encode(value))).toBe(frame);
    expect(Quest.decode(bytes(frame))).toEqual(value);
  });

  test('errors name the choices, or the variant that got furthest', () => {
    expect(() => Quest.encode({ variant: 'toString' })).toThrow(
      packetError('Quest.variant must be one of "clear", "done"'),
    );
    expect(() => Quest.decode(bytes('08401a010a2c010000'))).toThrow(packetError('Quest (done) has 1 byte left over'));
  });
});

test.each([
  [{ tag: 256, subject: 0 }, 'Bad: A DarkRift tag'],
  [{ tag: 1 }, 'a tag and a subject'],
  [{ tag: 1, subject: 1, header: '01' }, 'either'],
  [{ header: '010203' }, 'one or two bytes'],
  [{ header: '4' }, 'not hex'],
  [{ header: '01', sentby: 'server' }, '"sentby" is not one of'],
  [{ header: '01', sentBy: 'Server' }, 'not "Server"'],
  [{ header: '01', fields: { a: t.u128 } }, '"a" must be a field type'],
  [{ header: '01', fields: { a: gbk } }, 'not a function'],
  [{ header: '01', fields: { a: t.u8, 1: t.u8 } }, 'cannot be named "1"'],
  [{ header: '01', fields: { a: gbk(), b: t.string } }, 'must have a fixed size'],
  [{ header: '01', fields: { a: t.u8 }, variants: { x: { a: t.u8 } } }, 'two values named "a"'],
  [{ header: '01', fields: { a: binaryFormatter() } }, 'whole body of a DarkRift packet'],
  [{ tag: 1, subject: 1, fields: { a: t.u8, b: binaryFormatter() } }, 'only field'],
])('a mistaken declaration is refused at once (%#)', (declaration, message) => {
  expect(() => definePacket({ name: 'Bad', ...declaration })).toThrow(packetError(message));
});

test('an array that could not be read back is refused', () => {
  expect(() => t.array(t.struct({}))).toThrow(packetError('at least one byte'));
  expect(() => t.array(gbk())).toThrow(packetError('rest of the body'));
  expect(() => t.array(t.u8, t.f32)).toThrow(packetError('integer'));
  expect(() => t.padding(-1)).toThrow(packetError('not -1'));
});

test('GBK text takes a replacement only when asked', () => {
  expect(hex(darkrift.body(holding(gbk('rest', { replacement: '？' })).encode({ v: '🐉?' })))).toBe('a3bf3f');
  expect(decodeGbk(encodeGbk('한a', { replacement: '' }))).toBe('a');
  expect(() => encodeGbk('한')).toThrow(packetError('GBK lacks'));
  expect(() => gbk(4, { replacement: '한' })).toThrow(packetError('GBK lacks'));
  expect(() => decodeGbk(bytes('ff'))).toThrow(packetError('not valid GBK'));
});

test('a packet is known by its structure', () => {
  const packet = holding(t.u8);
  expect([packet, { ...packet }, packet.description, t.u8, null].map(isPacket)).toEqual([
    true,
    true,
    false,
    false,
    false,
  ]);
});
