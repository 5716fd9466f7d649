import { lastOf } from '../wire/index.js';

/** Frames that go out in one write. */
interface Batch {
  bytes: Uint8Array;
  /** Where it ends in the stream. */
  end: number;
  /** How many of the game's frames the stream holds up to there. */
  frames: number;
}

/** The stream to the server: what waits for the next write, and what is kept until it is known to have arrived. */
export class SendBuffer {
  /** Bytes so far, written or not. */
  total = 0;
  /** Everything before this offset has arrived. */
  confirmed = 0;
  #open: Uint8Array[] = [];
  #sealed = 0;
  #batches: Batch[] = [];
  #frames = 0;
  #confirmedFrames = 0;

  get unconfirmedBytes(): number {
    return this.total - this.confirmed;
  }

  get unconfirmedFrames(): number {
    return this.#frames - this.#confirmedFrames;
  }

  /** The game's frames are counted, and the library's own are not. */
  add(frame: Uint8Array, isCounted: boolean): void {
    this.#open.push(frame);
    this.total += frame.length;
    if (isCounted) this.#frames++;
  }

  /** Joins the frames that were added since the last call, if any. */
  seal(): Uint8Array | undefined {
    const [first, second] = this.#open;
    if (!first) return undefined;
    const bytes = second ? join(this.#open, this.total - this.#sealed) : first;
    this.#open = [];
    this.#sealed = this.total;
    this.#batches.push({ bytes, end: this.total, frames: this.#frames });
    return bytes;
  }

  confirm(offset: number): void {
    if (offset <= this.confirmed) return;
    this.confirmed = offset;
    const kept = this.#batches.findIndex(({ end }) => end > offset);
    const gone = this.#batches.splice(0, kept < 0 ? Infinity : kept);
    this.#confirmedFrames = lastOf(gone)?.frames ?? this.#confirmedFrames;
  }

  /** The bytes from this offset on, or undefined if they are no longer kept. */
  since(offset: number): Uint8Array[] | undefined {
    if (offset < this.confirmed || offset > this.#sealed) return undefined;
    this.confirm(offset);
    return this.#batches.map(({ bytes, end }) => bytes.subarray(Math.max(0, offset - (end - bytes.length))));
  }
}

function join(frames: Uint8Array[], size: number): Uint8Array {
  const bytes = new Uint8Array(size);
  let at = 0;
  for (const frame of frames) {
    bytes.set(frame, at);
    at += frame.length;
  }
  return bytes;
}
