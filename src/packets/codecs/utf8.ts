/// <reference lib="es2024.string" />
// Node's form, which package.json swaps for utf8-browser.ts in a browser's bundle. Buffer needs no view for each call,
// and on Node 24 it writes long text ten times as fast as TextEncoder.
// eslint-disable-next-line realmgate/imports -- no browser gets this file
import { Buffer, isUtf8 } from 'node:buffer';

/** Whether the text has no half of a surrogate pair, which UTF-8 lacks. */
export const isWellFormed = (text: string): boolean => text.isWellFormed();

/** Reads and writes UTF-8 at any place in some bytes. */
export class Utf8View {
  readonly #bytes: Buffer;

  constructor(bytes: Uint8Array) {
    this.#bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Gives `undefined` for bytes that are not UTF-8. */
  read(start: number, end: number): string | undefined {
    const text = this.#bytes.toString(undefined, start, end);
    // Buffer never refuses: it puts U+FFFD for a bad byte. Valid text may hold that character too.
    return text.includes('\ufffd') && !isUtf8(this.#bytes.subarray(start, end)) ? undefined : text;
  }

  /** Gives the number of bytes written. */
  write(text: string, at: number): number {
    return this.#bytes.write(text, at);
  }
}
