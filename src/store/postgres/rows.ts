// How documents and ids are written in PostgreSQL's types.
import { createHash } from 'node:crypto';
import { parseDoc } from '../edits.js';
import type { Doc } from '../store.js';

/** `version` changes with every write. */
export type Row = [key: string, version: string, json: string];

/** An entry of an index holds about 2,700 bytes. This many characters and a hash always fit. */
export const HEAD_CHARACTERS = 512;
const HEAD = new RegExp(`^.{0,${HEAD_CHARACTERS}}`, 'su');

// Neither `jsonb` nor `text` can hold U+0000 or half of a surrogate pair. Each becomes U+0001 and its four hex digits,
// and so does U+0001 itself. That keeps texts in order. An escaped backslash is matched only to step over it.
const UNFIT = /\\(?:\\|u(000[01]|d[89a-f][\da-f]{2}))/g;
const ESCAPED = /\\(?:\\|u0001(000[01]|d[89a-f][\da-f]{2}))/g;

export const toJsonb = (json: string): string =>
  json.includes('\\u') ? json.replace(UNFIT, (whole, hex?: string) => (hex ? `\\u0001${hex}` : whole)) : json;

export const fromJsonb = (json: string): string =>
  json.includes('\\u0001') ? json.replace(ESCAPED, (whole, hex?: string) => (hex ? `\\u${hex}` : whole)) : json;

export const docOf = ([, , json]: Row): Doc => parseDoc(fromJsonb(json));

const toText = (id: string) => id.replaceAll('\x01', '\x010001').replaceAll('\0', '\x010000');

/** The part of a key that sorts as its id does. */
export const headOfKey = (key: string): string => HEAD.exec(key)?.[0] ?? '';

export const headOfId = (id: string): string => headOfKey(toText(id));

/** A row's primary key, which is its id unless that is very long. */
export function keyOf(id: string): string {
  const text = toText(id);
  const head = text.length > HEAD_CHARACTERS ? headOfKey(text) : text;
  return head === text ? text : head + createHash('sha256').update(id).digest('hex');
}
