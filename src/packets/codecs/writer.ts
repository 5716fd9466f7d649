import { Utf8View } from './utf8.js';

const FIRST_SLAB_BYTES = 256;
const SLAB_BYTES = 65_536;
const MAX_IDLE_WRITERS = 8;

/**
 * Writes frames one after another into a slab of memory, so that most cost no allocation. It only ever moves forward,
 * and takes a new slab when this one is full: bytes that were handed out are never written again.
 */
export class Writer {
  #buffer = new ArrayBuffer(FIRST_SLAB_BYTES);
  bytes = new Uint8Array(this.#buffer);
  view = new DataView(this.#buffer);
  utf8 = new Utf8View(this.bytes);
  /** Where the bytes that are not yet handed out begin. Offsets kept across a `reserve` must count from here. */
  start = 0;
  at = 0;

  /** Steps over `size` bytes and gives where they begin. It may replace `bytes` and `view`. */
  reserve(size: number): number {
    if (this.at + size > this.bytes.length) this.#grow(size);
    const at = this.at;
    this.at = at + size;
    return at;
  }

  /** A view of `size` bytes of the slab. */
  window(at: number, size: number): Uint8Array {
    return new Uint8Array(this.#buffer, at, size);
  }

  byte(value: number): void {
    const at = this.reserve(1);
    this.bytes[at] = value;
  }

  append(bytes: Uint8Array): void {
    const at = this.reserve(bytes.length);
    this.bytes.set(bytes, at);
  }

  zeros(size: number): void {
    const at = this.reserve(size);
    this.bytes.fill(0, at, at + size);
  }

  /** Moves the last `tail` bytes forward, leaving a gap of `size` before them. */
  widen(tail: number, size: number): void {
    const end = this.reserve(size);
    this.bytes.copyWithin(end - tail + size, end - tail, end);
  }

  /** Hands out what was written since the last time. */
  finish(): Uint8Array {
    const written = this.window(this.start, this.at - this.start);
    this.start = this.at;
    return written;
  }

  #grow(size: number): void {
    const used = this.at - this.start;
    const buffer = new ArrayBuffer(Math.max(Math.min(this.bytes.length * 2, SLAB_BYTES), used * 2 + size));
    const bytes = new Uint8Array(buffer);
    if (used > 0) bytes.set(this.window(this.start, used));
    this.#buffer = buffer;
    this.bytes = bytes;
    this.view = new DataView(buffer);
    this.utf8 = new Utf8View(bytes);
    this.start = 0;
    this.at = used;
  }
}

const idle: Writer[] = [];

/** A writer that nobody else is using: a getter may encode a packet in the middle of another. */
export const borrowWriter = (): Writer => idle.pop() ?? new Writer();

/** Drops whatever was not handed out, and keeps the writer for the next frame unless its slab grew large. */
export function returnWriter(writer: Writer): void {
  writer.at = writer.start;
  if (idle.length < MAX_IDLE_WRITERS && writer.bytes.length <= SLAB_BYTES * 16) idle.push(writer);
}
