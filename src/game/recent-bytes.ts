/** Up to this size a ring grows by doubling, and it never shrinks below it. */
const SMALL_BYTES = 32 * 1024;

/** The last bytes of a stream that a client may yet ask for, in a ring that grows up to a limit. */
export class RecentBytes {
  total = 0;
  /** How many bytes the client has said that it has, if it ever says. */
  confirmed: number | undefined;
  #ring = Buffer.alloc(0);
  /** The offset of the oldest byte that is kept. */
  #start = 0;
  readonly #limit: number;

  constructor(limit: number) {
    this.#limit = limit;
  }

  append(bytes: Uint8Array): void {
    const end = this.total + bytes.length;
    const needed = Math.min(this.#limit, end - this.#start);
    if (needed > this.#ring.length) {
      // With no receipts it is bound to fill. Those pages are only touched as they do, whereas a room whose sessions
      // all doubled their rings at once would stall.
      const isBoundToFill = this.confirmed === undefined && needed > SMALL_BYTES;
      this.#resize(isBoundToFill ? this.#limit : 2 ** Math.ceil(Math.log2(needed)));
    }
    const { length } = this.#ring;
    this.#put(bytes.length > length ? bytes.subarray(bytes.length - length) : bytes, end);
    this.#start = Math.max(this.#start, end - length);
    this.total = end;
  }

  /** Forgets what comes before this offset. */
  confirm(offset: number): void {
    if (offset > this.total || offset < (this.confirmed ?? 0)) return;
    const peak = this.total - this.#start;
    this.confirmed = offset;
    this.#start = Math.max(this.#start, offset);
    // After a burst.
    if (this.#ring.length > Math.max(SMALL_BYTES, 4 * peak)) this.#resize(Math.max(SMALL_BYTES, 2 * peak));
  }

  /** A copy of everything from this offset on, if it is all still here. */
  since(offset: number): Uint8Array | undefined {
    if (offset < this.#start || offset > this.total) return undefined;
    return Buffer.concat([this.#ring.subarray(offset % this.#ring.length), this.#ring], this.total - offset);
  }

  #resize(size: number): void {
    const kept = this.since(this.#start);
    this.#ring = Buffer.allocUnsafeSlow(Math.min(this.#limit, size));
    if (kept) this.#put(kept, this.total);
  }

  #put(bytes: Uint8Array, end: number): void {
    if (bytes.length === 0) return;
    const at = (end - bytes.length) % this.#ring.length;
    const room = this.#ring.length - at;
    if (bytes.length <= room) return this.#ring.set(bytes, at);
    this.#ring.set(bytes.subarray(0, room), at);
    this.#ring.set(bytes.subarray(room));
  }
}
