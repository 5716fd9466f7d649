import { describe, expect, test } from 'vitest';
import { binaryFormatter, BodyReader, BodyWriter, darkrift, darkriftFrame, darkriftFraming } from 'realmgate/packets';
import { definePacket, t } from 'realmgate/packets';
import { vectors } from '../support/vectors.js';
import { bytes, cut, everyCut, hex } from './bytes.js';

const cases = vectors('darkrift');

// prettier-ignore
const TYPES = {
  bool: t.bool, byte: t.u8, sbyte: t.i8, char: t.char, int16: t.i16, uint16: t.u16, int32: t.i32, uint32: t.u32,
  int64: t.i64, uint64: t.u64, float32: t.f32, float64: t.f64, decimal: t.decimal, string: t.string,
};
const fieldOf = (type) =>
  type === 'byte[]' ? t.bytes() : type.endsWith('[]') ? t.array(TYPES[type.slice(0, -2)]) : TYPES[type];

/** The value that a case's JSON stands for. */
function valueOf({ type, value }) {
  if (value === null) return null;
  if (type === 'byte[]') return Uint8Array.from(value);
  if (type === 'object[]') return value.map(valueOf);
  if (type === 'Party') return { ...value, extra: valueOf(value.extra) };
  if (type.endsWith('[]')) return value.map((item) => valueOf({ type: type.slice(0, -2), value: item }));
  if (value.ticks) return { ...value, ticks: BigInt(value.ticks) };
  if (type.endsWith('int64')) return BigInt(value);
  return type.startsWith('float') ? Number(value) : value;
}

const isWritable = (type) => /^(DateTime|TimeSpan|\w+Carrier)$/.test(type) || type.replace(/\[]$/, '') in TYPES;

describe.skipIf(!cases)('bytes observed from DarkRift', () => {
  test('BinaryWriter bodies are read and written exactly, with and without a declaration', () => {
    for (const { writes, hex: body, note } of cases.binaryWriter) {
      const values = writes.map(valueOf);
      const fields = writes.map(({ type }) => fieldOf(type));
      const named = (list) => Object.fromEntries(list.map((item, index) => [`f${index}`, item]));
      const packet = definePacket({ name: 'Case', tag: 1, subject: 1, fields: named(fields) });
      const reader = new BodyReader(bytes(body));
      const writer = new BodyWriter();
      fields.forEach((field, index) => writer.write(field, values[index]));

      expect(fields.map((field) => reader.read(field))).toEqual(values);
      expect(reader.remaining).toBe(0);
      expect(packet.decode(darkriftFrame({ tag: 1, subject: 1 }, bytes(body)))).toEqual(named(values));
      // The sign bit of NaN is the engine's to choose.
      const comparable = (text) => (note?.includes('NaN') ? text.replaceAll('7f', 'ff') : text);
      expect(comparable(hex(writer.body()))).toBe(body);
      expect(comparable(hex(darkrift.body(packet.encode(named(values)))))).toBe(body);
    }
  });

  test('BinaryFormatter bodies are read as plain data', () => {
    for (const entry of cases.binaryFormatter) {
      expect(new BodyReader(bytes(entry.hex)).read(binaryFormatter()), entry.type).toEqual(valueOf(entry));
    }
  });

  test('primitives, strings, flat arrays and carriers are written as .NET writes them', () => {
    const writable = cases.binaryFormatter.filter(({ type }) => isWritable(type));
    expect(writable.length).toBeGreaterThan(35);
    for (const entry of writable) {
      const field = binaryFormatter(entry.type);
      expect(hex(new BodyWriter().write(field, valueOf(entry)).body()), entry.type).toBe(entry.hex);
      expect(new BodyReader(bytes(entry.hex)).read(field)).toEqual(valueOf(entry));
    }
  });

  test('every header field and body is read, and the frame is built again', () => {
    for (const entry of [...cases.clientFrames, ...cases.notices]) {
      const frame = bytes(entry.hex);
      for (const name of ['version', 'sender', 'distribution', 'destination', 'tag', 'subject']) {
        expect(darkrift[name](frame), `${entry.name}: ${name}`).toBe(entry[name]);
      }
      expect(hex(darkriftFrame(entry, bytes(entry.bodyHex)))).toBe(entry.hex);
      const reader = new BodyReader(darkrift.body(frame));
      for (const part of entry.body ? (entry.body.writes ?? [entry.body]) : []) {
        expect(reader.read(entry.version === 0 ? binaryFormatter() : fieldOf(part.type))).toEqual(valueOf(part));
      }
    }
  });

  test('a stream of all client frames gives the same frames wherever it is cut', () => {
    const frames = cases.clientFrames.map((entry) => entry.hex);
    for (const chunks of everyCut(bytes(frames.join('')))) {
      expect(cut(darkriftFraming, chunks)).toEqual({ frames, pending: 0 });
    }
  });
});
