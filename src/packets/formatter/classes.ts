// What an instance of a .NET class stands for. Members are known by their names, never by their order.
import { toHex } from '../bytes.js';
import { misfit } from '../codecs/misfit.js';
import { decimalText } from '../codecs/numbers.js';
import type { PlainValue } from '../description.js';
import { dateTimeOf, PRIMITIVES } from './primitives.js';

type PlainObject = Record<string, PlainValue>;
type Member = readonly [name: string, value: PlainValue];
type Items = PlainValue[] | Uint8Array;
/** Gives nothing for members that it does not know, and the object then stays as it is. */
type Simplify = (object: PlainObject) => PlainValue | undefined;

const BOXES = new Set(Object.values(PRIMITIVES).map(({ box }) => box));
/** C# stores an automatic property `Name` in a field called `<Name>k__BackingField`. */
const BACKING = /<([^<>]*)>k__BackingField$/;
const GUID_BYTES = { _a: 4, _b: 2, _c: 2, _d: 1, _e: 1, _f: 1, _g: 1, _h: 1, _i: 1, _j: 1, _k: 1 };

const isObject = (value: PlainValue): value is PlainObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Uint8Array);
const isItems = (value: PlainValue | undefined): value is Items => Array.isArray(value) || value instanceof Uint8Array;

/** The part of a collection's array that is in use. A queue's starts at `head` and wraps around. */
function used(items: PlainValue | undefined, size: PlainValue | undefined, head: PlainValue = 0): Items | undefined {
  if (!isItems(items) || typeof size !== 'number' || typeof head !== 'number') return undefined;
  if (!(size >= 0 && head >= 0 && Math.max(size, head) <= items.length)) misfit('has a list larger than its items');
  if (head === 0) return items.slice(0, size);
  const turned = [...items.slice(head), ...items.slice(0, head)].slice(0, size);
  return items instanceof Uint8Array ? Uint8Array.from(turned, Number) : turned;
}

/** Keys that are text or numbers make an object. Others, or 2 beside "2", stay `{ key, value }` pairs. */
function dictionary(pairs: PlainValue | undefined): PlainValue | undefined {
  if (!Array.isArray(pairs)) return undefined;
  const entries: [string, PlainValue][] = [];
  for (const pair of pairs) {
    const { key = null, value = null } = isObject(pair) ? pair : {};
    if (typeof key === 'object') return pairs;
    entries.push([String(key), value]);
  }
  const object = Object.fromEntries(entries);
  return Object.keys(object).length === pairs.length ? object : pairs;
}

const zipped = (keys: PlainValue | undefined, values: PlainValue | undefined): PlainValue | undefined =>
  isItems(keys) && isItems(values)
    ? dictionary(Array.from<PlainValue, PlainValue>(keys, (key, index) => ({ key, value: values[index] ?? null })))
    : undefined;

function guid(object: PlainObject): string | undefined {
  let hex = '';
  for (const [name, size] of Object.entries(GUID_BYTES)) {
    const part = object[name];
    if (typeof part !== 'number') return undefined;
    hex += toHex(Uint8Array.of(part >> 24, part >> 16, part >> 8, part).subarray(-size));
  }
  return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function box(object: PlainObject): PlainValue | undefined {
  const { m_value, _ticks, dateData, lo, mid, hi, flags } = object;
  if (typeof dateData === 'bigint') return dateTimeOf(dateData);
  if (typeof _ticks === 'bigint') return { ticks: _ticks };
  if (typeof lo === 'number' && typeof mid === 'number' && typeof hi === 'number' && typeof flags === 'number') {
    return decimalText(lo, mid, hi, flags);
  }
  return m_value;
}

const list: Simplify = ({ _items, _size }) => used(_items, _size);
const set: Simplify = ({ Items = [] }) => Items;
const hashed: Simplify = ({ KeyValuePairs = [] }) => dictionary(KeyValuePairs);

/** The classes of System.Collections, in the order in which C#'s `foreach` gives their items. */
const COLLECTIONS = new Map<string, Simplify>(
  Object.entries<Simplify>({
    ArrayList: list,
    List: list,
    Collection: ({ items }) => items,
    ObservableCollection: ({ items }) => items,
    ReadOnlyCollection: ({ list }) => list,
    Queue: ({ _array, _size, _head }) => used(_array, _size, _head),
    Stack: ({ _array, _size }) => used(_array, _size)?.reverse(),
    LinkedList: ({ Data = [] }) => Data,
    HashSet: ({ Elements = [] }) => Elements,
    SortedSet: set,
    TreeSet: set,
    Dictionary: hashed,
    ReadOnlyDictionary: ({ m_dictionary }) => m_dictionary,
    Hashtable: ({ Keys, Values }) => zipped(Keys, Values),
    SortedList: ({ keys, values, _size }) => zipped(used(keys, _size), values),
    SortedDictionary: ({ _set }) => dictionary(_set),
  }),
);

const textOf = (value: PlainValue | undefined): string =>
  JSON.stringify(value, (_, one: unknown) => (typeof one === 'bigint' ? `${one}n` : one));

/**
 * A base class's field is written as `Base+name`, and a protected one under its bare name as well. The prefix stays
 * only on a field that a subclass hides with another value.
 */
function objectOf(members: Member[]): PlainObject {
  const named = members.map(([name, value]) => [name.replace(BACKING, '$1'), value] as const);
  const object = new Map(named.filter(([name]) => !name.includes('+')));
  const texts = new Map<string, string>();
  for (const [full, value] of named.filter(([name]) => name.includes('+'))) {
    const name = full.slice(full.lastIndexOf('+') + 1);
    if (!object.has(name)) object.set(name, value);
    else {
      if (!texts.has(name)) texts.set(name, textOf(object.get(name)));
      if (texts.get(name) !== textOf(value)) object.set(full, value);
    }
  }
  return Object.fromEntries(object);
}

/** A game's own subclass of a list or a dictionary is that collection, or has it as `items` beside fields of its own. */
function subclass(members: Member[], object: PlainObject): PlainValue | undefined {
  const names = Object.keys(object);
  if (names.includes('HashSize') && names.every((name) => /^(?:Version|Comparer|HashSize|KeyValuePairs)$/.test(name)))
    return hashed(object);
  const items = members.some(([name]) => name === 'List`1+_items') && !('items' in object) ? list(object) : undefined;
  const own = Object.entries(object).filter(([name]) => !/^_(?:items|size|version)$/.test(name));
  return items && own.length > 0 ? { ...Object.fromEntries(own), items } : items;
}

/** Boxes, enums and collections become what they hold. Any other instance is an object of its fields. */
export function instanceOf(className: string, members: Member[]): PlainValue {
  const object = objectOf(members);
  if (object.value__ !== undefined) return object.value__;
  if (BOXES.has(className)) return box(object) ?? object;
  if (className === 'System.Guid') return guid(object) ?? object;
  const [, collection] =
    /^System\.Collections\.(?:Generic\.|ObjectModel\.)?(\w+)(?:`\d\[|`\d$|$)/.exec(className) ?? [];
  return (collection ? COLLECTIONS.get(collection)?.(object) : subclass(members, object)) ?? object;
}
