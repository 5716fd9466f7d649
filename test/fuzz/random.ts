/** Seeded choices (Mulberry32). The same seed gives the same choices on every machine. */
export class Random {
  #state;

  constructor(seed) {
    this.#state = Math.imul(seed, 0x9e3779b1);
  }

  /** From 0 up to, and without, 1. */
  next() {
    let bits = (this.#state = (this.#state + 0x6d2b79f5) | 0);
    bits = Math.imul(bits ^ (bits >>> 15), bits | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  }

  int = (below) => Math.floor(this.next() * below);
  chance = (share) => this.next() < share;
  pick = (items) => items[this.int(items.length)];
  /** Mostly small: each power of two up to the limit is as likely as another. */
  size = (most) => Math.floor((most + 1) ** this.next());
  list = (most, make) => Array.from({ length: this.int(most + 1) }, make);
  bytes = (length) => Buffer.from(Array.from({ length }, () => this.int(256)));
}
