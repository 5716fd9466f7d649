import { expect, test } from 'vitest';
import { binaryFormatter, BodyReader, BodyWriter, darkrift, PacketStream, renderTemplate, t } from 'realmgate/packets';
import { bytes, hex, packetError } from './bytes.js';

test('a stream chains packets, fragments and formats', () => {
  const pet = { toFragment: (stream) => stream.write(t.i16, -3) };
  const stream = new PacketStream().setDelimeter([0x20, 1]).writeFragment(pet).writeFormat(7).writeString('青');
  stream.setDelimeter('21').writeFragment((same) => same.writeString('青'));
  expect(hex(stream.pack())).toBe(hex(bytes('10 2001 fdff 07000000 7302000000c7e0 00  04 21 c7e0 00')));
});

test('streams may be built in turns, and packing again leaves earlier frames alone', () => {
  const [a, b] = ['0a', '0b'].map((header) => new PacketStream().setDelimeter(header));
  for (let byte = 0; byte < 300; byte++) [a, b].forEach((stream, index) => stream.writeByte(index));
  const first = a.pack();
  const again = a.setDelimeter('0c').pack();
  expect(hex(b.pack())).toBe(`ffff2f010b${'01'.repeat(300)}00`);
  expect(hex(first)).toBe(`ffff2f010a${'00'.repeat(301)}`);
  expect(hex(again)).toBe(`${hex(first)}020c00`);
});

test('a refused call names its cause and writes nothing', () => {
  const stream = new PacketStream();
  expect(() => stream.writeByte(1)).toThrow(packetError('setDelimeter first'));
  expect(() => stream.setDelimeter([0x490e])).toThrow(packetError('0 to 255'));
  stream.setDelimeter('01');
  expect(() => stream.writeWord(65_536)).toThrow(packetError('writeWord must be a whole number from 0 to 65535'));
  expect(() => stream.writeParam(1)).toThrow(packetError('writeFormat'));
  expect(() => stream.writeFormat(1).writeString('한')).toThrow(packetError('GBK lacks'));
  expect(hex(stream.pack())).toBe('06010100000000');
});

test('an undeclared body is written and read value by value', () => {
  const frame = new BodyWriter().write(t.string, 'hi').write(t.u8, 7).frame({ tag: 1, subject: 2 });
  const reader = new BodyReader(darkrift.body(frame));
  expect(reader.read(t.string)).toBe('hi');
  expect(() => reader.read(t.string)).toThrow(packetError('The value at byte 3 claims'));
  expect([reader.read(t.u8), reader.remaining, darkrift.version(frame)]).toEqual([7, 0, 1]);
  expect(darkrift.version(new BodyWriter().write(binaryFormatter('int32'), 1).frame({ tag: 1, subject: 2 }))).toBe(0);
});

test('a template is rendered as spans of colour', () => {
  const lookup = (sigil, id) => ({ '^5': 'Sword', '|6': '`+C0xFF0000`-C' })[sigil + id];
  expect(renderTemplate('|2^1`=C x$3`N@1 $4||||1', [5, 6, 2], lookup).spans).toEqual([
    { text: 'Sword', color: '#ff0000' },
    { text: ' x2\n#5 $4\n1' },
  ]);
});
