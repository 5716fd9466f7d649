import { fromHex, type IntType, type LeafType, type Length, stepSizeOf } from '../packets/index.js';
import { containerCode, GBK_CLASS, RUNTIME, type FieldCode, VALUES } from './code.js';
import { readCount, intLayoutArgs, writeCount } from './lengths.js';
import { literal } from './text.js';

const GBK = `${GBK_CLASS}.Codec`;

/** A field that is read by one expression and written by one call. */
const simple = (
  type: string,
  get: (label: string) => string,
  put: (origin: string, label: string) => string,
): FieldCode => ({
  type,
  read: (target, label) => [`${target} = ${get(label)};`],
  write: (origin, label) => [`${put(origin, label)};`],
});

/** A number that the wire rounds, which the runtime compares by this name. */
const rounded = (name: string, code: FieldCode, ...more: string[]): FieldCode => ({
  ...code,
  same: (ours, theirs, isRounded) => `${VALUES}.Same${name}(${[ours, theirs, ...more, isRounded].join(', ')})`,
});

const cast = (to: string, from: string, value: string): string => (to === from ? value : `(${to})${value}`);

/** The runtime's quick calls, by width, and the type that each takes. */
const NATIVE: Partial<Record<number, readonly [call: string, type: string]>> = {
  1: ['U8', 'byte'],
  2: ['U16', 'ushort'],
  4: ['I32', 'int'],
  8: ['I64', 'long'],
};

/** Whether it lies on the wire as its C# type does in memory. */
export const isNative = ({ bytes, bigEndian }: { bytes: number; bigEndian?: boolean }): boolean =>
  bytes in NATIVE && (bytes === 1 || !bigEndian);

/** The smallest type that holds it. 5 and 6 bytes take a `long` either way. */
function intTypeName({ bytes, signed }: IntType): string {
  if (bytes === 1) return signed ? 'sbyte' : 'byte';
  const name = bytes === 2 ? 'short' : bytes <= 4 ? 'int' : 'long';
  return signed || bytes === 5 || bytes === 6 ? name : `u${name}`;
}

function intCode(int: IntType): FieldCode {
  const type = intTypeName(int);
  const [call, taken] = (isNative(int) && NATIVE[int.bytes]) || ['Int', 'long'];
  const rest = (label: string) => (call === 'Int' ? `${intLayoutArgs(int)}, ${label}` : label);
  return simple(
    type,
    (label) => cast(type, taken, `reader.${call}(${rest(label)})`),
    (origin, label) => `writer.${call}(${cast(taken, type, origin)}${call === 'Int' ? `, ${rest(label)}` : ''})`,
  );
}

/** A type that the runtime reads and writes by its own name, such as `String`. */
const named = (name: string, canFail: boolean, type = name.toLowerCase()): FieldCode =>
  simple(
    type,
    (label) => `reader.${name}(${label})`,
    (origin, label) => `writer.${name}(${origin}${canFail ? `, ${label}` : ''})`,
  );

/** The runtime's `StepSize`, with the fraction that the server uses. */
export function stepSizeCode(declared: number): string {
  const { step, numerator, denominator } = stepSizeOf(declared);
  return `new ${RUNTIME}.StepSize(${step}d, ${numerator}d, ${denominator}d)`;
}

function quantizedCode(step: number): FieldCode {
  const size = stepSizeCode(step);
  return simple(
    'double',
    (label) => `reader.Quantized(${size}, ${label})`,
    (origin, label) => `writer.Quantized(${origin}, ${size}, ${label})`,
  );
}

/** A field of the generated enum `type`, which has `count` members. */
export const enumCode = (type: string, count: number): FieldCode =>
  simple(
    type,
    (label) => `(${type})reader.EnumIndex(${count}, ${label})`,
    (origin, label) => `writer.EnumIndex((int)${origin}, ${count}, ${label})`,
  );

function gbkCode(length: Length, replacement: string): FieldCode {
  const text = (read: (label: string) => string, write: string, layout: string): FieldCode =>
    simple('string', read, (origin, label) => `${GBK}.${write}(writer, ${origin}, ${replacement}, ${layout}${label})`);
  if (length === 'rest') return text((label) => `${GBK}.ReadPlain(reader, ${label})`, 'WritePlain', '');
  if (typeof length === 'number')
    return text((label) => `${GBK}.ReadPadded(reader, ${length}, ${label})`, 'WritePadded', `${length}, `);
  const read = (label: string) => `${GBK}.Read(reader, ${readCount(length, 1, label)}, ${label})`;
  return text(read, 'WriteCounted', length.kind === 'varuint' ? '' : `${intLayoutArgs(length)}, `);
}

const fixedCode = (hex: string): FieldCode => {
  const bytes = literal(Array.from(fromHex(hex), (byte) => String.fromCharCode(byte)).join(''));
  return { read: (_, label) => [`reader.Fixed(${bytes}, ${label});`], write: () => [`writer.Fixed(${bytes});`] };
};

function paramCode({ holds, signed = false, replacement }: LeafType & { kind: 'param' }): FieldCode {
  if (holds === 'text') {
    return simple(
      'string',
      (label) => `${GBK}.ReadTextParam(reader, ${label})`,
      (origin, label) => `${GBK}.WriteTextParam(writer, ${origin}, ${literal(replacement)}, ${label})`,
    );
  }
  if (holds === 'either') {
    const code = simple(
      `${RUNTIME}.Param`,
      (label) => `${GBK}.ReadParam(reader, ${signed}, ${label})`,
      (origin, label) => `${GBK}.WriteParam(writer, ${origin}, ${literal(replacement)}, ${signed}, ${label})`,
    );
    return { ...code, same: (ours, theirs) => `${ours}.Number == ${theirs}.Number && ${ours}.Text == ${theirs}.Text` };
  }
  const [tag, number] = [fixedCode('64'), intCode({ kind: 'int', bytes: 4, signed })];
  return {
    type: number.type,
    read: (target, label) => [...tag.read(target, label), ...number.read(target, label)],
    write: (origin, label) => [...tag.write(origin, label), ...number.write(origin, label)],
  };
}

// prettier-ignore
const HELD_TYPES: Readonly<Record<string, string>> = {
  bool: 'bool', byte: 'byte', sbyte: 'sbyte', char: 'char', decimal: 'decimal', string: 'string',
  int16: 'short', uint16: 'ushort', int32: 'int', uint32: 'uint', int64: 'long', uint64: 'ulong',
  float32: 'float', float64: 'double', DateTime: 'global::System.DateTime', TimeSpan: 'global::System.TimeSpan',
};

/** An annotated source may name a class of the game's own, which is read as plain data. */
function heldType(holds: string): string | undefined {
  if (/^(Vector[234]|Quaternion|Color)Carrier$/.test(holds)) return `${RUNTIME}.Carriers.${holds}`;
  const item = holds.replace(/\[\]$/, '');
  return Object.hasOwn(HELD_TYPES, item) ? `${HELD_TYPES[item] ?? ''}${holds.slice(item.length)}` : undefined;
}

function objectCode(holds = ''): FieldCode {
  const type = heldType(holds);
  const code = simple(
    type ?? 'object',
    (label) => `${RUNTIME}.ObjectCodec.Read${type ? `<${type}>` : ''}(reader, ${label})`,
    (origin, label) => `${RUNTIME}.ObjectCodec.Write(writer, ${origin}, ${label})`,
  );
  return { ...code, same: (ours, theirs) => `object.Equals(${ours}, ${theirs})` };
}

export const needsGbk = (type: LeafType): boolean =>
  type.kind === 'gbk' || (type.kind === 'param' && type.holds !== 'number');

/** `depth` keeps the locals of nested containers apart. */
export function leafCode(type: Exclude<LeafType, { kind: 'enum' }>, depth: number): FieldCode {
  switch (type.kind) {
    case 'int':
      return intCode(type);
    case 'varuint':
      return named('VarUInt', true, 'long');
    case 'varint':
      return named('VarInt', true, 'long');
    case 'quantized':
      return rounded('Quantized', quantizedCode(type.step), `${type.step}d`);
    case 'angle':
      return rounded('Angle', named('Angle', true, 'double'));
    case 'template':
      return intCode({ kind: 'int', bytes: 4, signed: false });
    case 'float': {
      const { bytes, bigEndian = false } = type;
      const code = simple(
        bytes === 4 ? 'float' : 'double',
        (label) => `reader.F${bytes * 8}(${bigEndian}, ${label})`,
        (origin) => `writer.F${bytes * 8}(${origin}, ${bigEndian})`,
      );
      return rounded('Float', code);
    }
    case 'bool':
      return named('Bool', false);
    case 'decimal':
      return named('Decimal', false);
    case 'char':
      return named('Char', true);
    case 'string':
      return named('String', true);
    case 'bytes':
      return {
        ...containerCode('Array', named('Byte', false), depth),
        type: 'byte[]',
        read: (target, label) => [`${target} = reader.Block<byte>(${readCount(type.length, 1, label)}, 1, ${label});`],
        write: (origin, label) => [writeCount(type.length, origin, label), `writer.Block(${origin}, 1);`],
      };
    case 'padding':
      return {
        read: (_, label) => [`reader.Take(${type.bytes}, ${label});`],
        write: () => [`writer.Zeros(${type.bytes});`],
      };
    case 'fixed':
      return fixedCode(type.hex);
    case 'gbk':
      return gbkCode(type.length, literal(type.replacement));
    case 'param':
      return paramCode(type);
    case 'object':
      return objectCode(type.holds);
  }
}
