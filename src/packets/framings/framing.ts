import { RealmgateError } from '../../wire/index.js';

/** How a stream of bytes divides into frames. */
export interface Framing {
  readonly name: string;
  /** A byte that is skipped where a frame is due. */
  readonly filler?: number;
  /**
   * The whole size of the frame that begins at `start`, or 0 while the bytes up to `end` do not tell.
   * An earlier call has looked at the first `seen` of them. Throws a `packet` error on junk; a frame that arrives in
   * pieces is measured once more when it is whole.
   */
  measure(bytes: Uint8Array, start: number, end: number, seen: number): number;
}

const NOTHING = new Uint8Array(0);
/** Small typed arrays of up to this size are the cheapest to allocate. */
const FIRST_STEP = 64;

/** Cuts one stream into frames. After it throws, the stream cannot be trusted and should be closed. */
export class FrameCutter {
  readonly #framing: Framing;
  readonly #maxFrameBytes: number;
  /** The unfinished frame. It grows with the bytes that arrive, never with the size that they claim. */
  #held = NOTHING;
  #pending = 0;
  #size = 0;

  constructor(framing: Framing, maxFrameBytes: number) {
    this.#framing = framing;
    this.#maxFrameBytes = maxFrameBytes;
  }

  /** How many bytes of an unfinished frame are waiting for the rest. */
  get pending(): number {
    return this.#pending;
  }

  /** Calls `onFrame` with each frame that `chunk` completes. One that lies within `chunk` is a view of it. */
  push(chunk: Uint8Array, onFrame: (frame: Uint8Array) => void): void {
    const { filler } = this.#framing;
    const end = chunk.length;
    let at = this.#pending > 0 ? this.#resume(chunk, onFrame) : 0;
    while (at < end) {
      if (chunk[at] === filler) {
        at++;
        continue;
      }
      const size = this.#measure(chunk, at, end, 0);
      if (size === 0 || at + size > end) {
        this.#size = size;
        this.#hold(chunk.subarray(at));
        return;
      }
      onFrame(size === end ? chunk : chunk.subarray(at, at + size));
      at += size;
    }
  }

  /** Feeds the unfinished frame, and gives how much of `chunk` it took. */
  #resume(chunk: Uint8Array, onFrame: (frame: Uint8Array) => void): number {
    const before = this.#pending;
    let at = 0;
    while (at < chunk.length) {
      const seen = this.#pending;
      const piece = chunk.subarray(at, at + (this.#size > 0 ? this.#size - seen : Math.max(seen, FIRST_STEP)));
      at += piece.length;
      this.#hold(piece);
      const size = (this.#size = this.#measure(this.#held, 0, this.#pending, seen));
      if (size > 0 && size <= this.#pending) {
        const frame = size === this.#held.length ? this.#held : this.#held.subarray(0, size);
        this.#held = NOTHING;
        this.#pending = 0;
        onFrame(frame);
        return size - before;
      }
    }
    return at;
  }

  #measure(bytes: Uint8Array, start: number, end: number, seen: number): number {
    const size = this.#framing.measure(bytes, start, end, seen);
    const least = size || end - start + 1;
    if (least > this.#maxFrameBytes) {
      const claim = size > 0 ? `${size}` : `at least ${least}`;
      throw new RealmgateError('packet', `A frame of ${claim} bytes is over the limit of ${this.#maxFrameBytes}.`);
    }
    return size;
  }

  #hold(piece: Uint8Array): void {
    const needed = this.#pending + piece.length;
    if (needed > this.#held.length) {
      const grown = new Uint8Array(Math.min(Math.max(needed * 2, FIRST_STEP), this.#size || Infinity));
      grown.set(this.#held);
      this.#held = grown;
    }
    this.#held.set(piece, this.#pending);
    this.#pending = needed;
  }
}

/** Lines that end in LF or CRLF. A frame includes its line end. */
export const linesFraming: Framing = {
  name: 'lines',
  measure(bytes, start, end, seen) {
    for (let at = start + seen; at < end; at++) if (bytes[at] === 0x0a) return at + 1 - start;
    return 0;
  },
};
