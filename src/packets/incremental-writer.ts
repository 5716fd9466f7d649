import type { Codec } from './codecs/codec.js';
import { packetError } from './codecs/misfit.js';
import { borrowWriter, returnWriter, type Writer } from './codecs/writer.js';

/** Bytes that are written call by call. It holds a writer only between its first call and `finish`. */
export class IncrementalWriter {
  #writer: Writer | undefined;
  #finished: Uint8Array | undefined;

  get size(): number {
    const writer = this.#open();
    return writer.at - writer.start;
  }

  /** A write that fails leaves nothing behind, and its error names `subject`. */
  write(subject: string, write: Codec['write'], value?: unknown): void {
    const writer = this.#open();
    const before = writer.at - writer.start;
    try {
      write(writer, value);
    } catch (error) {
      writer.at = writer.start + before;
      throw packetError(subject, error);
    }
  }

  /** Everything written so far. Later writes add to a copy. */
  finish(): Uint8Array {
    const writer = this.#open();
    this.#finished = writer.finish();
    this.#writer = undefined;
    returnWriter(writer);
    return this.#finished;
  }

  #open(): Writer {
    if (this.#writer) return this.#writer;
    this.#writer = borrowWriter();
    if (this.#finished) this.#writer.append(this.#finished);
    return this.#writer;
  }
}
