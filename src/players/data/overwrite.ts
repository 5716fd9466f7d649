// A change is made on a copy, and then brought over to live data that plugins may hold references into. An object there
// may also stand in two places, or be a constant that many players share, so it is never turned into another.
import { isDeepStrictEqual } from 'node:util';

type Data = Record<string, unknown>;

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
const isLeaf = (object: object) => object instanceof Date || object instanceof Uint8Array;
const isList = (value: unknown): value is unknown[] | Set<unknown> => Array.isArray(value) || value instanceof Set;
const hasFields = (object: object): object is Data => !isList(object) && !(object instanceof Map) && !isLeaf(object);

/** A list's members, or else keys and values by turns. */
function membersOf(object: object): unknown[] {
  if (isList(object)) return Array.from(object);
  if (hasFields(object)) return Object.entries(object).flat();
  return object instanceof Map ? [...object].flat() : [];
}

function pairsOf(members: unknown[]): Map<unknown, unknown> {
  const pairs = new Map<unknown, unknown>();
  for (let index = 0; index < members.length; index += 2) pairs.set(members[index], members[index + 1]);
  return pairs;
}

/** A value and every object inside it. In equal data, the same index means the same place. */
export function objectsIn(value: unknown, found: object[] = []): object[] {
  if (!isObject(value)) return found;
  found.push(value);
  if (hasFields(value)) {
    // Equal objects may have their keys in different orders.
    let keys: string[] | undefined;
    for (const key in value) if (isObject(value[key])) (keys ??= []).push(key);
    if (keys) for (const key of keys.sort()) objectsIn(value[key], found);
  } else for (const member of Array.isArray(value) ? value : membersOf(value)) objectsIn(member, found);
  return found;
}

/** Whether `target` holds just what `source` does, once each member of that has gone through `map`. */
function holdsSame(target: object, source: object, map: (member: unknown) => unknown): boolean {
  if (!hasFields(target) || !hasFields(source)) {
    const [now, wanted] = [membersOf(target), membersOf(source)];
    return now.length === wanted.length && now.every((member, index) => member === map(wanted[index]));
  }
  let surplus = Object.keys(target).length;
  for (const key in source) {
    if (target[key] !== map(source[key]) || !Object.hasOwn(target, key)) return false;
    surplus--;
  }
  return surplus === 0;
}

/** An object of the live data, with its members before and after a change. */
export type Refill = [target: object, before: unknown[], after: unknown[]];

/**
 * Does to live data what was done to a copy of it. `origins` has, for each object in the changed copy, its index among
 * `objectsIn(live)`, or -1 if it is new. So what was changed in place is changed in place, and what was moved is moved.
 */
export function mirror(live: Data, copy: Data, origins: number[]): Refill[] {
  const [olds, news] = [objectsIn(live), objectsIn(copy)];
  const twins = new Map<unknown, object>();
  news.forEach((object, index) => {
    const old = olds[origins[index] ?? -1];
    if (old && (isLeaf(old) ? isDeepStrictEqual(old, object) : Object.isExtensible(old))) twins.set(object, old);
  });
  const twinOf = (member: unknown) => (isObject(member) ? (twins.get(member) ?? member) : member);
  // All are compared before any is changed, or an object that stands in two places would be changed back.
  const refills: Refill[] = [];
  for (const object of news) {
    const target = twins.get(object) ?? object;
    if (!holdsSame(target, object, twinOf)) refills.push([target, membersOf(target), membersOf(object).map(twinOf)]);
  }
  for (const [target, , after] of refills) refill(target, after);
  return refills;
}

/** Gives the objects that `mirror` has changed their old members again, unless they have changed since. */
export function unmirror(refills: Refill[]): void {
  for (const [target, before, after] of refills)
    if (holdsSame(membersOf(target), after, (member) => member)) refill(target, before);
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
      Object.defineProperty(target, String(key), { value, writable: true, enumerable: true, configurable: true });
  }
}
