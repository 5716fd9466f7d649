import type { Codec } from './codecs/codec.js';
import { arrayCodec, screenOf, structCodec } from './codecs/containers.js';
import { gbkCodec, paramCodec } from './codecs/gbk.js';
import { bigintCodec, boolCodec, decimalCodec, floatCodec, numberCodec, u32 } from './codecs/numbers.js';
import { bytesCodec, fixedCodec, paddingCodec } from './codecs/raw.js';
import { charCodec, stringCodec } from './codecs/text.js';
import type { FieldDescription, LeafType, Signature } from './description.js';
import { anyObjectCodec } from './formatter/field.js';
import type { PlainValue } from './inspection.js';

/** A described field with the codec that reads it. */
export type Plan = { field: FieldDescription } & (
  | { is: 'leaf'; codec: Codec<PlainValue | undefined> }
  | { is: 'struct'; codec: Codec; members: { plan: Plan; reserve: number }[] }
  | { is: 'array'; codec: ReturnType<typeof arrayCodec>; item: Plan }
);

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

function planMembers(fields: FieldDescription[]) {
  const plans = fields.map(planField);
  const codec = structCodec(plans.map((plan) => ({ name: plan.field.name, codec: plan.codec })));
  return { codec, members: plans.map((plan, index) => ({ plan, reserve: codec.members[index]?.reserve ?? 0 })) };
}

function planField(field: FieldDescription): Plan {
  const { type } = field;
  if (type.kind === 'struct') return { is: 'struct', field, ...planMembers(type.fields) };
  if (type.kind !== 'array') return { is: 'leaf', field, codec: leafCodec(type) };
  const item = planField({ ...field, type: type.of });
  return { is: 'array', field, item, codec: arrayCodec(item.codec, type.length) };
}

/** The codecs of a described signature. No code is generated, so this works under any content security policy. */
export function planSignature({ fields }: Signature) {
  const { codec, members } = planMembers(fields);
  return { codec, members, screen: screenOf(codec) };
}
