// A player's values as JSON. What JSON lacks is written `{ "$": kind, "value": … }`.
import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../../store/index.js';
import { messageOf, RealmgateError } from '../../wire/index.js';

/** Below the store's own limit, with room for the document around the data. */
const MAX_DEPTH = 100;

type Members = Record<string, Json>;

class Unsavable extends Error {
  readonly path: (string | number)[] = [];
}

export const isPlain = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
const isList = (value: unknown): value is unknown[] => Array.isArray(value);
const isMembers = (json: Json | undefined): json is Members => typeof json === 'object' && !!json && !isList(json);

/**
 * The JSON of a value. Each part that equals its part of `last` is that very part, so looking at unchanged data
 * allocates nothing, and `===` tells whether anything has changed.
 */
export function encode(value: unknown, last: Json | undefined, name: string): Json {
  try {
    return share(value, last, 0);
  } catch (error) {
    const { path, message } = unsavable(error);
    const place = [name, ...path.slice(-8).reverse()].join('.');
    throw new RealmgateError('invalid', `${place} cannot be saved: it ${message}.`);
  }
}

function share(value: unknown, last: Json | undefined, depth: number): Json {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
  // JSON has no -0.
  if (typeof value === 'number' && Number.isFinite(value)) return value + 0;
  if (depth > MAX_DEPTH) throw new Unsavable(`holds itself, or is nested more than ${MAX_DEPTH} deep`);
  if (isList(value)) return shareList(value, Array.isArray(last) ? last : undefined, depth + 1);
  const lastMembers = isMembers(last) ? last : undefined;
  if (!isPlain(value)) return shareMembers(tagged(value), lastMembers, depth + 1);
  if (lastMembers && isSameAndFlat(value, lastMembers)) return lastMembers;
  return shareMembers(needsEscape(value) ? tagged(value) : value, lastMembers, depth + 1);
}

/** Most objects hold no others and have not changed, which this tells in half the time that `shareMembers` takes. */
function isSameAndFlat(members: Record<string, unknown>, last: Members): boolean {
  let surplus = 0;
  let key;
  for (key in last) {
    if (key === '$' || members[key] !== last[key]) return false;
    surplus++;
  }
  for (key in members) surplus--;
  return surplus === 0;
}

function shareList(list: unknown[], last: Json[] | undefined, depth: number): Json {
  let changed = last?.length === list.length ? undefined : new Array<Json>();
  // The members behind one that was taken out or put in have only moved.
  const surplus = last ? last.length - list.length : 0;
  let shift = 0;
  let index = 0;
  try {
    for (; index < list.length; index++) {
      const before = last?.[index + shift];
      let json = share(list[index], before, depth);
      if (json !== before) {
        changed ??= last?.slice(0, index);
        const moved = shift === surplus ? undefined : last?.[index + surplus];
        if (moved !== undefined && isDeepStrictEqual(json, moved)) [json, shift] = [moved, surplus];
      }
      changed?.push(json);
    }
  } catch (error) {
    throw within(index, error);
  }
  return changed ?? last ?? [];
}

function shareMembers(members: Record<string, unknown>, last: Members | undefined, depth: number): Json {
  let changed: Members | undefined;
  let count = 0;
  let key = '';
  try {
    for (key in members) {
      const before = last?.[key];
      const json = share(members[key], before, depth);
      if (json !== before) changed ??= firstMembers(members, last, count);
      if (changed) changed[key] = json;
      count++;
    }
  } catch (error) {
    throw within(key, error);
  }
  if (changed || !last) return changed ?? {};
  let surplus = -count;
  for (key in last) surplus++;
  return surplus === 0 ? last : firstMembers(members, last, count);
}

/** The JSON of the first `count` members, which are as they were in `last`. */
function firstMembers(members: Record<string, unknown>, last: Members | undefined, count: number): Members {
  const firsts: Members = {};
  for (const key in members) {
    if (count-- === 0) break;
    firsts[key] = last?.[key] ?? null;
  }
  return firsts;
}

/** A getter may throw anything, which must not pass for an outage of the store. */
const unsavable = (error: unknown): Unsavable =>
  error instanceof Unsavable ? error : new Unsavable(`cannot be read (${messageOf(error)})`);

function within(step: string | number, error: unknown): Unsavable {
  const fault = unsavable(error);
  fault.path.push(step);
  return fault;
}

/** It has a member whose name would mean something else. */
const needsEscape = (value: object) => '$' in value || Object.hasOwn(value, '__proto__');

function tagged(value: unknown): { $: string; value?: unknown } {
  if (typeof value === 'bigint') return { $: 'bigint', value: String(value) };
  if (value === undefined) return { $: 'undefined' };
  if (value === Infinity || value === -Infinity) return { $: 'number', value: String(value) };
  if (typeof value !== 'object' || !value)
    throw new Unsavable(typeof value === 'number' ? 'is NaN' : `is a ${typeof value}`);
  if (isPlain(value)) return { $: 'object', value: Object.entries(value) };
  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype === null) return { $: 'dictionary', value: Object.entries(value) };
  if (value instanceof Map && prototype === Map.prototype) return { $: 'map', value: [...value] };
  if (value instanceof Set && prototype === Set.prototype) return { $: 'set', value: [...value] };
  if (value instanceof Date) return { $: 'date', value: value.getTime() };
  if (value instanceof Uint8Array)
    return { $: Buffer.isBuffer(value) ? 'buffer' : 'bytes', value: Buffer.from(value).toString('base64') };
  throw new Unsavable(`is a ${value.constructor.name}, and only plain data is stored`);
}

/** A fresh value from its JSON. */
export function decode(json: Json): unknown {
  if (typeof json !== 'object' || json === null) return json;
  if (Array.isArray(json)) return json.map(decode);
  if (json.$ !== undefined) return untagged(json.$, decode(json.value ?? null));
  // A spread copies the shape whole, which is faster and smaller than adding members one by one.
  const members: Record<string, unknown> = { ...json };
  for (const key in json) if (typeof json[key] === 'object') members[key] = decode(json[key]);
  return members;
}

const isPairs = (value: unknown): value is [string, unknown][] => isList(value) && value.every(isList);

function untagged(kind: Json, value: unknown): unknown {
  if (kind === 'undefined') return undefined;
  if (kind === 'date' && typeof value === 'number') return new Date(value);
  if (kind === 'set' && isList(value)) return new Set(value);
  if (typeof value === 'string') {
    if (kind === 'bigint') return BigInt(value);
    if (kind === 'number') return Number(value);
    if (kind === 'buffer') return Buffer.from(value, 'base64');
    if (kind === 'bytes') return new Uint8Array(Buffer.from(value, 'base64'));
  } else if (isPairs(value)) {
    if (kind === 'map') return new Map(value);
    if (kind === 'object') return Object.fromEntries(value);
    if (kind === 'dictionary') return Object.setPrototypeOf(Object.fromEntries(value), null);
  }
  throw new RealmgateError('data', `A stored value of the kind ${JSON.stringify(kind)} is unreadable.`);
}
