// The difference between two versions of some JSON, as a list of edits.
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Json } from '../../store/index.js';

const path = z.array(z.string().or(z.int()));
const json = z.custom<Json>((value) => value !== undefined);

export const jsonEdit = z.union([
  z.object({ path, at: z.int(), drop: z.int(), insert: z.array(json) }),
  z.object({ path, remove: z.literal(true) }),
  z.object({ path, set: json }),
]);
export type JsonEdit = z.output<typeof jsonEdit>;
type Path = JsonEdit['path'];

const isFields = (value: unknown): value is Record<string, Json> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/**
 * The edits that turn `before` into `after`, or nothing if it takes more than `most`. It is quick because the two share
 * the parts that have not changed, as `encode` leaves them.
 */
export function editsBetween(before: Json, after: Json, most: number): JsonEdit[] | undefined {
  const edits: JsonEdit[] = [];

  function compare(old: Json | undefined, now: Json, path: Path): void {
    if (Array.isArray(old) && Array.isArray(now)) return compareLists(old, now, path);
    if (!isFields(old) || !isFields(now)) return void edits.push({ path, set: now });
    for (const key in old) if (!Object.hasOwn(now, key)) edits.push({ path: [...path, key], remove: true });
    for (const key in now) compareMember(Object.hasOwn(old, key) ? old[key] : undefined, now[key], path, key);
  }

  function compareMember(old: Json | undefined, now: Json | undefined, path: Path, step: string | number): void {
    if (old !== now && now !== undefined && edits.length <= most) compare(old, now, [...path, step]);
  }

  function compareLists(old: Json[], now: Json[], path: Path): void {
    // Where the lengths differ, the members that both lists end with have only moved.
    let at = Math.min(old.length, now.length);
    const [drop, added] = [old.length - at, now.length - at];
    while (drop !== added && at > 0 && isDeepStrictEqual(old[at + drop - 1], now[at + added - 1])) at--;
    for (let index = 0; index < at; index++) compareMember(old[index], now[index], path, index);
    if (drop !== added) edits.push({ path, at, drop, insert: now.slice(at, at + added) });
  }

  if (before !== after) compare(before, after, []);
  return edits.length <= most ? edits : undefined;
}

/** Gives the edited JSON, which shares with `before` all that the edits leave alone. Throws if they do not fit it. */
export function withEdits(before: Json, edits: JsonEdit[]): Json {
  const copies = new Set<unknown>();

  function edited(value: Json | undefined, edit: JsonEdit, depth: number): Json {
    const step = edit.path[depth];
    if (step === undefined && 'set' in edit) return edit.set;
    if (step === undefined && 'at' in edit && Array.isArray(value))
      return [...value.slice(0, edit.at), ...edit.insert, ...value.slice(edit.at + edit.drop)];
    if (typeof step === 'number' && Array.isArray(value)) {
      const list = copies.has(value) ? value : [...value];
      list[step] = edited(list[step], edit, depth + 1);
      copies.add(list);
      return list;
    }
    if (typeof step !== 'string' || step === '__proto__' || !isFields(value))
      throw new TypeError(`there is nothing to edit at ${edit.path.join('.')}`);
    const fields = copies.has(value) ? value : { ...value };
    if ('remove' in edit && depth === edit.path.length - 1) Reflect.deleteProperty(fields, step);
    else fields[step] = edited(fields[step], edit, depth + 1);
    copies.add(fields);
    return fields;
  }

  return edits.reduce((value, edit) => edited(value, edit, 0), before);
}

/** Whether the JSON would take more than about this many characters. It stops looking once it does. */
export const isLongerThan = (value: Json, characters: number): boolean => roomAfter(value, characters) < 0;

function roomAfter(value: Json | undefined, room: number): number {
  if (typeof value !== 'object' || value === null) return room - (typeof value === 'string' ? value.length + 3 : 4);
  room -= 4;
  if (Array.isArray(value)) for (let at = 0; at < value.length && room >= 0; at++) room = roomAfter(value[at], room);
  else for (const key in value) if ((room = roomAfter(value[key], room - key.length - 3)) < 0) break;
  return room;
}
