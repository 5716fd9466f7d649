import { setImmediate } from 'node:timers/promises';

/** A few milliseconds' work, even if all keys are equal. */
const MOVES_A_STEP = 20_000;

/**
 * The indexes of `keys`, from that of the lowest key on. It is a merge sort in short steps, between which the
 * game goes on. It uses `keys` up. Each key moves with its index, which keeps all reading in order and so in the processor's cache.
 */
export async function sortInSteps(
  keys: Float64Array,
  breakTie: (a: number, b: number) => number,
): Promise<Uint32Array> {
  const { length } = keys;
  let from = { keys, indexes: new Uint32Array(length) };
  let to: typeof from = { keys: new Float64Array(length), indexes: new Uint32Array(length) };
  for (let index = 0; index < length; index++) from.indexes[index] = index;
  /** The two runs that are being merged lie from `left` to `middle`, and from `right` to `end`. */
  let runs = { left: 0, middle: 0, right: 0, end: 0 };

  function merge(width: number, start: number, stop: number): void {
    const { keys, indexes } = from;
    let { left, middle, right, end } = runs;
    for (let at = start; at < stop; at++) {
      if (at === end || at === 0) {
        left = at;
        right = middle = Math.min(at + width, length);
        end = Math.min(middle + width, length);
      }
      const isLeftNext =
        right === end ||
        (left < middle &&
          ((keys[left] ?? 0) - (keys[right] ?? 0) || breakTie(indexes[left] ?? 0, indexes[right] ?? 0)) < 0);
      const next = isLeftNext ? left++ : right++;
      to.keys[at] = keys[next] ?? 0;
      to.indexes[at] = indexes[next] ?? 0;
    }
    runs = { left, middle, right, end };
  }

  for (let width = 1; width < length; width *= 2) {
    for (let at = 0; at < length; at += MOVES_A_STEP) {
      await setImmediate();
      merge(width, at, Math.min(at + MOVES_A_STEP, length));
    }
    [from, to] = [to, from];
  }
  return from.indexes;
}
