import { isDeepStrictEqual } from 'node:util';
import { isPlain } from './values.js';

/** Makes `target` equal to `source` in place, so that a feature's references into its data stay good. */
export function overwrite(target: Record<string, unknown>, source: Record<string, unknown>): void {
  for (const key of Object.keys(target)) if (!Object.hasOwn(source, key)) Reflect.deleteProperty(target, key);
  for (const [key, fresh] of Object.entries(source)) {
    const value = Object.hasOwn(target, key) ? merged(target[key], fresh) : fresh;
    // Assigning would take `__proto__` for the prototype.
    Object.defineProperty(target, key, { value, writable: true, enumerable: true, configurable: true });
  }
}

function merged(old: unknown, fresh: unknown): unknown {
  if (isDeepStrictEqual(old, fresh)) return old;
  if (isPlain(old) && isPlain(fresh)) overwrite(old, fresh);
  else if (Array.isArray(old) && Array.isArray(fresh)) {
    // Elements may have moved, so one is kept or replaced, and never turned into another.
    old.length = fresh.length;
    fresh.forEach((element: unknown, index) => isDeepStrictEqual(old[index], element) || (old[index] = element));
  } else if (old instanceof Map && fresh instanceof Map) {
    const members = [...fresh].map(([key, value]): unknown[] => [key, merged(old.get(key), value)]);
    old.clear();
    for (const [key, value] of members) old.set(key, value);
  } else if (old instanceof Set && fresh instanceof Set) {
    old.clear();
    for (const member of fresh) old.add(member);
  } else return fresh;
  return old;
}
