/** Bytes that grow as they are read. */
export class GrowingBytes {
  length = 0;
  #bytes = new Uint8Array(256);

  push(byte: number): void {
    this.#makeRoom(this.length + 1);
    this.#bytes[this.length++] = byte;
  }

  append(bytes: Uint8Array): void {
    this.#makeRoom(this.length + bytes.length);
    this.#bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** Adds `count` bytes that repeat those from `start` on. Each copy doubles what there is to copy. */
  repeat(start: number, count: number): void {
    const end = this.length + count;
    this.#makeRoom(end);
    while (this.length < end) {
      const size = Math.min(this.length - start, end - this.length);
      this.#bytes.copyWithin(this.length, start, start + size);
      this.length += size;
    }
  }

  from(start: number): Uint8Array {
    return this.#bytes.subarray(start, this.length);
  }

  #makeRoom(size: number): void {
    if (size <= this.#bytes.length) return;
    const grown = new Uint8Array(Math.max(size, this.#bytes.length * 2));
    grown.set(this.#bytes);
    this.#bytes = grown;
  }
}
