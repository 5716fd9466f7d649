// A change is made on a copy, and then brought over to live data that plugins may hold references into. An object there
// may also stand in two places, or be a constant that many players share, so it is never turned into another.
import { isDeepStrictEqual } from 'node:util';

type Data = Record<string, unknown>;

const isLeaf = (object: object) => object instanceof Date || object instanceof Uint8Array;

/** Keys and values by turns. Equal data gives them in the same order. */
function membersOf(object: object): unknown[] {
  if (Array.isArray(object) || object instanceof Set) return Array.from<unknown>(object);
  if (object instanceof Map) return [...object].flat();
  if (isLeaf(object)) return [];
  return Object.entries<unknown>({ ...object })
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flat();
}

/** A value and every object inside it. In equal data, the same index means the same place. */
export function objectsIn(value: unknown, found: object[] = []): object[] {
  if (typeof value !== 'object' || value === null) return found;
  found.push(value);
  for (const member of membersOf(value)) objectsIn(member, found);
  return found;
}

/**
 * Does to `live` what was done to a copy of it. `origins` has, for each object in the changed copy, its index before
 * the change, or -1 if it is new. So what was changed in place is changed in place, and what was moved is moved.
 */
export function mirror(live: Data, copy: Data, origins: number[]): void {
  const [olds, news] = [objectsIn(live), objectsIn(copy)];
  const twins = new Map<unknown, object>([[copy, live]]);
  for (const [index, object] of news.entries()) {
    const old = olds[origins[index] ?? -1];
    if (old && (isLeaf(old) ? isDeepStrictEqual(old, object) : Object.isExtensible(old))) twins.set(object, old);
  }
  // All are compared before any is changed, or an object that stands in two places would be changed back.
  const changes = news.flatMap((object) => {
    const target = twins.get(object) ?? object;
    const [before, after] = [membersOf(target), membersOf(object).map((member) => twins.get(member) ?? member)];
    const isSame = before.length === after.length && before.every((member, index) => member === after[index]);
    return isSame ? [] : { target, after };
  });
  for (const { target, after } of changes) refill(target, after);
}

/** Makes `live` equal to `source` by replacing the fields that differ. */
export function overwrite(live: Data, source: Data): void {
  const field = ([key, value]: [string, unknown]) => [key, isDeepStrictEqual(live[key], value) ? live[key] : value];
  refill(live, Object.entries(source).flatMap(field));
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

function pairsOf(members: unknown[]): Map<unknown, unknown> {
  const pairs = new Map<unknown, unknown>();
  for (let index = 0; index < members.length; index += 2) pairs.set(members[index], members[index + 1]);
  return pairs;
}
