import type { Codec } from '../codecs/codec.js';
import { arrayCodec, isList, isRecord } from '../codecs/containers.js';
import { throwPacketError, mustBe, describeValue, rethrowAt } from '../codecs/misfit.js';
import { decimalWords, i32 } from '../codecs/numbers.js';
import { stringCodec } from '../codecs/text.js';
import type { Writer } from '../codecs/writer.js';
import { dateData, PRIMITIVES, RECORD, type Primitive } from './primitives.js';

const CARRIERS = {
  Vector2Carrier: ['x', 'y'],
  Vector3Carrier: ['x', 'y', 'z'],
  Vector4Carrier: ['x', 'y', 'z', 'w'],
  QuaternionCarrier: ['x', 'y', 'z', 'w'],
  ColorCarrier: ['r', 'g', 'b', 'a'],
} as const;

type Primitives = { [K in keyof typeof PRIMITIVES]: ReturnType<(typeof PRIMITIVES)[K]['codec']['read']> };

/** The .NET types that can be written as a BinaryFormatter body, each with its value. */
export type FormatterValues = Primitives & {
  [K in keyof Primitives as `${K}[]`]: K extends 'byte' ? Uint8Array : Primitives[K][];
} & { [K in keyof typeof CARRIERS]: Record<(typeof CARRIERS)[K][number], number> } & {
  string: string;
  'string[]': (string | null)[];
};

type WriteValue = Codec['write'];

const ROOT_ID = 1;
const LIBRARY_ID = 2;
const CARRIER_LIBRARY = 'DarkRiftAPI, Version=1.0.6197.33390, Culture=neutral, PublicKeyToken=null';

function record(writer: Writer, kind: number, ...words: number[]): void {
  writer.byte(kind);
  for (const word of words) i32.write(writer, word);
}

/** A class whose members are all primitives. With a `library` it is DarkRift's, otherwise .NET's own. */
function writeClass(writer: Writer, name: string, members: [string, Primitive, unknown][], library?: string): void {
  if (library) {
    record(writer, RECORD.library, LIBRARY_ID);
    stringCodec.write(writer, library);
  }
  record(writer, library ? RECORD.class : RECORD.systemClass, ROOT_ID);
  stringCodec.write(writer, name);
  i32.write(writer, members.length);
  for (const [member] of members) stringCodec.write(writer, member);
  writer.zeros(members.length);
  for (const [, { code }] of members) writer.byte(code);
  if (library) i32.write(writer, LIBRARY_ID);
  for (const [member, { codec }, value] of members) {
    try {
      codec.write(writer, value);
    } catch (error) {
      rethrowAt(library ? `.${member}` : '', error);
    }
  }
}

function boxMembers(primitive: Primitive, value: unknown): [string, Primitive, unknown][] {
  const { decimal, int32, int64, uint64, DateTime, TimeSpan } = PRIMITIVES;
  if (primitive === decimal) {
    const [lo, mid, hi, flags] = decimalWords(value);
    return Object.entries({ flags, hi, lo, mid }).map(([name, word]) => [name, int32, word | 0]);
  }
  const ticks = isRecord(value) ? value.ticks : undefined;
  if (primitive === TimeSpan) return [['_ticks', int64, ticks]];
  if (primitive !== DateTime) return [['m_value', primitive, value]];
  return [
    ['ticks', int64, ticks],
    ['dateData', uint64, dateData(value)],
  ];
}

function writeString(writer: Writer, value: unknown, id = ROOT_ID): void {
  record(writer, RECORD.string, id);
  stringCodec.write(writer, value);
}

/** As .NET does, it writes a repeated string once and neighbouring nulls as a run. */
function writeStrings(writer: Writer, value: unknown): void {
  if (!isList(value)) mustBe('an array', value);
  record(writer, RECORD.stringArray, ROOT_ID, value.length);
  const ids = new Map<unknown, number>();
  for (let index = 0; index < value.length;) {
    let nulls = 0;
    while (value[index + nulls] === null) nulls++;
    const item = value[index];
    const known = ids.get(item);
    if (nulls > 0xff) record(writer, RECORD.manyNulls, nulls);
    else if (nulls > 0) writer.append(nulls > 1 ? Uint8Array.of(RECORD.fewNulls, nulls) : Uint8Array.of(RECORD.null));
    else if (known) record(writer, RECORD.reference, known);
    else {
      const id = ROOT_ID + 1 + ids.size;
      ids.set(item, id);
      writeString(writer, item, id);
    }
    index += nulls || 1;
  }
}

const ROOTS = new Map<string, WriteValue>([
  ['string', writeString],
  ['string[]', writeStrings],
]);
for (const [name, primitive] of Object.entries<Primitive>(PRIMITIVES)) {
  ROOTS.set(name, (writer, value) => writeClass(writer, primitive.box, boxMembers(primitive, value)));
  const items = arrayCodec(primitive.codec, 'rest');
  ROOTS.set(`${name}[]`, (writer, value) => {
    record(writer, RECORD.primitiveArray, ROOT_ID, isList(value) ? value.length : 0);
    writer.byte(primitive.code);
    items.write(writer, value);
  });
}
for (const [name, members] of Object.entries<readonly string[]>(CARRIERS)) {
  ROOTS.set(name, (writer, value) => {
    if (!isRecord(value)) mustBe(`{ ${members.join(', ')} }`, value);
    const floats = members.map((member): [string, Primitive, unknown] => [member, PRIMITIVES.float32, value[member]]);
    writeClass(writer, name, floats, CARRIER_LIBRARY);
  });
}

/** What writes a whole stream that holds one value of `type`. */
export function streamWriter(type: unknown): WriteValue {
  const writeRoot = typeof type === 'string' ? ROOTS.get(type) : undefined;
  if (!writeRoot) {
    throwPacketError(
      `${describeValue(type)} cannot be written. Use a primitive such as int32, a flat array, string or a carrier.`,
    );
  }
  return (writer, value) => {
    record(writer, RECORD.header, ROOT_ID, -1, 1, 0);
    writeRoot(writer, value);
    writer.byte(RECORD.end);
  };
}
