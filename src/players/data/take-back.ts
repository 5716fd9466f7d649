// A transaction's change is in the live data while the store commits it. If the commit fails, the change is taken back,
// and what a timer has done meanwhile stays.
import { isDeepStrictEqual } from 'node:util';
import { encode, isPlain } from './values.js';

/**
 * What a value would be `now` without the change from `before` to `after`. Throws if the later change cannot do without
 * that one, as when it has spent what that one gave.
 */
export function takeBack(before: unknown, after: unknown, now: unknown): unknown {
  if (isDeepStrictEqual(after, now)) return before;
  if (isDeepStrictEqual(after, before)) return now;
  if (isPlain(before) && isPlain(after) && isPlain(now))
    return Object.fromEntries(inFields(fieldsOf(before), fieldsOf(after), fieldsOf(now)));
  if (before instanceof Map && after instanceof Map && now instanceof Map) {
    const hasObjectKeys = [...after.keys()].some((key) => typeof key === 'object');
    return hasObjectKeys ? new Map(inList([...before], [...after], [...now])) : inFields(before, after, now);
  }
  if (Array.isArray(before) && Array.isArray(after) && Array.isArray(now)) return inList(before, after, now);
  if (before instanceof Set && after instanceof Set && now instanceof Set)
    return new Set(inList([...before], [...after], [...now]));
  return inCount(before, after, now);
}

const fieldsOf = (object: object) => new Map<string, unknown>(Object.entries(object));

function inFields<Key>(before: Map<Key, unknown>, after: Map<Key, unknown>, now: Map<Key, unknown>): Map<Key, unknown> {
  const fields = new Map<Key, unknown>();
  for (const key of new Set([...before.keys(), ...now.keys(), ...after.keys()])) {
    const value = takeBack(before.get(key), after.get(key), now.get(key));
    if (value !== undefined || (before.has(key) === after.has(key) ? now : before).has(key)) fields.set(key, value);
  }
  return fields;
}

function inList<Member>(before: Member[], after: Member[], now: Member[]): Member[] {
  const isUnchangedIn = (list: unknown[], at: number) => isDeepStrictEqual(list[at], after[at]);
  // Slots, as in an inventory of a fixed size, keep their places.
  const isSameLength = before.length === after.length && now.length === after.length;
  if (isSameLength && after.every((_, at) => isUnchangedIn(before, at) || isUnchangedIn(now, at)))
    return before.flatMap((member, at) => (isUnchangedIn(now, at) ? [member] : now.slice(at, at + 1)));
  const removedSince = without(after, now);
  if (without(removedSince, before).length > 0) throw new Error('What it gave has left a list.');
  return [...without(before, removedSince), ...without(now, after)];
}

/** Takes one equal member out of the list for each of `taken`. */
function without<Member>(list: Member[], taken: Member[]): Member[] {
  const textOf = (member: unknown) => JSON.stringify(encode(member, undefined, 'A member'));
  const counts = new Map<string, number>();
  for (const text of taken.map(textOf)) counts.set(text, (counts.get(text) ?? 0) + 1);
  return list.filter((member) => {
    const text = textOf(member);
    const count = counts.get(text) ?? 0;
    counts.set(text, count - 1);
    return count <= 0;
  });
}

/** A count that is missing stands for none. */
function inCount(...values: [before: unknown, after: unknown, now: unknown]): number | bigint {
  const zero = values.some((value) => typeof value === 'bigint') ? 0n : 0;
  const [before = zero, after = zero, now = zero] = values;
  const checked = (count: number | bigint, isInDebt: boolean) => {
    if (count >= 0 || (count < 0 && isInDebt)) return count;
    throw new Error('What it gave has been spent.');
  };
  if (typeof before === 'number' && typeof after === 'number' && typeof now === 'number')
    return checked(before + (now - after), before < 0 || now < 0);
  if (typeof before === 'bigint' && typeof after === 'bigint' && typeof now === 'bigint')
    return checked(before + (now - after), before < 0 || now < 0);
  throw new Error('What it set has been set again.');
}
