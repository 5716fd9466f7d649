// Handlers wait while a transaction commits, but a timer that takes no turn can change the player meanwhile. These
// functions keep both changes to one object. Each takes its members at `first`, as they are `now`, and `after` the
// transaction, and compares members by identity.

/** Reads keys and values that are listed by turns. */
export function pairsOf(members: unknown[]): Map<unknown, unknown> {
  const pairs = new Map<unknown, unknown>();
  for (let index = 0; index < members.length; index += 2) pairs.set(members[index], members[index + 1]);
  return pairs;
}

/** A number that both have changed gets both differences. For any other value, the transaction's stands. */
function mergeValue(first: unknown, now: unknown, after: unknown): unknown {
  if (now === first) return after;
  if (typeof first === 'bigint' && typeof now === 'bigint' && typeof after === 'bigint') return now - first + after;
  const isNumeric = typeof first === 'number' && typeof now === 'number' && typeof after === 'number';
  return isNumeric && Number.isFinite(now - first) ? now - first + after : after;
}

/** For objects and maps, whose members are keys and values by turns. */
export function mergeFields(first: unknown[], now: unknown[], after: unknown[]): unknown[] {
  const [firsts, nows, afters] = [pairsOf(first), pairsOf(now), pairsOf(after)];
  const merged = new Map<unknown, unknown>();
  for (const [key, value] of afters) {
    if (!firsts.has(key) || firsts.get(key) !== value) {
      // A counter that both have begun starts from nothing.
      const start = firsts.has(key) ? firsts.get(key) : typeof value === 'bigint' ? 0n : 0;
      merged.set(key, nows.has(key) ? mergeValue(start, nows.get(key), value) : value);
    } else if (nows.has(key)) merged.set(key, nows.get(key));
  }
  for (const [key, value] of nows) if (!firsts.has(key) && !afters.has(key)) merged.set(key, value);
  return [...merged].flat();
}

/** For arrays and sets. */
export function mergeLists(first: unknown[], now: unknown[], after: unknown[]): unknown[] {
  const isAsAtFirst = (list: unknown[]) => list.length === first.length && list.every((one, at) => one === first[at]);
  if (isAsAtFirst(after)) return now;
  // Slots, as in an inventory of a fixed size, keep their places.
  const isSameLength = now.length === first.length && after.length === first.length;
  if (isSameLength && first.every((one, at) => one === now[at] || one === after[at]))
    return first.map((one, at) => (one === now[at] ? after[at] : now[at]));
  return [...without(after, without(first, now)), ...without(now, first)];
}

/** Takes out one member of the list for each of `taken`. */
function without(list: unknown[], taken: unknown[]): unknown[] {
  const counts = new Map<unknown, number>();
  for (const one of taken) counts.set(one, (counts.get(one) ?? 0) + 1);
  return list.filter((one) => {
    const count = counts.get(one) ?? 0;
    counts.set(one, count - 1);
    return count <= 0;
  });
}
