import { fromHex, toHex } from '../bytes.js';
import type { Length } from '../description.js';
import type { Codec } from './codec.js';
import { checkedSize, lengthCodec, sizeOfRun } from './length.js';
import { misfit, mustBe } from './misfit.js';

export function bytesCodec(declared: Length): Codec<Uint8Array> {
  const length = lengthCodec(declared);
  return {
    min: length.min(1),
    size: sizeOfRun(length),
    read: (reader) => reader.window(length.read(reader, 1)).slice(),
    write(writer, value) {
      if (!(value instanceof Uint8Array)) mustBe('a Uint8Array', value);
      length.write(writer, value.length);
      writer.append(value);
    },
  };
}

export function paddingCodec(size: number): Codec<undefined> {
  return {
    min: checkedSize(size),
    size: 'fixed',
    valueless: {},
    read: (reader) => void reader.take(size),
    write: (writer) => writer.zeros(size),
  };
}

export function fixedCodec(hex: string): Codec<undefined> {
  const bytes = fromHex(hex);
  return {
    min: bytes.length,
    size: 'fixed',
    valueless: { bytes },
    read(reader) {
      const at = reader.take(bytes.length);
      for (let index = 0; index < bytes.length; index++) {
        if (reader.bytes[at + index] === bytes[index]) continue;
        misfit(`must be ${hex}, not ${toHex(reader.bytes.subarray(at, reader.at))}`);
      }
    },
    write: (writer) => writer.append(bytes),
  };
}
