import { misfit } from '../codecs/misfit.js';
import { decimalText } from '../codecs/numbers.js';
import type { Reader } from '../codecs/reader.js';
import type { PlainValue } from '../description.js';
import { dateTimeOf, PRIMITIVES } from './primitives.js';
import { ExpansionLimit, RecordReader, type GraphNode } from './records.js';

/** How much a BinaryFormatter body may stand for. */
export interface FormatterLimits {
  /** How deep objects and arrays may nest: 64 unless given. */
  maxDepth?: number;
  /** Values and characters, counting a shared one each time: 16,384 and 32 for each byte of the body unless given. */
  maxSize?: number;
}

type PlainObject = Record<string, PlainValue>;

const BOXES = new Set(Object.values(PRIMITIVES).map(({ box }) => box));

const isObject = (value: PlainValue): value is PlainObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Uint8Array);

/** Keys that are text or numbers make an object. Others, or 2 beside "2", stay `{ key, value }` pairs. */
function dictionary(pairs: PlainValue[]): PlainValue {
  const entries: [string, PlainValue][] = [];
  for (const pair of pairs) {
    const { key = null, value = null } = isObject(pair) ? pair : {};
    if (typeof key === 'object') return pairs;
    entries.push([String(key), value]);
  }
  const object = Object.fromEntries(entries);
  return Object.keys(object).length === pairs.length ? object : pairs;
}

/** Boxes, enums and collections become what they hold. They are known by their members' names, never their order. */
function simplified(className: string, object: PlainObject): PlainValue {
  const { m_value, value__, _items, _size, _ticks, dateData, lo, mid, hi, flags } = object;
  if (value__ !== undefined) return value__;
  if (BOXES.has(className)) {
    if (typeof dateData === 'bigint') return dateTimeOf(dateData);
    if (typeof _ticks === 'bigint') return { ticks: _ticks };
    if (typeof lo === 'number' && typeof mid === 'number' && typeof hi === 'number' && typeof flags === 'number') {
      return decimalText(lo, mid, hi, flags);
    }
    return m_value ?? object;
  }
  if (!className.startsWith('System.Collections.')) return object;
  if (typeof _size === 'number' && (Array.isArray(_items) || _items instanceof Uint8Array)) {
    return _size >= 0 && _size <= _items.length ? _items.slice(0, _size) : misfit('has a list larger than its items');
  }
  const { KeyValuePairs = [], Elements = [], Keys, Values } = object;
  if (className.startsWith('System.Collections.Generic.HashSet`')) return Elements;
  if (className.startsWith('System.Collections.Generic.Dictionary`') && Array.isArray(KeyValuePairs)) {
    return dictionary(KeyValuePairs);
  }
  if (Array.isArray(Keys) && Array.isArray(Values)) {
    return dictionary(Keys.map((key, index) => ({ key, value: Values[index] ?? null })));
  }
  return object;
}

/** C# stores an automatic property `Name` in a field called `<Name>k__BackingField`. */
const BACKING = '>k__BackingField';
const memberName = (name: string): string =>
  name.startsWith('<') && name.endsWith(BACKING) ? name.slice(1, -BACKING.length) : name;

/** Reads one stream, or nothing as null, into a tree of plain data. */
export function readStream(reader: Reader, limits: FormatterLimits = {}): PlainValue {
  if (reader.at >= reader.end) return null;
  const { maxDepth = 64, maxSize = 16_384 + 32 * (reader.end - reader.at) } = limits;
  const records = new RecordReader(reader, new ExpansionLimit(maxDepth, maxSize));
  const root = records.read();
  const expansion = new ExpansionLimit(maxDepth, maxSize);

  function plain(node: GraphNode, depth: number): PlainValue {
    expansion.spend(1, depth);
    switch (node.is) {
      case 'reference':
        return plain(records.objects.get(node.id) ?? misfit(`refers to object ${node.id}, which it lacks`), depth);
      case 'value':
        if (typeof node.value === 'string' || node.value instanceof Uint8Array)
          expansion.spend(node.value.length, depth);
        return node.value;
      case 'object': {
        const entries = node.members.map(([name, member]) => {
          expansion.spend(name.length >> 3, depth);
          return [memberName(name), plain(member, depth + 1)] as const;
        });
        return simplified(node.className, Object.fromEntries(entries));
      }
      case 'array': {
        let next = 0;
        const rows = (dimension: number): PlainValue => {
          const length = node.lengths[dimension];
          if (length === undefined)
            return plain(node.items[next++] ?? misfit('has an array that lacks items'), depth + dimension);
          expansion.spend(length, depth + dimension);
          return Array.from({ length }, () => rows(dimension + 1));
        };
        return rows(0);
      }
    }
  }

  return plain(root, 0);
}
