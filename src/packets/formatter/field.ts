import type { Codec } from '../codecs/codec.js';
import { isRecord } from '../codecs/containers.js';
import { mustBe } from '../codecs/misfit.js';
import { Reader } from '../codecs/reader.js';
import { borrowWriter, returnWriter } from '../codecs/writer.js';
import { field, type Field } from '../field.js';
import type { PlainValue } from '../description.js';
import { readStream, type FormatterLimits } from './read.js';
import { streamWriter, type FormatterValues } from './write.js';

/** A value with the .NET type to write it as. */
export type TypedValue = {
  [K in keyof FormatterValues]: { type: K; value: FormatterValues[K] };
}[keyof FormatterValues];

export function anyObjectCodec(limits?: FormatterLimits): Codec<PlainValue> {
  return {
    min: 0,
    size: 'rest',
    read: (reader) => readStream(reader, limits),
    write(writer, typed) {
      if (!isRecord(typed) || !('type' in typed)) mustBe("{ type, value }, such as { type: 'int32', value: 7 }", typed);
      streamWriter(typed.type)(writer, typed.value);
    },
  };
}

function typedObjectCodec(type: string, limits?: FormatterLimits): Codec<PlainValue> {
  const write = streamWriter(type);
  return {
    min: 0,
    size: 'rest',
    write,
    // A client may send any structure under any name. Writing it as `type` checks that it has that type.
    read(reader) {
      const writer = borrowWriter();
      try {
        write(writer, readStream(reader, limits));
        return readStream(new Reader(writer.window(writer.start, writer.at - writer.start)), limits);
      } finally {
        returnWriter(writer);
      }
    },
  };
}

/** A version-0 DarkRift body that holds one value of a .NET type, such as `'int32'` or `'Vector3Carrier'`. */
export function binaryFormatter<T extends keyof FormatterValues>(
  type: T,
  limits?: FormatterLimits,
): Field<FormatterValues[T]>;
/** A version-0 DarkRift body of any type. It is read as plain data, and written from `{ type, value }`. */
export function binaryFormatter(type?: 'any', limits?: FormatterLimits): Field<TypedValue, PlainValue>;
export function binaryFormatter(type = 'any', limits?: FormatterLimits): Field {
  return type === 'any'
    ? field({ kind: 'object' }, anyObjectCodec(limits))
    : field({ kind: 'object', holds: type }, typedObjectCodec(type, limits));
}
