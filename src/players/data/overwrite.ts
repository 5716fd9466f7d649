// A change is made on a copy, and then brought over to live data that plugins may hold references into. An object there
// may also stand in two places, or be a constant that many players share, so it is never turned into another.
import { isDeepStrictEqual } from 'node:util';
import { mergeFields, mergeLists, pairsOf } from './merge.js';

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

/**
 * Does to live data what was done to a copy of it. `olds` is what `objectsIn` gave for the live data when the copy was
 * made. `origins` has, for each object in the changed copy, its index there, or -1 if it is new. So what was changed in
 * place is changed in place, and what was moved is moved. If the live data has changed too, pass the unchanged copy as
 * `before`, and both changes are kept.
 */
export function mirror(olds: object[], copy: Data, origins: number[], before?: Data): void {
  const news = objectsIn(copy);
  const twins = new Map<unknown, object>();
  news.forEach((object, index) => {
    const old = olds[origins[index] ?? -1];
    if (old && (isLeaf(old) ? isDeepStrictEqual(old, object) : Object.isExtensible(old))) twins.set(object, old);
  });
  const twinOf = (member: unknown) => (isObject(member) ? (twins.get(member) ?? member) : member);
  const merge = before && mergerOf(olds, before);
  // All are compared before any is changed, or an object that stands in two places would be changed back.
  const changes: [target: object, members: unknown[]][] = [];
  for (const object of news) {
    const target = twins.get(object) ?? object;
    if (!merge && holdsSame(target, object, twinOf)) continue;
    const members = membersOf(object).map(twinOf);
    if (!isLeaf(object)) changes.push([target, merge ? merge(target, members) : members]);
  }
  for (const [target, members] of changes) refill(target, members);
}

/** Gives a function that adds, to an object's new members, what has happened to that object in the live data. */
function mergerOf(olds: object[], before: Data): (target: object, after: unknown[]) => unknown[] {
  const bases = objectsIn(before);
  const oldOf = new Map<unknown, unknown>(bases.map((base, index) => [base, olds[index]]));
  const firstMembers = new Map<unknown, unknown[]>(
    bases.map((base) => [oldOf.get(base), membersOf(base).map((member) => oldOf.get(member) ?? member)]),
  );
  /** A list that has taken another's place, as in `bag.items = bag.items.filter(…)`, inherits that one's changes. */
  const replaced = new Map<unknown, object>();
  return (target, after) => {
    const old = replaced.get(target) ?? target;
    const first = firstMembers.get(old);
    if (!first) return after;
    if (isList(target)) return mergeLists(first, membersOf(old), after);
    const firstFields = pairsOf(first);
    for (const [key, value] of pairsOf(after)) {
      const earlier = firstFields.get(key);
      if (isList(value) && isList(earlier) && !firstMembers.has(value)) replaced.set(value, earlier);
    }
    return mergeFields(first, membersOf(old), after);
  };
}

/** Replaces the fields of `live` in which `source` differs from `before`. Left out, that is `live` itself. */
export function overwrite(live: Data, source: Data, before = live): void {
  const after = Object.entries(source).flatMap(([key, value]) => [
    key,
    Object.hasOwn(before, key) && isDeepStrictEqual(before[key], value) ? before[key] : value,
  ]);
  refill(live, mergeFields(membersOf(before), membersOf(live), after));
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
