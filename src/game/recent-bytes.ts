const SMALLEST_CHUNK = 512;
const LARGEST_CHUNK = 16 * 1024;
/** So many confirmed bytes stay, to be written over. A steady stream then allocates nothing. */
const SPARE_BYTES = 16 * 1024;
const NO_CHUNK = Buffer.alloc(0);

/**
 * The last bytes of a stream that a client may yet ask for, up to a limit. They lie in chunks, so that memory follows
 * what is kept and nothing is ever moved.
 */
export class RecentBytes {
  total = 0;
  /** How many bytes the client has said that it has, if it ever says. */
  confirmed: number | undefined;
  readonly #chunks: Buffer[] = [];
  /** The offset at which the first chunk begins. */
  #first = 0;
  /** The last chunk, and how much of it is filled. */
  #last: Buffer = NO_CHUNK;
  #filled = 0;
  readonly #limit: number;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** The offset of the oldest byte that may be asked for. */
  get #start(): number {
    return Math.max(this.confirmed ?? 0, this.total - this.#limit);
  }

  append(bytes: Uint8Array): void {
    let rest = bytes;
    for (let room; rest.length > (room = this.#last.length - this.#filled); rest = rest.subarray(room)) {
      this.#last.set(rest.subarray(0, room), this.#filled);
      this.total += room;
      this.#addChunk(rest.length - room);
    }
    this.#last.set(rest, this.#filled);
    this.#filled += rest.length;
    this.total += rest.length;
  }

  /** Forgets what comes before this offset. */
  confirm(offset: number): void {
    if (offset > this.total || offset < (this.confirmed ?? 0)) return;
    this.confirmed = offset;
    while (this.#first + (this.#chunks[0]?.length ?? Infinity) + SPARE_BYTES <= offset) this.#dropOldest();
  }

  /** A copy of everything from this offset on, if it is all still here. */
  since(offset: number): Uint8Array | undefined {
    if (offset < this.#start || offset > this.total) return undefined;
    return Buffer.concat(this.#chunks, this.total - this.#first).subarray(offset - this.#first);
  }

  #addChunk(wanted: number): void {
    const size = Math.min(Math.max(this.total - this.#start, wanted, SMALLEST_CHUNK), LARGEST_CHUNK);
    let spare: Buffer | undefined;
    while (!spare && this.#first + (this.#chunks[0]?.length ?? Infinity) <= this.#start) {
      const oldest = this.#dropOldest();
      if (oldest && oldest.length >= size / 2) spare = oldest;
    }
    this.#last = spare ?? Buffer.allocUnsafeSlow(size);
    this.#chunks.push(this.#last);
    this.#filled = 0;
  }

  #dropOldest(): Buffer | undefined {
    const oldest = this.#chunks.shift();
    this.#first += oldest?.length ?? 0;
    return oldest;
  }
}
