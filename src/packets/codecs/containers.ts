import type { Length } from '../description.js';
import type { Codec, ArrayItems, StructMember } from './codec.js';
import { lengthCodec, sizeOfRun } from './length.js';
import { throwPacketError, mustBe, rethrowAt } from './misfit.js';
import type { Reader } from './reader.js';

export type StructCodec = Codec<Record<string, unknown>> & { readonly members: readonly StructMember[] };

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

/** Arrays and typed arrays. */
export const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value);

/** After a misfit, the reader stands at the start of the innermost field that failed: that is how far it got. */
export function readOrRewind<Out>(reader: Reader, codec: Codec<Out>): Out {
  const start = reader.at;
  try {
    return codec.read(reader);
  } catch (error) {
    if (!(codec.members ?? codec.items ?? codec.entries ?? codec.optional)) reader.at = start;
    throw error;
  }
}

/** Runs `read` with the last `bytesAfter` bytes hidden from it, because later fields need them. */
export function readMember<T>(reader: Reader, bytesAfter: number, read: () => T): T {
  reader.end -= bytesAfter;
  const value = read();
  reader.end += bytesAfter;
  return value;
}

export function structCodec(fields: readonly { name: string; codec: Codec }[]): StructCodec {
  const min = fields.reduce((sum, { codec }) => sum + codec.min, 0);
  let after = min;
  const members = fields.map(({ name, codec }) => {
    if (codec.optional && name in Object.prototype) {
      throwPacketError(`An optional field cannot be named "${name}", because every object has that key.`);
    }
    after -= codec.min;
    return { name, codec, bytesAfter: codec.size === 'rest' ? after : 0 };
  });
  const has = (size: Codec['size']) => fields.some(({ codec }) => codec.size === size);
  return {
    min,
    size: has('rest') ? 'rest' : has('variable') ? 'variable' : 'fixed',
    members,
    read(reader) {
      const entries: [string, unknown][] = [];
      for (const member of members) {
        try {
          const value = readMember(reader, member.bytesAfter, () => readOrRewind(reader, member.codec));
          if (value !== undefined) entries.push([member.name, value]);
        } catch (error) {
          rethrowAt(`.${member.name}`, error);
        }
      }
      return Object.fromEntries(entries);
    },
    write(writer, value) {
      if (!isRecord(value)) mustBe('an object', value);
      for (const { name, codec } of members) {
        try {
          codec.write(writer, value[name]);
        } catch (error) {
          rethrowAt(`.${name}`, error);
        }
      }
    },
  };
}

/** Calls `read` once an item. A repeat goes on while the body has room for one more. */
export function readItems<T>(reader: Reader, { codec: item, length }: ArrayItems, read: (index: number) => T): T[] {
  const values: T[] = [];
  const most = length.read(reader, item.min);
  while (values.length < most && (length.kind !== 'rest' || reader.end - reader.at >= item.min)) {
    try {
      values.push(read(values.length));
    } catch (error) {
      rethrowAt(`[${values.length}]`, error);
    }
  }
  return values;
}

export function arrayCodec<Out>(item: Codec<Out>, declared: Length): Codec<Out[]> & { items: ArrayItems } {
  // Otherwise a few bytes could claim millions of items.
  if (item.min === 0) throwPacketError('Each item of an array or a repeat must take at least one byte.');
  const length = lengthCodec(declared);
  const items = { codec: item, length };
  return {
    min: length.min(item.min),
    size: item.size === 'fixed' || length.kind === 'rest' ? sizeOfRun(length) : item.size,
    items,
    read: (reader) => readItems(reader, items, () => readOrRewind(reader, item)),
    write(writer, value) {
      if (!isList(value)) mustBe('an array', value);
      length.write(writer, value.length);
      for (let index = 0; index < value.length; index++) {
        try {
          item.write(writer, value[index]);
        } catch (error) {
          rethrowAt(`[${index}]`, error);
        }
      }
    },
  };
}

/** The first byte of each run of fixed bytes whose place is known. */
export function fixedBytesOf(members: readonly StructMember[]): { offset: number; byte: number }[] {
  const fixedBytes = [];
  let offset = 0;
  for (const { codec } of members) {
    if (codec.size !== 'fixed') break;
    const byte = codec.valueless?.bytes?.[0];
    if (byte !== undefined) fixedBytes.push({ offset, byte });
    offset += codec.min;
  }
  return fixedBytes;
}

/** A quick test of whether a body could be this struct, by its size and its fixed bytes. */
export function mayFitTest({
  min,
  size,
  members,
}: StructCodec): (bytes: Uint8Array, at: number, end: number) => boolean {
  const fixedBytes = fixedBytesOf(members);
  const max = size === 'fixed' ? min : Infinity;
  return (bytes, at, end) =>
    end - at >= min && end - at <= max && fixedBytes.every((fixed) => bytes[at + fixed.offset] === fixed.byte);
}
