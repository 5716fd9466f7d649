import type { FieldType, Length } from '../../src/packets/index.js';

function lengthText(length: Length): string {
  if (length === 'rest') return '[…]';
  return `[${typeof length === 'number' ? length : typeText(length)}]`;
}

/** A type in a few characters: `u16`, `gbk[16]`, `f32[i32]`, `string?`. */
export function typeText(type: FieldType): string {
  switch (type.kind) {
    case 'int':
      return `${type.signed ? 'i' : 'u'}${type.bytes * 8}${type.bigEndian ? 'be' : ''}`;
    case 'float':
      return `f${type.bytes * 8}${type.bigEndian ? 'be' : ''}`;
    case 'gbk':
    case 'bytes':
      return type.kind + lengthText(type.length);
    case 'array':
      return typeText(type.of) + lengthText(type.length);
    case 'optional':
      return `${typeText(type.of)}?`;
    case 'map':
      return `map<${typeText(type.key.type)}, ${typeText(type.value.type)}>`;
    case 'quantized':
      return `quantized(${type.step})`;
    case 'padding':
      return `padding[${type.bytes}]`;
    case 'param':
      return type.holds === 'either' ? 'param' : `${type.holds} param`;
    default:
      return type.kind;
  }
}
