import { fromHex, toHex } from './bytes.js';
import type { Codec } from './codecs/codec.js';
import { arrayCodec } from './codecs/containers.js';
import { enumCodec } from './codecs/enum.js';
import { DEFAULT_MAX_ENTRIES, mapCodec } from './codecs/map.js';
import { throwPacketError, describeValue } from './codecs/misfit.js';
import { bigintCodec, boolCodec, decimalCodec, floatCodec, numberCodec } from './codecs/numbers.js';
import { optionalCodec } from './codecs/optional.js';
import { bytesCodec, fixedCodec, paddingCodec } from './codecs/raw.js';
import { angleCodec, quantizedCodec } from './codecs/steps.js';
import { charCodec, stringCodec } from './codecs/text.js';
import { varintCodec, varuintCodec } from './codecs/varint.js';
import type { IntType } from './description.js';
import { checkedField, field, layOut, lengthOf } from './field.js';
import type { Field, FieldLength, Fields, FieldsIn, FieldsOut } from './field.js';

function numbers(order: { bigEndian?: true }) {
  const type = (bytes: number, signed: boolean): IntType => ({ kind: 'int', bytes, signed, ...order });
  const int = (bytes: number, signed: boolean): Field<number> =>
    field(type(bytes, signed), numberCodec(type(bytes, signed)));
  const big = (bytes: number, signed: boolean): Field<bigint | number, bigint> =>
    field(type(bytes, signed), bigintCodec(type(bytes, signed)));
  const float = (bytes: 4 | 8): Field<number> =>
    field({ kind: 'float', bytes, ...order }, floatCodec(bytes, order.bigEndian));
  // prettier-ignore
  return {
    u8: int(1, false), u16: int(2, false), u24: int(3, false), u32: int(4, false),
    u40: int(5, false), u48: int(6, false), u56: big(7, false), u64: big(8, false),
    i8: int(1, true), i16: int(2, true), i24: int(3, true), i32: int(4, true),
    i40: int(5, true), i48: int(6, true), i56: big(7, true), i64: big(8, true),
    f32: float(4), f64: float(8),
  };
}

const littleEndian = numbers({});

function struct<F extends Fields>(members: F): Field<FieldsIn<F>, FieldsOut<F>> {
  const { fields, codec } = layOut(members);
  // The codec reads exactly these fields, which the checker cannot follow through a loop.
  return field({ kind: 'struct', fields }, codec as Codec as Codec<FieldsOut<F>>);
}

function array<In, Out>(item: Field<In, Out>, length: FieldLength = littleEndian.i32): Field<ArrayLike<In>, Out[]> {
  const { type, codec, notes } = checkedField(item, 'An item');
  if (codec.size === 'rest') throwPacketError('An item of an array or a repeat cannot take the rest of the body.');
  const declared = lengthOf(length);
  return field({ kind: 'array', of: type, length: declared }, arrayCodec(codec, declared), notes);
}

function repeat<F extends Fields>(group: F): Field<ArrayLike<FieldsIn<F>>, FieldsOut<F>[]> {
  return array(struct(group), 'rest');
}

function optional<In, Out>(inner: Field<In, Out>): Field<In | null | undefined, Out | undefined> {
  const { type, codec, notes } = checkedField(inner, 'What is optional');
  return field({ kind: 'optional', of: type }, optionalCodec(codec), notes);
}

function enumOf<const Value extends string>(values: readonly Value[]): Field<Value> {
  const unchecked: unknown = values;
  if (!Array.isArray(unchecked)) throwPacketError(`An enum takes an array of strings, not ${describeValue(values)}.`);
  const copy = [...values];
  return field({ kind: 'enum', values: copy }, enumCodec(copy));
}

function map<KeyIn extends string | number | bigint | boolean, KeyOut, In, Out>(
  key: Field<KeyIn, KeyOut>,
  value: Field<In, Out>,
  { maxEntries = DEFAULT_MAX_ENTRIES }: { maxEntries?: number } = {},
): Field<ReadonlyMap<KeyIn, In>, Map<KeyOut, Out>> {
  const describe = (name: string, part: Field) => ({
    name,
    type: checkedField(part, `A map's ${name}`).type,
    ...part.notes,
  });
  return field(
    { kind: 'map', key: describe('key', key), value: describe('value', value), maxEntries },
    mapCodec(key.type, key.codec, value.codec, maxEntries),
  );
}

/** Field types. GBK text and BinaryFormatter bodies are separate exports, so that bundles without them stay small. */
export const t = {
  ...littleEndian,
  /** The same numbers, big-endian. */
  be: numbers({ bigEndian: true }),
  /** A safe integer from 0, in fewer bytes when it is small. */
  varuint: field({ kind: 'varuint' }, varuintCodec),
  /** A safe integer, in fewer bytes when it is near 0. */
  varint: field({ kind: 'varint' }, varintCodec),
  /** A number that is rounded to a multiple of `step` on the wire. */
  quantized: (step: number): Field<number> => field({ kind: 'quantized', step }, quantizedCodec(step)),
  /** Radians in two bytes. Any finite number is written, and it is read as an angle from -π up to π. */
  angle: field({ kind: 'angle' }, angleCodec),
  bool: field({ kind: 'bool' }, boolCodec),
  /** BinaryWriter's string: a varint byte count and UTF-8. */
  string: field({ kind: 'string' }, stringCodec),
  /** BinaryWriter's char: one character as bare UTF-8. */
  char: field({ kind: 'char' }, charCodec),
  /** A .NET decimal, as text such as `'-12.50'`. */
  decimal: field({ kind: 'decimal' }, decimalCodec),
  /** One of these strings. Their order is part of the wire format, so add new ones at the end. */
  enum: enumOf,
  /** A value that may be left out. `null` is written as left out. */
  optional,
  /** A `Map`, whose keys are whole numbers, booleans or text. It holds up to 4,096 entries, or `maxEntries`. */
  map,
  /** Named fields as one nested object. */
  struct,
  /** Items of one type, after an `i32` count unless `length` says otherwise. */
  array,
  /** A group of fields that repeats while the body has room for a whole one. */
  repeat,
  /** Raw bytes, after an `i32` count unless `length` says otherwise. */
  bytes(length: FieldLength = littleEndian.i32): Field<Uint8Array> {
    const declared = lengthOf(length);
    return field({ kind: 'bytes', length: declared }, bytesCodec(declared));
  },
  /** Bytes that are written as zeros and skipped when read. */
  padding: (bytes: number): Field<undefined> => field({ kind: 'padding', bytes }, paddingCodec(bytes)),
  /** One byte, or several in hex, that must be there: a sub-category, for one. */
  fixed(bytes: number | string): Field<undefined> {
    if (typeof bytes === 'number' && (bytes & 0xff) !== bytes)
      throwPacketError(`${describeValue(bytes)} is not a byte.`);
    const hex = toHex(typeof bytes === 'number' ? Uint8Array.of(bytes) : fromHex(bytes));
    return field({ kind: 'fixed', hex }, fixedCodec(hex));
  },
};
