import type { Codec } from './codecs/codec.js';
import { arrayCodec, mayFitTest, structCodec } from './codecs/containers.js';
import { enumCodec } from './codecs/enum.js';
import { gbkCodec, paramCodec } from './codecs/gbk.js';
import { mapCodec } from './codecs/map.js';
import { bigintCodec, boolCodec, decimalCodec, floatCodec, numberCodec, u32 } from './codecs/numbers.js';
import { optionalCodec } from './codecs/optional.js';
import { bytesCodec, fixedCodec, paddingCodec } from './codecs/raw.js';
import { angleCodec, quantizedCodec } from './codecs/steps.js';
import { charCodec, stringCodec } from './codecs/text.js';
import { varintCodec, varuintCodec } from './codecs/varint.js';
import type { FieldDescription, LeafType, Length, PlainValue, Signature } from './description.js';
import { anyObjectCodec } from './formatter/field.js';

/** A described field with the codec that reads it. */
export type ResolvedField = { field: FieldDescription } & (
  | { is: 'leaf'; type: LeafType; codec: Codec<PlainValue | undefined> }
  | { is: 'struct'; codec: Codec; members: ResolvedMember[] }
  | { is: 'array'; codec: ReturnType<typeof arrayCodec>; item: ResolvedField; length: Length }
  | { is: 'optional'; codec: Codec; inner: ResolvedField }
  | { is: 'map'; codec: ReturnType<typeof mapCodec>; key: ResolvedField; value: ResolvedField; maxEntries: number }
);

/** A field of a struct, and the bytes that it must leave for the fields after it. */
export interface ResolvedMember {
  resolved: ResolvedField;
  bytesAfter: number;
}

const SIMPLE = {
  varuint: varuintCodec,
  varint: varintCodec,
  angle: angleCodec,
  bool: boolCodec,
  char: charCodec,
  decimal: decimalCodec,
  string: stringCodec,
  template: u32,
};

function leafCodec(type: LeafType): Codec<PlainValue | undefined> {
  switch (type.kind) {
    case 'int':
      return type.bytes > 6 ? bigintCodec(type) : numberCodec(type);
    case 'float':
      return floatCodec(type.bytes, type.bigEndian);
    case 'quantized':
      return quantizedCodec(type.step);
    case 'enum':
      return enumCodec(type.values);
    case 'gbk':
      return gbkCodec(type.length);
    case 'bytes':
      return bytesCodec(type.length);
    case 'padding':
      return paddingCodec(type.bytes);
    case 'fixed':
      return fixedCodec(type.hex);
    case 'param':
      return paramCodec(type);
    case 'object':
      return anyObjectCodec();
    default:
      return SIMPLE[type.kind];
  }
}

function resolveMembers(fields: FieldDescription[]) {
  const resolvedFields = fields.map(resolveField);
  const codec = structCodec(resolvedFields.map((resolved) => ({ name: resolved.field.name, codec: resolved.codec })));
  return {
    codec,
    members: resolvedFields.map((resolved, index) => ({ resolved, bytesAfter: codec.members[index]?.bytesAfter ?? 0 })),
  };
}

function resolveField(field: FieldDescription): ResolvedField {
  const { type } = field;
  switch (type.kind) {
    case 'struct':
      return { is: 'struct', field, ...resolveMembers(type.fields) };
    case 'array': {
      const item = resolveField({ ...field, type: type.of });
      return { is: 'array', field, item, length: type.length, codec: arrayCodec(item.codec, type.length) };
    }
    case 'optional': {
      const inner = resolveField({ ...field, type: type.of });
      return { is: 'optional', field, inner, codec: optionalCodec(inner.codec) };
    }
    case 'map': {
      const [key, value] = [resolveField(type.key), resolveField(type.value)];
      const { maxEntries } = type;
      const codec = mapCodec(type.key.type, key.codec, value.codec, maxEntries);
      return { is: 'map', field, key, value, maxEntries, codec };
    }
    default:
      return { is: 'leaf', field, type, codec: leafCodec(type) };
  }
}

/** The codecs of a described signature. No code is generated, so this works under any content security policy. */
export function resolveSignature({ fields }: Signature) {
  const { codec, members } = resolveMembers(fields);
  return { codec, members, mayFit: mayFitTest(codec) };
}
