// A change is made on a copy, and then brought over to live data that plugins may hold references into. An object there
// may also stand in two places, or be a constant that many players share, so it is never turned into another.
import { isDeepStrictEqual } from 'node:util';

type Data = Record<string, unknown>;

/** After so many, a map of the objects costs less than searching them. */
const MOST_SEARCHES = 16;

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
const isLeaf = (object: object) => object instanceof Date || object instanceof Uint8Array;
const isList = (value: unknown): value is unknown[] | Set<unknown> => Array.isArray(value) || value instanceof Set;
const hasFields = (object: object): object is Data => {
  const prototype: unknown = Object.getPrototypeOf(object);
  return prototype === Object.prototype || prototype === null;
};

/** A list's members, or else keys and values by turns. */
function membersOf(object: object): unknown[] {
  if (isList(object)) return Array.from(object);
  const members: unknown[] = [];
  if (hasFields(object)) for (const key in object) members.push(key, object[key]);
  else if (object instanceof Map) for (const [key, value] of object) members.push(key, value);
  return members;
}

function pairsOf(members: unknown[]): Map<unknown, unknown> {
  const pairs = new Map<unknown, unknown>();
  for (let index = 0; index < members.length; index += 2) pairs.set(members[index], members[index + 1]);
  return pairs;
}

const NO_KEYS: string[] = [];

/** The keys that hold objects. They are sorted, since equal objects may have their keys in different orders. */
function keysOfObjects(fields: Data): string[] {
  let keys: string[] | undefined;
  for (const key in fields) if (isObject(fields[key])) (keys ??= []).push(key);
  return keys?.sort() ?? NO_KEYS;
}

/** A value and every object inside it. In equal data, the same index means the same place. */
export function objectsIn(value: unknown, found: object[] = []): object[] {
  if (!isObject(value)) return found;
  found.push(value);
  if (hasFields(value)) for (const key of keysOfObjects(value)) objectsIn(value[key], found);
  else for (const member of Array.isArray(value) ? value : membersOf(value)) objectsIn(member, found);
  return found;
}

/** For each of `news`, its index in `olds`, or -1. Most objects still follow the one that they followed. */
export function originsOf(news: object[], olds: object[]): number[] {
  let indexes: Map<object, number> | undefined;
  let [last, searches] = [-1, 0];
  return news.map((object) => {
    if (olds[last + 1] === object) return ++last;
    if (++searches > MOST_SEARCHES) indexes ??= new Map(olds.map((old, index) => [old, index]));
    const index = indexes ? (indexes.get(object) ?? -1) : olds.indexOf(object);
    if (index >= 0) last = index;
    return index;
  });
}

const isSameList = (a: unknown[], b: unknown[]) => a.length === b.length && a.every((one, at) => one === b[at]);

function holdsSame(target: object, source: object): boolean {
  if (!hasFields(target) || !hasFields(source)) return isSameList(membersOf(target), membersOf(source));
  let count = 0;
  for (const key in target) {
    if (target[key] !== source[key] || (source[key] === undefined && !Object.hasOwn(source, key))) return false;
    count++;
  }
  return count === Object.keys(source).length;
}

/** An object of the live data, with its members before and after a change. */
export type Refill = [target: object, before: unknown[], after: unknown[]];

/** A changed copy of live data. `origins` has, for each of its objects, the index in `objectsIn(live)`, or -1 if it is new. */
export interface ChangedCopy {
  live: Data;
  copy: Data;
  origins: number[];
}

/**
 * Does to live data what was done to copies of it. What was changed in place is changed in place, and what was moved is
 * moved. The result is not exactly the copies if a changed object stands in two places.
 */
export function mirror(copies: ChangedCopy[]): { refills: Refill[]; isExact: boolean } {
  const olds = copies.map(({ live }) => objectsIn(live));
  // All are compared before any is changed, or an object that stands in two places would be changed back.
  const refills = copies.flatMap((copy, at) => refillsFor(olds[at] ?? [], copy));
  for (const [target, , after] of refills) refill(target, after);
  const targets = new Set(refills.map(([target]) => target));
  let places = 0;
  for (const objects of olds) for (const object of objects) if (targets.has(object)) places++;
  return { refills, isExact: places === targets.size };
}

function refillsFor(olds: object[], { copy, origins }: ChangedCopy): Refill[] {
  const refills: Refill[] = [];
  let index = 0;

  /** Gives the live object that stands for one of the copy, whose members it replaces in the same way. */
  function twinOf(value: unknown): unknown {
    if (!isObject(value)) return value;
    const old = olds[origins[index++] ?? -1];
    if (hasFields(value)) for (const key of keysOfObjects(value)) value[key] = twinOf(value[key]);
    else if (Array.isArray(value)) for (let at = 0; at < value.length; at++) value[at] = twinOf(value[at]);
    else if (isLeaf(value)) return isDeepStrictEqual(old, value) ? old : value;
    else refill(value, membersOf(value).map(twinOf));
    if (!old) return value;
    if (holdsSame(old, value)) return old;
    if (!Object.isExtensible(old)) return value;
    refills.push([old, membersOf(old), membersOf(value)]);
    return old;
  }

  twinOf(copy);
  return refills;
}

/** Gives the objects that `mirror` has changed their old members again, unless they have changed since. */
export function unmirror(refills: Refill[]): void {
  for (const [target, before, after] of refills) if (isSameList(membersOf(target), after)) refill(target, before);
}

/** Replaces the fields of `live` in which `source` differs from it. */
export function overwrite(live: Data, source: Data): void {
  const members = Object.entries(source).flatMap(([key, value]) => [
    key,
    Object.hasOwn(live, key) && isDeepStrictEqual(live[key], value) ? live[key] : value,
  ]);
  refill(live, members);
}

function refill(target: object, members: unknown[]): void {
  if (Array.isArray(target)) {
    target.length = members.length;
    members.forEach((member, index) => (target[index] = member));
  } else if (target instanceof Set) {
    target.clear();
    for (const member of members) target.add(member);
  } else if (target instanceof Map) {
    target.clear();
    for (const [key, value] of pairsOf(members)) target.set(key, value);
  } else {
    const fields = pairsOf(members);
    for (const key of Object.keys(target)) if (!fields.has(key)) Reflect.deleteProperty(target, key);
    // Assigning would take `__proto__` for the prototype.
    for (const [key, value] of fields)
      if (!Object.hasOwn(target, String(key)) || !Reflect.set(target, String(key), value))
        Object.defineProperty(target, String(key), { value, writable: true, enumerable: true, configurable: true });
  }
}
