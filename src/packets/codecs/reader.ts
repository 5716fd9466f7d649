import { byteCount, misfit } from './misfit.js';
import { Utf8View } from './utf8.js';

/** A position in some bytes. */
export class Reader {
  readonly bytes: Uint8Array;
  readonly view: DataView;
  readonly utf8: Utf8View;
  readonly #buffer: ArrayBufferLike;
  readonly #offset: number;
  at = 0;
  end = 0;

  constructor(bytes: Uint8Array) {
    this.#buffer = bytes.buffer;
    this.#offset = bytes.byteOffset;
    // A plain view, because Node's Buffer gives `slice` another meaning.
    this.bytes = new Uint8Array(this.#buffer, this.#offset, bytes.length);
    this.view = new DataView(this.#buffer, this.#offset, bytes.length);
    this.utf8 = new Utf8View(bytes);
    this.end = bytes.length;
  }

  /** Steps over `size` bytes and gives where they begin. */
  take(size: number): number {
    const at = this.at;
    if (at + size > this.end) this.failShort(size);
    this.at = at + size;
    return at;
  }

  /** Steps over `size` bytes and gives a view of them, which must not be kept. */
  window(size: number): Uint8Array {
    return new Uint8Array(this.#buffer, this.#offset + this.take(size), size);
  }

  failShort(size: number): never {
    return misfit(`needs ${byteCount(size)}, but the body has ${Math.max(0, this.end - this.at)} left`);
  }

  /** Fails unless every byte has been read. */
  finish(): void {
    if (this.at < this.end) misfit(`has ${byteCount(this.end - this.at)} left over after its last field`);
  }
}

const SCRATCH_BYTES = 16_384;
const scratch = /* @__PURE__ */ new Reader(/* @__PURE__ */ new Uint8Array(SCRATCH_BYTES));

/** A reader that is valid until the next call. Copying a frame into one buffer is cheaper than making a DataView. */
export function readerOf(frame: Uint8Array): Reader {
  if (frame.length > SCRATCH_BYTES) return new Reader(frame);
  scratch.bytes.set(frame);
  scratch.at = 0;
  scratch.end = frame.length;
  return scratch;
}
