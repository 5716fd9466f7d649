import type { Codec } from './codecs/codec.js';
import { arrayCodec, mayFitTest, structCodec } from './codecs/containers.js';
import { gbkCodec, paramCodec } from './codecs/gbk.js';
import { bigintCodec, boolCodec, decimalCodec, floatCodec, numberCodec, u32 } from './codecs/numbers.js';
import { bytesCodec, fixedCodec, paddingCodec } from './codecs/raw.js';
import { charCodec, stringCodec } from './codecs/text.js';
import type { FieldDescription, LeafType, PlainValue, Signature } from './description.js';
import { anyObjectCodec } from './formatter/field.js';

/** A described field with the codec that reads it. */
export type ResolvedField = { field: FieldDescription } & (
  | { is: 'leaf'; codec: Codec<PlainValue | undefined> }
  | { is: 'struct'; codec: Codec; members: ResolvedMember[] }
  | { is: 'array'; codec: ReturnType<typeof arrayCodec>; item: ResolvedField }
);

/** A field of a struct, and the bytes that it must leave for the fields after it. */
export interface ResolvedMember {
  resolved: ResolvedField;
  bytesAfter: number;
}

const SIMPLE = { bool: boolCodec, char: charCodec, decimal: decimalCodec, string: stringCodec, template: u32 };

function leafCodec(type: LeafType): Codec<PlainValue | undefined> {
  switch (type.kind) {
    case 'int':
      return type.bytes > 6 ? bigintCodec(type) : numberCodec(type);
    case 'float':
      return floatCodec(type.bytes, type.bigEndian);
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
  if (type.kind === 'struct') return { is: 'struct', field, ...resolveMembers(type.fields) };
  if (type.kind !== 'array') return { is: 'leaf', field, codec: leafCodec(type) };
  const item = resolveField({ ...field, type: type.of });
  return { is: 'array', field, item, codec: arrayCodec(item.codec, type.length) };
}

/** The codecs of a described signature. No code is generated, so this works under any content security policy. */
export function resolveSignature({ fields }: Signature) {
  const { codec, members } = resolveMembers(fields);
  return { codec, members, mayFit: mayFitTest(codec) };
}
