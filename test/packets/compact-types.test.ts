import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  BodyWriter,
  catalogOf,
  darkrift,
  darkriftFrame,
  definePacket,
  inspectFrame,
  parseCatalog,
  t,
} from 'realmgate/packets';
import { bytes, hex, packetError } from './bytes.js';

const packetOf = (v) => definePacket({ name: 'P', tag: 1, subject: 1, fields: { v } });
const frameOf = (body) => darkriftFrame({ tag: 1, subject: 1 }, bytes(body));
const written = (type, v) => hex(darkrift.body(packetOf(type).encode({ v })));
const read = (type, body) => packetOf(type).decode(frameOf(body)).v;
const mapOf = (object) => new Map(Object.entries(object));
const state = t.enum(['idle', 'walk']);
const stock = t.map(t.string, t.u8);
const MAX = Number.MAX_SAFE_INTEGER;

test.each([
  [t.varuint, 0, '00'],
  [t.varuint, 300, 'ac02'],
  [t.varuint, MAX, 'ffffffffffffff0f'],
  [t.varint, -1, '01'],
  [t.varint, 64, '8001'],
  [t.varint, MAX, 'feffffffffffff1f'],
  [t.varint, -MAX, 'fdffffffffffff1f'],
  [t.quantized(0.25), -1.5, '0b'],
  [t.quantized(0.1), 0.3, '06'],
  [t.quantized(0.15), 0.45, '06'],
  [t.quantized(1 / 49), 1, '62'],
  [t.quantized(10), 30, '06'],
  [t.angle, Math.PI / 2, '0040'],
  [t.angle, -Math.PI, '0080'],
  [state, 'walk', '01'],
  [t.optional(t.u16), 0, '010000'],
  [t.optional(t.u16), undefined, '00'],
  [t.optional(t.bytes('rest')), Uint8Array.of(7), '0107'],
  [stock, mapOf({ b: 1, a: 2 }), '02016201016102'],
  [t.array(t.u8, t.varuint), [7, 8], '020708'],
  [t.bytes(t.varuint), new Uint8Array(128), `8001${'00'.repeat(128)}`],
])('wire form %#', (type, value, body) => {
  expect(written(type, value)).toBe(body);
  expect(hex(new BodyWriter().write(type, value).body())).toBe(body);
  expect(read(type, body)).toEqual(value);
});

test('varints are LEB128 on both sides of every power of two', () => {
  const leb128 = (n) => (n < 128n ? [Number(n)] : [Number(n & 127n) | 128, ...leb128(n >> 7n)]);
  const sizes = Array.from({ length: 54 }, (_, bits) => [2 ** bits - 1, 2 ** bits, 2 ** bits + 1]).flat();
  for (const n of sizes.filter((size) => size > 0 && size <= MAX)) {
    const big = BigInt(n);
    for (const [type, value, wire] of [
      [t.varuint, n, big],
      [t.varint, n, big * 2n],
      [t.varint, -n, big * 2n - 1n],
    ]) {
      expect(written(type, value)).toBe(hex(leb128(wire)));
      expect(read(type, hex(leb128(wire)))).toBe(value);
    }
  }
});

test.each([
  [t.varint, -0, 0],
  [t.quantized(1), -0.2, 0],
  [t.quantized(1), 2.5, 3],
  [t.quantized(1), -2.5, -2],
  [t.quantized(0.1), 0.1 + 0.2, 0.3],
  [t.angle, Math.PI, -Math.PI],
  [t.angle, 2.5 * Math.PI, Math.PI / 2],
  [t.angle, -1e-9, 0],
  [t.optional(t.u8), null, undefined],
])('a value arrives rounded %#', (type, value, rounded) => {
  expect(read(type, written(type, value))).toBe(rounded);
});

test('a decimal step gives the number that its decimals spell', () => {
  const property = fc.property(fc.integer({ min: 1, max: 999 }), fc.nat(9), fc.integer(), (digits, places, steps) => {
    const [type, value] = [t.quantized(Number(`${digits}e-${places}`)), Number(`${digits * steps}e-${places}`)];
    expect(read(type, written(t.varint, steps))).toBe(value);
    expect(written(type, value)).toBe(written(t.varint, steps));
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});

test('any finite angle arrives within half a step, from -π up to π', () => {
  const { encode, decode } = packetOf(t.angle);
  const angles = fc.oneof(
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    fc.integer().map((n) => n / 1e6),
  );
  const property = fc.property(angles, (v) => {
    const arrived = decode(encode({ v })).v;
    expect(arrived >= -Math.PI && arrived < Math.PI).toBe(true);
    expect(Math.cos(arrived - (v % (2 * Math.PI)))).toBeGreaterThan(Math.cos(Math.PI / 65_500));
  });
  fc.assert(property, { seed: 6, numRuns: 500 });
});

test.each([3, 5])('a struct with %i optionals keeps its order, whichever of them are present', (count) => {
  const names = Array.from({ length: count }, (_, index) => `o${index}`);
  const optionals = Object.fromEntries(names.map((name) => [name, t.optional(t.varuint)]));
  const { encode, decode } = packetOf(t.struct({ first: t.u8, ...optionals, last: t.u8 }));
  for (let mask = 0; mask < 2 ** count; mask++) {
    const present = names.flatMap((name, index) => ((mask >> index) & 1 ? [[name, 128 ** index]] : []));
    const entries = [['first', 1], ...present, ['last', 2]];
    expect(Object.entries(decode(encode({ v: Object.fromEntries(entries) })).v)).toEqual(entries);
  }
});

test('an optional that is left out has no key, and the other keys keep their order', () => {
  const { encode, decode } = packetOf(t.struct({ a: t.optional(t.u8), b: t.u8, c: t.optional(t.bool) }));
  expect(Object.keys(decode(encode({ v: { b: 1, c: false } })).v)).toEqual(['b', 'c']);
  expect(Object.keys(decode(encode({ v: { b: 1, a: 0 } })).v)).toEqual(['a', 'b']);
});

test('a map holds 4,096 entries, unless it is declared to hold more', () => {
  const numbered = (length) => new Map(Array.from({ length }, (_, key) => [key, 1]));
  const [usual, large] = [t.map(t.u32, t.u8), t.map(t.u32, t.u8, { maxEntries: 5000 })];
  const tooMany = packetError('P.v has 4097 entries, but its maxEntries is 4096.');
  expect(read(usual, written(usual, numbered(4096))).size).toBe(4096);
  expect(read(large, written(large, numbered(4097))).size).toBe(4097);
  expect(() => written(usual, numbered(4097))).toThrow(tooMany);
  expect(() => read(usual, written(large, numbered(4097)))).toThrow(tooMany);
});

test('a varint may be padded to 8 bytes', () => {
  expect(read(t.varuint, '8580808080808000')).toBe(5);
});

describe('a misfit names its field and cause', () => {
  test.each([
    ...[-1, 1.5, 2 ** 53, NaN, Infinity, '1', 1n].map((value) => [
      t.varuint,
      value,
      'P.v must be a whole number from 0 to',
    ]),
    ...[-(2 ** 53), 0.5, -Infinity, null].map((value) => [t.varint, value, 'P.v must be a whole number from -9007']),
    ...[NaN, Infinity, 1e16, '1'].map((value) => [t.quantized(0.5), value, 'P.v must be a finite number within']),
    ...[NaN, -Infinity, '1'].map((value) => [t.angle, value, 'P.v must be a finite number of radians']),
    [state, 'run', 'P.v must be one of "idle", "walk", not "run".'],
    [state, undefined, 'P.v is missing: it must be one of'],
    [t.optional(t.struct({ a: t.u8 })), { a: 256 }, 'P.v.a must be a whole number from 0 to 255'],
    [stock, { a: 1 }, 'P.v must be a Map, not an object.'],
    [stock, mapOf({ a: 1, b: 256 }), 'P.v["b"] must be a whole number'],
    [stock, mapOf({ a: 1 }).set(5, 1), 'P.v.keys[1] must be text, not 5.'],
    [t.map(t.u64, t.u8), new Map().set(1n, 1).set(1, 2), 'P.v has the key 1 twice.'],
  ])('when writing %#', (type, value, message) => {
    expect(() => written(type, value)).toThrow(packetError(message));
  });

  test.each([
    [t.varuint, '80', 13, 'P.v needs 1 byte, but the body has 0 left.'],
    [t.varuint, '8080808080808010', 13, 'to 9007199254740991, but its bytes hold a larger one.'],
    [t.varint, 'ffffffffffffff1f', 13, 'but its bytes hold a larger one.'],
    [t.varint, '808080808080808000', 13, 'P.v is a varint of more than 8 bytes.'],
    [state, '02', 13, 'P.v must have an index from 0 to 1, not 2.'],
    [t.optional(t.u8), '0207', 13, 'P.v must start with 0 (left out) or 1 (present), not 2.'],
    [t.optional(t.u16), '0107', 14, 'P.v needs 2 bytes'],
    [stock, '02016101016102', 17, 'P.v has the key "a" twice.'],
    [stock, '0101ff01', 14, 'P.v.keys[0] is not valid UTF-8.'],
    [t.map(t.u8, state), '010709', 15, 'P.v[7] must have an index'],
    [stock, '02000000', 14, 'P.v claims a length of 2, with 3 bytes left.'],
    [stock, 'ffffffffffffff0f', 21, `P.v claims a length of ${MAX}`],
    [t.array(t.optional(t.u8), t.varuint), 'ffffff7f00', 17, 'P.v claims a length of 268435455, with 1 byte left.'],
    [t.bytes(t.varuint), 'ffffffff0f', 13, 'P.v claims a length of 4294967295'],
  ])('when reading or inspecting %#', (type, body, at, message) => {
    expect(() => read(type, body)).toThrow(packetError(message));
    const { problem, fields } = inspectFrame(catalogOf([packetOf(type)]), frameOf(body));
    expect(problem).toEqual({ at, message: expect.stringContaining(message) });
    for (let node = fields.at(-1); node; node = node.children?.at(-1)) expect(node.end).toBeLessThanOrEqual(at);
  });
});

test.each([
  ...[0, -1, NaN, Infinity, '1', undefined].map((step) => [() => t.quantized(step), 'A step is a number from']),
  [() => t.enum([]), 'at least one value'],
  [() => t.enum('ab'), 'takes an array of strings'],
  [() => t.enum([1]), 'are strings, not 1'],
  [() => t.enum(['a', 'a']), 'the value "a" twice'],
  [() => t.optional(t.optional(t.u8)), 'optional already'],
  [() => t.optional(t.padding(1)), 'cannot be optional'],
  [() => t.optional('u8'), 'must be a field type'],
  [() => t.struct({ valueOf: t.optional(t.u8) }), 'cannot be named "valueOf"'],
  [() => t.struct({ a: t.bytes('rest'), b: t.optional(t.u8) }), 'must have a fixed size'],
  ...[t.struct({}), t.bytes(), t.f32, t.optional(t.u8)].map((key) => [() => t.map(key, t.u8), "A map's key is"]),
  [() => t.map(t.u8), "A map's value must be a field type"],
  [() => t.map(t.u8, t.u8, { maxEntries: -1 }), 'A size is a whole number'],
  [() => t.map(t.u8, t.padding(1)), "cannot be a map's values"],
  [() => t.map(t.u8, t.bytes('rest')), 'cannot take the rest'],
  [() => t.array(t.u8, t.varint), 'or t.varuint'],
])('a bad declaration is refused %#', (declare, message) => {
  expect(declare).toThrow(packetError(message));
});

test.each([
  [t.quantized(0.5), '0.5', '0', 'A step is a number'],
  [state, '"walk"', '"idle"', 'twice'],
  [stock, '"string"', '"angle"', "A map's key is"],
])('a catalog is held to the same rules %#', (type, from, to, message) => {
  const json = JSON.stringify(catalogOf([packetOf(type)]));
  expect(() => parseCatalog(json.replace(from, to))).toThrow(packetError(message));
});
