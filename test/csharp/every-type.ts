// Every field type, and values for any of them.
import fc from 'fast-check';
import { binaryFormatter, decodeGbk, definePacket, format, gbk, t } from 'realmgate/packets';

const numbers = [...Object.keys(t.be).map((name) => t[name]), ...Object.values(t.be)];
const lengths = [3, t.u8, t.i16, t.be.u16, t.u24, t.i32, t.u32, t.varuint];
const point = { x: t.f32, gap: t.padding(2), name: t.string };

const state = t.enum(['idle', 'walk', 'run']);
const keys = [t.string, t.char, t.bool, t.u8, t.be.i24, t.u64, t.varuint, t.varint, state];
export const steps = [0.25, 0.1, 0.15, 0.001, 1 / 60, Math.PI / 180, 1, 2.5, 1000, 1e-15, 1e15];

/** Those that may be items of an array. */
const closed = [
  ...numbers,
  ...[t.bool, t.char, t.string, t.decimal, t.padding(3), t.fixed('00ff22'), t.struct(point)],
  ...lengths.flatMap((length) => [t.bytes(length), t.array(t.i16, length), gbk(length === 3 ? 16 : length)]),
  ...[t.varuint, t.varint, t.angle, ...steps.map(t.quantized)],
  ...[state, t.enum(Array.from({ length: 200 }, (_, index) => `v${index}`))],
  ...[t.u8, t.string, state, t.bytes(), t.struct(point), t.array(t.optional(t.f32))].map(t.optional),
  ...keys.map((key) => t.map(key, t.u16)),
  t.optional(t.map(t.string, t.map(state, t.optional(t.struct({ ...point, path: t.array(t.varint) }))))),
  format({ guild: 'text', rank: 'number', any: 'either' }),
  t.array(t.array(t.struct({ path: t.array(t.be.i24, t.u8), inner: t.struct(point) }), t.u8), t.u8),
];
const open = [
  t.optional(t.bytes('rest')),
  t.bytes('rest'),
  gbk(),
  format(),
  t.repeat(point),
  t.struct({ tail: t.bytes('rest'), last: t.u8 }),
];

// prettier-ignore
const primitives = {
  bool: t.bool, byte: t.u8, sbyte: t.i8, char: t.char, int16: t.i16, uint16: t.u16, int32: t.i32, uint32: t.u32,
  int64: t.i64, uint64: t.u64, float32: t.f32, float64: t.f64, decimal: t.decimal, string: t.string,
};
// prettier-ignore
const carriers = { Vector2Carrier: 'xy', Vector3Carrier: 'xyz', Vector4Carrier: 'xyzw', QuaternionCarrier: 'xyzw', ColorCarrier: 'rgba' };
const flat = [...Object.keys(primitives), 'DateTime', 'TimeSpan'];
const held = [...flat, ...flat.map((name) => `${name}[]`), ...Object.keys(carriers)];

const bodies = [
  ...closed.map((one) => ({ one, some: t.array(one, t.u8), rest: t.array(one, 'rest'), last: t.u16 })),
  ...open.map((one) => ({ first: t.u8, one, gap: t.padding(1), last: t.u16 })),
  {},
];
const quest = { quest: t.u16, level: t.u8 };
const variants = {
  clear: { kind: t.fixed(0) },
  offered: { kind: t.fixed(1), ...quest },
  named: { name: t.string },
  listed: { all: t.repeat(quest) },
};
const addresses = [{ tag: 200, subject: 513 }, { header: 'fe' }, { header: '4900' }];

export const everyPacket = [
  ...bodies.map((fields, index) => ({ ...addresses[index % 3], fields })),
  ...addresses.map((address) => ({ ...address, fields: { id: t.u32 }, variants })),
  { header: '01', fields: { long: t.bytes(t.u16), text: t.string } },
  ...[...held, 'any'].map((type) => ({ tag: 1, subject: 1, fields: { body: binaryFormatter(type) } })),
].map((declaration, index) => definePacket({ name: `P${index}`, ...declaration }));

/** Each type that has a value, and a binary formatter's, as an entity may have them. */
export const everyField = [...closed, ...open, binaryFormatter('int32[]')].filter(({ codec }) => !codec.valueless);

const few = (item, length) =>
  fc.array(item, typeof length === 'number' ? { minLength: length, maxLength: length } : { maxLength: 4 });
const gbkText = fc
  .array(fc.constantFrom('a', '\\', '€', '小', '白', '　', decodeGbk(Uint8Array.of(0x81, 0x5c))), {
    minLength: 1,
    maxLength: 8,
  })
  .map((parts) => parts.join(''));
const unicode = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ maxLength: 300, size: 'max' }));

function integer({ bytes, signed }) {
  const size = 1n << BigInt(bytes * 8);
  const [min, max] = signed ? [-size / 2n, size / 2n - 1n] : [0n, size - 1n];
  return fc
    .oneof(fc.constantFrom(min, max), fc.bigInt({ min, max }))
    .map((value) => (bytes > 6 ? value : Number(value)));
}

/** Safe integers of every width, and those at the edges of each. */
const varuint = fc.nat(53).chain((bits) => fc.oneof(fc.constant(2 ** bits - 1), fc.nat(2 ** bits - 1)));
const varint = fc.tuple(varuint, fc.boolean()).map(([size, isNegative]) => (isNegative ? 0 - size : size));

const decimal = fc.tuple(fc.boolean(), fc.bigInt(0n, 2n ** 96n - 1n), fc.nat(28)).map(([isNegative, whole, scale]) => {
  const digits = String(whole).padStart(scale + 1, '0');
  return (isNegative && whole ? '-' : '') + (scale ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits);
});

function heldValue(holds) {
  if (!holds) return fc.constantFrom(...held).chain((type) => heldValue(type).map((value) => ({ type, value })));
  if (holds === 'byte[]') return fc.uint8Array();
  if (holds === 'string[]') return fc.array(fc.constantFrom(null, null, 'a', '', '小'), { maxLength: 12 });
  if (holds.endsWith('[]')) return few(heldValue(holds.slice(0, -2)));
  if (holds in carriers) return fc.record(Object.fromEntries([...carriers[holds]].map((name) => [name, fc.float()])));
  if (holds === 'TimeSpan') return fc.record({ ticks: valueOf(t.i64.type) });
  if (holds !== 'DateTime') return valueOf(primitives[holds].type);
  const kind = fc.constantFrom('Unspecified', 'Utc', 'Local');
  return fc.record({ ticks: fc.bigInt(0n, 3155378975999999999n), kind });
}

const recordOf = (fields) => fc.record(Object.fromEntries(fields.map(({ name, type }) => [name, valueOf(type)])));

function valueOf(type) {
  const u32 = integer({ bytes: 4, signed: false });
  const bytes = () =>
    type.length.bytes === 2 ? fc.uint8Array({ minLength: 240, maxLength: 260 }) : few(fc.nat(255), type.length);
  return {
    int: () => integer(type),
    template: () => u32,
    varuint: () => varuint,
    varint: () => varint,
    // Near 2^53 steps, a double no longer tells neighbouring steps apart.
    quantized: () => varint.map((steps) => (steps / 16) * type.step),
    angle: () => fc.double({ min: -10, max: 10, noNaN: true }),
    enum: () => fc.constantFrom(...type.values),
    optional: () => fc.option(valueOf(type.of), { freq: 3 }),
    map: () => few(fc.tuple(valueOf(type.key.type), valueOf(type.value.type))).map((pairs) => new Map(pairs)),
    float: () => fc.oneof(fc.constantFrom(NaN, -0, Infinity), type.bytes === 4 ? fc.float() : fc.double()),
    bool: () => fc.boolean(),
    char: () => fc.constantFrom('\0', 'a', 'é', '小', '\ufeff', '\uffff'),
    string: () => unicode,
    decimal: () => decimal,
    bytes: () => bytes().map((list) => Uint8Array.from(list)),
    gbk: () => gbkText,
    param: () => ({ number: u32, text: gbkText, either: fc.oneof(u32, gbkText) })[type.holds],
    padding: () => fc.constant(undefined),
    fixed: () => fc.constant(undefined),
    struct: () => recordOf(type.fields),
    array: () => few(valueOf(type.of), type.length),
    object: () => heldValue(type.holds),
  }[type.kind]();
}

/** Seeded random values for these described fields. */
export const valuesOf = (fields, count) => fc.sample(recordOf(fields), { seed: 7, numRuns: count });

/** Frames of this packet, from seeded random values. */
export function framesOf(packet, count) {
  const values = packet.description.signatures.map(({ name, fields }) =>
    recordOf(fields).map((value) => ({ ...value, variant: name })),
  );
  return fc.sample(fc.oneof(...values), { seed: 7, numRuns: count }).map((value) => packet.encode(value).slice());
}
