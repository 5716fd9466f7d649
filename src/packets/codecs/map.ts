import type { FieldType } from '../description.js';
import type { Codec, MapEntries } from './codec.js';
import { readOrRewind } from './containers.js';
import { checkedCount, checkedSize } from './length.js';
import { describeValue, misfit, mustBe, rethrowAt, throwPacketError } from './misfit.js';
import type { Reader } from './reader.js';
import { readVaruint, writeVaruint } from './varint.js';

/** Types that are rounded or replaced on the wire are no keys, because two of their values could become one. */
const KEY_KINDS: readonly FieldType['kind'][] = ['int', 'varuint', 'varint', 'bool', 'char', 'string', 'enum'];

/**
 * Engines hash numbers with no seed, so a sender can pick keys that collide, and the time to fill a map then grows with
 * the square of its size. Without a limit, one frame of 128 KiB could stop the process for a second.
 */
export const DEFAULT_MAX_ENTRIES = 4096;

export const repeatedKey = (key: unknown): never => misfit(`has the key ${describeValue(key)} twice`);

/** Reads a map, with `readKey` and `readValue` called in turn for each entry. */
export function readEntries<Key, Value>(
  reader: Reader,
  entries: MapEntries,
  readKey: (index: number) => Key,
  readValue: () => Value,
): Map<Key, Value> {
  const map = new Map<Key, Value>();
  for (let count = entries.readCount(reader); count > 0; count--) {
    const start = reader.at;
    let key: Key;
    try {
      key = readKey(map.size);
    } catch (error) {
      rethrowAt(`.keys[${map.size}]`, error);
    }
    if (map.has(key)) {
      reader.at = start;
      repeatedKey(key);
    }
    try {
      map.set(key, readValue());
    } catch (error) {
      rethrowAt(`[${describeValue(key)}]`, error);
    }
  }
  return map;
}

export function mapCodec<Key, Value>(
  keyType: FieldType,
  key: Codec<Key>,
  value: Codec<Value>,
  maxEntries: number,
): Codec<Map<Key, Value>> & { entries: MapEntries } {
  if (!KEY_KINDS.includes(keyType.kind)) {
    throwPacketError(`A map's key is a whole number, a bool, a char, a string or an enum, not ${keyType.kind}.`);
  }
  if (value.valueless) throwPacketError("Padding and fixed bytes have no value, so they cannot be a map's values.");
  if (value.size === 'rest') throwPacketError("A map's value cannot take the rest of the body.");
  checkedSize(maxEntries);
  const limited = (count: number): number =>
    count <= maxEntries ? count : misfit(`has ${count} entries, but its maxEntries is ${maxEntries}`);
  const takesBigints = keyType.kind === 'int' && keyType.bytes > 6;
  const entries: MapEntries = {
    key,
    value,
    readCount: (reader) => limited(checkedCount(reader, readVaruint(reader), key.min + value.min)),
    writeCount(writer, map) {
      if (!(map instanceof Map)) mustBe('a Map', map);
      // To a Map, 1 and 1n are two keys.
      if (takesBigints) {
        for (const one of map.keys()) {
          if (typeof one === 'number' && Number.isInteger(one) && map.has(BigInt(one))) repeatedKey(one);
        }
      }
      writeVaruint(writer, limited(map.size));
      return map;
    },
  };
  return {
    min: 1,
    size: 'variable',
    entries,
    read: (reader) =>
      readEntries(
        reader,
        entries,
        () => readOrRewind(reader, key),
        () => readOrRewind(reader, value),
      ),
    write(writer, map) {
      let index = 0;
      for (const [entryKey, entryValue] of entries.writeCount(writer, map)) {
        let isKeyWritten = false;
        try {
          key.write(writer, entryKey);
          isKeyWritten = true;
          value.write(writer, entryValue);
        } catch (error) {
          rethrowAt(isKeyWritten ? `[${describeValue(entryKey)}]` : `.keys[${index}]`, error);
        }
        index++;
      }
    },
  };
}
