// What makes a packet fast: each container gets a function of its own, which the engine specialises to that one
// layout. The generated code only arranges calls to the codecs, checks the bounds of a run of numbers once, and builds
// each object with one literal. It names no field: after a misfit, the plain codec runs again to find it.
import type { Codec, ArrayItems, MapEntries, StructMember, ScalarAccess } from './codec.js';
import { isList, isRecord } from './containers.js';
import { repeatedKey } from './map.js';
import { misfit } from './misfit.js';
import { readPresence, writePresence } from './optional.js';

export type CompiledCodec = Pick<Codec, 'read' | 'write'>;

/** Makes each source unique. Engines share type feedback between functions of equal source, which slows them. */
let serial = 0;

/** Reads a varuint of up to three bytes into `x`. A longer one, like one that is cut short, leaves `at` past the end. */
const READ_SMALL = `at = reader.at;
  if ((x = bytes[at++]) >= 0x80 && (x = (x & 0x7f) | (bytes[at++] << 7)) >= 0x4000
    && (x = (x & 0x3fff) | (bytes[at++] << 14)) >= 0x200000) at = reader.end + 1;`;

/** A struct with up to so many optionals gets a literal for each way in which they can be present. */
const OPTIONALS_IN_LITERALS = 3;

/** The source of one codec's two functions, and the values that it refers to. */
class CodecSource {
  readonly read: string[] = [];
  readonly write: string[] = [];
  readonly #constants: unknown[] = [];

  /** The name by which the source can use `value`. */
  use(value: unknown): string {
    return `c${this.#constants.push(value) - 1}`;
  }

  /** Adds a value of `codec`, which is read into `target` and written from `origin`. */
  value(codec: Codec, target: string, origin: string): void {
    if (codec.scalar) {
      this.run(codec.min);
      this.scalar(codec.scalar, 0, target, origin);
      return;
    }
    const { read, write } = generate(codec);
    const call = `${this.use(read)}(reader)`;
    if (!codec.fromSmall) this.read.push(`${target} = ${call};`);
    else
      this.read.push(
        READ_SMALL,
        `${target} = at > reader.end ? ${call} : (reader.at = at, ${this.use(codec.fromSmall)}(x));`,
      );
    this.write.push(`${this.use(write)}(writer, ${origin});`);
  }

  run(size: number): void {
    this.read.push(`at = reader.take(${size});`);
    this.write.push(`at = writer.reserve(${size}); view = writer.view;`);
  }

  scalar({ get, set, fits }: ScalarAccess<unknown>, offset: number, target: string, origin: string): void {
    this.read.push(`${target} = ${this.use(get)}(view, at + ${offset});`);
    this.write.push(`x = ${origin}; if (!${this.use(fits)}(x)) no(); ${this.use(set)}(view, at + ${offset}, x);`);
  }

  build(): CompiledCodec {
    const source = `'use strict'; // ${serial++}
      const [${this.#constants.map((_, index) => `c${index}`).join()}] = constants;
      return {
        read(reader) { const { view, bytes } = reader; let at, x; ${this.read.join('\n')} },
        write(writer, value) { let view, at, x; ${this.write.join('\n')} },
      };`;
    // eslint-disable-next-line @typescript-eslint/no-implied-eval -- names enter the source only as JSON strings
    const make = new Function('constants', 'no', source) as (constants: unknown[], no: () => never) => CompiledCodec;
    return make(this.#constants, () => misfit('changed while it was being written'));
  }
}

/** The size of the unbroken run of scalars that starts at `first`. */
function runSize(members: readonly StructMember[], first: number): number {
  let size = 0;
  for (let index = first; members[index]?.codec.scalar; index++) size += members[index]?.codec.min ?? 0;
  return size;
}

/** A field of a struct that has been read into `variable`. */
interface ReadField {
  name: string;
  variable: string;
  isOptional: boolean;
}

/** In a literal, only the computed form of this one name makes a property. */
const propertyOf = ({ name, variable }: ReadField): string =>
  `${name === '__proto__' ? '["__proto__"]' : JSON.stringify(name)}: ${variable}`;

/** Returns an object of the fields that are present, in their order. A key that is added later costs an allocation. */
function returnObject(fields: ReadField[]): string {
  const optionals = fields.filter(({ isOptional }) => isOptional);
  const [optional] = optionals;
  if (!optional) return `return { ${fields.map(propertyOf).join()} };`;
  const before = fields.slice(0, fields.indexOf(optional));
  const after = fields.slice(before.length + 1);
  if (optionals.length <= OPTIONALS_IN_LITERALS) {
    return `if (${optional.variable} === undefined) { ${returnObject([...before, ...after])} }
      ${returnObject([...before, { ...optional, isOptional: false }, ...after])}`;
  }
  const additions = [optional, ...after].map((field) => {
    const { name, variable } = field;
    const addition =
      name === '__proto__'
        ? `result = { ...result, ${propertyOf(field)} };`
        : `result[${JSON.stringify(name)}] = ${variable};`;
    return field.isOptional ? `if (${variable} !== undefined) ${addition}` : addition;
  });
  return `let result = { ${before.map(propertyOf).join()} }; ${additions.join('\n')} return result;`;
}

function generateStruct(members: readonly StructMember[]): CompiledCodec {
  const source = new CodecSource();
  const fields: ReadField[] = [];
  source.write.push(`if (!${source.use(isRecord)}(value)) no();`);
  let offset = 0;
  for (const [index, { name, codec, bytesAfter }] of members.entries()) {
    const key = JSON.stringify(name);
    const target = `const v${index}`;
    if (!codec.valueless) fields.push({ name, variable: `v${index}`, isOptional: codec.optional !== undefined });
    if (codec.scalar) {
      if (offset === 0) source.run(runSize(members, index));
      source.scalar(codec.scalar, offset, target, `value[${key}]`);
      offset += codec.min;
      continue;
    }
    offset = 0;
    if (bytesAfter > 0) source.read.push(`reader.end -= ${bytesAfter};`);
    source.value(codec, target, `value[${key}]`);
    if (bytesAfter > 0) source.read.push(`reader.end += ${bytesAfter};`);
  }
  source.read.push(returnObject(fields));
  return source.build();
}

function generateArray({ codec, length }: ArrayItems): CompiledCodec {
  const source = new CodecSource();
  const isCountExact = length.kind !== 'rest' || codec.size === 'fixed';
  source.read.push(
    `const count = ${source.use(length.read)}(reader, ${codec.min});`,
    `const values = ${isCountExact ? 'new Array(count)' : '[]'};`,
    `for (let i = 0; ${isCountExact ? 'i < count' : `reader.end - reader.at >= ${codec.min}`}; i++) {`,
  );
  source.write.push(
    `if (!${source.use(isList)}(value)) no();`,
    `const count = value.length; ${source.use(length.write)}(writer, count);`,
    'for (let i = 0; i < count; i++) {',
  );
  source.value(codec, 'values[i]', 'value[i]');
  source.read.push('} return values;');
  source.write.push('}');
  return source.build();
}

function generateMap({ key, value, readCount, writeCount }: MapEntries): CompiledCodec {
  const source = new CodecSource();
  source.read.push(
    `const map = new Map(), count = ${source.use(readCount)}(reader);`,
    'for (let i = 0; i < count; i++) {',
  );
  source.write.push(
    `const map = ${source.use(writeCount)}(writer, value), items = map.values();`,
    'for (const key of map.keys()) { const item = items.next().value;',
  );
  source.value(key, 'const key', 'key');
  source.value(value, 'const item', 'item');
  source.read.push(`if (map.set(key, item).size === i) ${source.use(repeatedKey)}(key);`, '} return map;');
  source.write.push('}');
  return source.build();
}

function generateOptional(inner: Codec): CompiledCodec {
  const source = new CodecSource();
  source.read.push(`if (!${source.use(readPresence)}(reader)) return undefined;`);
  source.write.push(`if (!${source.use(writePresence)}(writer, value)) return;`);
  source.value(inner, 'const present', 'value');
  source.read.push('return present;');
  return source.build();
}

function generate(codec: Codec): CompiledCodec {
  if (codec.optional) return generateOptional(codec.optional);
  if (codec.entries) return generateMap(codec.entries);
  if (codec.members) return generateStruct(codec.members);
  return codec.items ? generateArray(codec.items) : codec;
}

let mayGenerate = true;

/** A faster equivalent of `codec`, or `codec` itself where a content security policy forbids generated code. */
export function compile(codec: Codec): CompiledCodec {
  try {
    if (mayGenerate) return generate(codec);
  } catch (error) {
    if (!(error instanceof EvalError)) throw error;
    mayGenerate = false;
  }
  return codec;
}
