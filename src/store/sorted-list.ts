const MOST_IN_CHUNK = 512;

/** The index of the first item that passes `test`, in a list whose failing items all come first. */
function firstPassing<T>(items: T[], test: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    const item = items[middle];
    if (item !== undefined && test(item)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** A set that is kept in order. It lies in short arrays, so that no change moves more than a few hundred items. */
export class SortedList<T> {
  /** None is empty. */
  readonly #chunks: T[][] = [];
  readonly #compare: (a: T, b: T) => number;
  #size = 0;

  constructor(compare: (a: T, b: T) => number) {
    this.#compare = compare;
  }

  get size(): number {
    return this.#size;
  }

  /** Adds an item, unless an equal one is there. */
  add(item: T): void {
    const { chunk, chunkIndex, offset, isThere } = this.#locate((other) => this.#compare(other, item));
    if (isThere) return;
    if (this.#size++ === 0) this.#chunks.push(chunk);
    chunk.splice(offset, 0, item);
    if (chunk.length > MOST_IN_CHUNK) this.#chunks.splice(chunkIndex + 1, 0, chunk.splice(MOST_IN_CHUNK / 2));
  }

  /** Adds an item that is known to come after all the others. */
  append(item: T): void {
    const last = this.#chunks.at(-1);
    if (last && last.length < MOST_IN_CHUNK / 2) last.push(item);
    else this.#chunks.push([item]);
    this.#size++;
  }

  delete(item: T): void {
    const { chunk, chunkIndex, offset, isThere } = this.#locate((other) => this.#compare(other, item));
    if (!isThere) return;
    this.#size--;
    chunk.splice(offset, 1);
    if (chunk.length === 0) this.#chunks.splice(chunkIndex, 1);
  }

  /** The item for which `probe` gives 0. It must give less for earlier items, and more for later ones. */
  find(probe: (item: T) => number): T | undefined {
    const { chunk, offset, isThere } = this.#locate(probe);
    return isThere ? chunk[offset] : undefined;
  }

  /** How many items come before this one, which need not be in the list. */
  countBefore(item: T): number {
    const { chunkIndex, offset } = this.#locate((other) => this.#compare(other, item));
    let count = offset;
    for (let index = 0; index < chunkIndex; index++) count += this.#chunks[index]?.length ?? 0;
    return count;
  }

  /** The items in order, leaving out the first `start`. */
  *from(start: number): Generator<T> {
    for (const chunk of this.#chunks) {
      if (start < chunk.length) yield* chunk.slice(Math.max(0, start));
      start -= chunk.length;
    }
  }

  /** The items after the one for which `probe` gives 0, or with -1, those before it backwards. Change nothing meanwhile. */
  *outwards(probe: (item: T) => number, step: 1 | -1): Generator<T, undefined> {
    const { chunkIndex, offset, isThere } = this.#locate(probe);
    let next = step === 1 && !isThere ? offset : offset + step;
    for (let index = chunkIndex, chunk; index >= 0 && (chunk = this.#chunks[index]); index += step) {
      if (index !== chunkIndex) next = step === 1 ? 0 : chunk.length - 1;
      for (let item; next >= 0 && (item = chunk[next]) !== undefined; next += step) yield item;
    }
    return undefined;
  }

  /** Where an item is, or would go. */
  #locate(probe: (item: T) => number) {
    const isNotBefore = (item: T | undefined) => item !== undefined && probe(item) >= 0;
    const reaches = (chunk: T[]) => isNotBefore(chunk[chunk.length - 1]);
    const last = this.#chunks.at(-1) ?? [];
    // Items often come in order, and then need no search.
    if (!reaches(last))
      return { chunk: last, chunkIndex: this.#chunks.length - 1, offset: last.length, isThere: false };
    const chunkIndex = firstPassing(this.#chunks, reaches);
    const chunk = this.#chunks[chunkIndex] ?? last;
    const offset = firstPassing(chunk, isNotBefore);
    const found = chunk[offset];
    return { chunk, chunkIndex, offset, isThere: found !== undefined && probe(found) === 0 };
  }
}
