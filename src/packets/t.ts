import { fromHex, toHex } from './bytes.js';
import type { Codec } from './codecs/codec.js';
import { arrayCodec } from './codecs/containers.js';
import { throwPacketError, describeValue } from './codecs/misfit.js';
import { bigintCodec, boolCodec, decimalCodec, floatCodec, numberCodec } from './codecs/numbers.js';
import { bytesCodec, fixedCodec, paddingCodec } from './codecs/raw.js';
import { charCodec, stringCodec } from './codecs/text.js';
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

/** Field types. GBK text and BinaryFormatter bodies are separate exports, so that bundles without them stay small. */
export const t = {
  ...littleEndian,
  /** The same numbers, big-endian. */
  be: numbers({ bigEndian: true }),
  bool: field({ kind: 'bool' }, boolCodec),
  /** BinaryWriter's string: a varint byte count and UTF-8. */
  string: field({ kind: 'string' }, stringCodec),
  /** BinaryWriter's char: one character as bare UTF-8. */
  char: field({ kind: 'char' }, charCodec),
  /** A .NET decimal, as text such as `'-12.50'`. */
  decimal: field({ kind: 'decimal' }, decimalCodec),
  /** Named fields as one nested object. */
  struct,
  /** Items of one type, after an `i32` count unless `length` says otherwise. */
  array,
  /** A group of fields that repeats while the body has room for a whole one. */
  repeat: <F extends Fields>(group: F) => array(struct(group), 'rest'),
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
