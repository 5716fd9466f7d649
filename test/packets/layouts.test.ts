import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BodyReader, BodyWriter, catalogOf, definePacket, format, gbk, inspectFrame } from 'realmgate/packets';
import { darkrift, parseCatalog, t } from 'realmgate/packets';
import { hex, packetError } from './bytes.js';

// A kind is a field with a source of its values. Padding and fixed bytes have no values.
const kind = (field, values) => ({ field, values });
const chinese = (limits) => fc.string({ unit: fc.constantFrom(...'aZ ?|小白東€'), maxLength: 4, ...limits });
const u32 = fc.nat(2 ** 32 - 1);

const integers = [t, t.be].flatMap((order) =>
  [8, 16, 24, 32, 40, 48, 56, 64].flatMap((bits) => {
    const values = (min, max) => fc.bigInt({ min, max }).map((value) => (bits > 48 ? value : Number(value)));
    const half = 1n << BigInt(bits - 1);
    return [kind(order[`u${bits}`], values(0n, half * 2n - 1n)), kind(order[`i${bits}`], values(-half, half - 1n))];
  }),
);
const fixedSize = fc.oneof(
  fc.constantFrom(...integers),
  fc.constantFrom(
    ...[t, t.be].flatMap((order) => [kind(order.f32, fc.float()), kind(order.f64, fc.double())]),
    kind(t.bool, fc.boolean()),
    kind(
      t.decimal,
      fc.tuple(fc.integer(), fc.nat(9999)).map((parts) => parts.join('.')),
    ),
    kind(gbk(8), chinese()),
    kind(
      t.angle,
      fc.integer({ min: -32768, max: 32767 }).map((steps) => (steps * Math.PI) / 32768),
    ),
    kind(t.bytes(3), fc.uint8Array({ minLength: 3, maxLength: 3 })),
  ),
);
const keys = [
  kind(t.varuint, fc.oneof(fc.nat(), fc.maxSafeNat())),
  kind(t.varint, fc.oneof(fc.integer(), fc.maxSafeInteger())),
  kind(t.enum(['', 'idle', '__proto__']), fc.constantFrom('', 'idle', '__proto__')),
];
const varying = fc.constantFrom(
  ...keys,
  kind(
    t.quantized(0.1),
    fc.integer().map((steps) => steps / 10),
  ),
  kind(t.bytes(t.varuint), fc.uint8Array({ maxLength: 200, size: 'max' })),
  kind(t.string, fc.oneof(fc.string({ unit: 'binary' }), fc.string({ maxLength: 200, size: 'max' }))),
  kind(t.char, fc.constantFrom(...'\0aé世\ufeff')),
  kind(t.bytes(), fc.uint8Array()),
  kind(gbk(t.u8), chinese()),
  kind(format({ who: 'text', rank: 'number' }), fc.record({ id: u32, who: chinese(), rank: u32 })),
);
const blank = fc.constantFrom(kind(t.padding(2)), kind(t.fixed('c0de')));

const NAMES = ['a', 'b c', '__proto__', 'constructor', '"]);throw 1;//', '\u2028`${x}\\', '名', 'value'];

function record(kinds) {
  const nameOf = ({ field }, index) =>
    field.type.kind === 'optional' && NAMES[index] in {} ? undefined : NAMES[index];
  const named = kinds.map((entry, index) => [nameOf(entry, index) ?? `f${index}`, entry]);
  const valued = named.filter(([, { values }]) => values);
  return {
    fields: Object.fromEntries(named.map(([name, { field }]) => [name, field])),
    values: fc
      .tuple(...valued.map(([, { values }]) => values))
      .map((values) =>
        Object.fromEntries(
          values.map((value, index) => [valued[index][0], value]).filter(([, value]) => value !== undefined),
        ),
      ),
  };
}

const { closed } = fc.letrec((tie) => ({
  closed: fc.oneof({ maxDepth: 3 }, fixedSize, varying, tie('struct'), tie('array'), tie('optional'), tie('map')),
  optional: tie('closed')
    .filter(({ field }) => field.type.kind !== 'optional')
    .map(({ field, values }) => kind(t.optional(field), fc.option(values, { nil: undefined, freq: 3 }))),
  map: fc.tuple(fc.constantFrom(...keys, integers[0], integers[15]), tie('closed')).map(([key, item]) => {
    const pairs = fc.array(fc.tuple(key.values, item.values), { maxLength: 3 });
    return kind(
      t.map(key.field, item.field),
      pairs.map((list) => new Map(list)),
    );
  }),
  struct: fc
    .array(fc.oneof(tie('closed'), tie('closed'), blank), { minLength: 1, maxLength: 4 })
    .map(record)
    .map(({ fields, values }) => kind(t.struct(fields), values)),
  array: fc.tuple(tie('closed'), fc.constantFrom(undefined, t.u8, t.be.u16, t.varuint, 2)).map(([item, length]) => {
    const limits = length === 2 ? { minLength: 2, maxLength: 2 } : { maxLength: 3 };
    return kind(t.array(item.field, length), fc.array(item.values, limits));
  }),
}));
const open = fc.oneof(
  closed.map((item) => kind(t.array(item.field, 'rest'), fc.array(item.values, { maxLength: 3 }))),
  fc.constantFrom(
    kind(gbk(), chinese({ minLength: 1 })),
    kind(t.bytes('rest'), fc.uint8Array({ maxLength: 400, size: 'max' })),
    kind(format(), fc.record({ id: u32, params: fc.array(fc.oneof(u32, chinese())) })),
  ),
);
const ending = fc.option(
  fc.tuple(open, fc.array(fixedSize, { maxLength: 2 })).map((parts) => parts.flat()),
  { freq: 2 },
);
const address = fc.constantFrom({ tag: 254, subject: 513 }, { header: '49' }, { header: 'ff00' });

const samples = fc
  .tuple(address, fc.array(fc.oneof(closed, closed, blank), { maxLength: 8 }), ending)
  .chain(([where, start, end]) => {
    const { fields, values } = record([...start, ...(end ?? [])]);
    return values.map((value) => ({ packet: definePacket({ name: 'Random', ...where, fields }), fields, value }));
  });

/** A field tree as the value that `decode` gives. */
function objectOf(nodes) {
  function valueOf({ field: { type }, children, value }) {
    if (!children) return value ?? undefined;
    const { kind } = type.kind === 'optional' ? type.of : type;
    if (kind === 'map') return new Map(children.map((entry) => entry.children.map(valueOf)));
    return kind === 'array' ? children.map(valueOf) : objectOf(children);
  }
  return Object.fromEntries(nodes.map((node) => [node.name, valueOf(node)]).filter(([, value]) => value !== undefined));
}

// Through entries, because a matcher would take a field named `constructor` for the object's class.
const shape = (value) =>
  value instanceof Uint8Array
    ? hex(value)
    : typeof value === 'object'
      ? (value instanceof Map ? [...value] : Object.entries(value)).map(([key, inner]) => [key, shape(inner)])
      : value;

test('random layouts round-trip, through generated code, the plain codecs and a saved catalog alike', () => {
  const property = fc.property(samples, ({ packet, fields, value }) => {
    const frame = packet.encode(value);
    expect(shape(packet.decode(frame))).toEqual(shape(value));

    const inspection = inspectFrame(parseCatalog(JSON.stringify(catalogOf([packet]))), frame);
    expect(inspection.packet).toEqual(packet.description);
    expect(shape(objectOf(inspection.fields))).toEqual(shape(value));
    const { start, end } = inspection.body;
    expect([start, ...inspection.fields.map((node) => node.end)]).toEqual([
      ...inspection.fields.map((node) => node.start),
      end,
    ]);

    const body = new BodyWriter().write(t.struct(fields), value).body();
    expect(hex(body)).toBe(hex(frame.subarray(start, end)));
    expect(shape(new BodyReader(body).read(t.struct(fields)))).toEqual(shape(value));
  });
  fc.assert(property, { seed: 41, numRuns: 500 });
});

test('a mutated frame gives a value or our own error, and the inspector agrees which', () => {
  const seen = new Set();
  const mutations = fc.array(fc.tuple(fc.nat(), fc.oneof(fc.nat(255), fc.constantFrom(0, 0x7f, 0xff))), {
    minLength: 10,
    maxLength: 10,
  });
  const property = fc.property(samples, mutations, ({ packet, value }, changes) => {
    const catalog = catalogOf([packet]);
    for (const [place, byte] of changes) {
      const frame = packet.encode(value);
      frame[place % frame.length] = byte;
      const { status } = inspectFrame(catalog, frame);
      seen.add(status);
      if (status === 'matched') expect(packet.decode(frame)).toBeTypeOf('object');
      else expect(() => packet.decode(frame)).toThrow(packetError('Random'));
    }
  });
  fc.assert(property, { seed: 42, numRuns: 400 });
  expect(seen).toEqual(new Set(['matched', 'partial', 'unknown']));
});

test('a body cut short at any byte is an error, even when its frame owns up to the size', () => {
  const property = fc.property(
    closed.chain(({ field, values }) => values.map((value) => ({ field, value }))),
    ({ field, value }) => {
      const packet = definePacket({ name: 'Short', tag: 1, subject: 1, fields: { field } });
      const frame = packet.encode({ field: value });
      for (let size = frame.length - darkrift.body(frame).length; size < frame.length; size++) {
        const short = Buffer.from(frame.subarray(0, size));
        expect(packet.tryDecode(short)).toBeUndefined();
        short.writeUInt32LE(size - 4);
        expect(() => packet.decode(short)).toThrow(packetError('Short.field'));
      }
    },
  );
  fc.assert(property, { seed: 43, numRuns: 100 });
});
