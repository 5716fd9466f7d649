import type { Utf8View as NodeView } from './utf8.js';

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** With the flag `u`, a whole pair is one character, and no surrogate. */
export const isWellFormed = (text: string): boolean => !/[\ud800-\udfff]/u.test(text);

/** Stands for utf8.ts where there is no Buffer. */
export class Utf8View implements Pick<NodeView, 'read' | 'write'> {
  readonly #bytes: Uint8Array;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  read(start: number, end: number): string | undefined {
    try {
      return decoder.decode(this.#bytes.subarray(start, end));
    } catch {
      return undefined;
    }
  }

  write(text: string, at: number): number {
    return encoder.encodeInto(text, this.#bytes.subarray(at)).written;
  }
}
