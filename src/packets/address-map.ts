import { u8At } from './bytes.js';
import { DARKRIFT_HEADER_BYTES, darkrift } from './framings/darkrift.js';
import type { PacketAddress } from './description.js';
import { featherHeaderAt } from './framings/feather.js';

// Every address is a small integer, so that looking a frame up allocates nothing.
const ONE_BYTE = 1 << 24;
const TWO_BYTES = 2 << 24;
const NONE: readonly never[] = [];

function keyOf(address: PacketAddress): number {
  if (address.framing === 'darkrift') return (address.tag << 16) | address.subject;
  return (address.header.length > 2 ? TWO_BYTES : ONE_BYTE) | parseInt(address.header, 16);
}

/** Lists of things by packet address, found from a frame's first bytes. */
export class AddressMap<T> {
  readonly #own = new Map<number, readonly T[]>();
  /** For a two-byte header: its own list, then that of its first byte. Filled as frames ask. */
  readonly #withFallback = new Map<number, readonly T[]>();

  get(address: PacketAddress): readonly T[] {
    return this.#own.get(keyOf(address)) ?? NONE;
  }

  set(address: PacketAddress, list: readonly T[]): void {
    if (list.length > 0) this.#own.set(keyOf(address), list);
    else this.#own.delete(keyOf(address));
    this.#withFallback.clear();
  }

  /** What is listed under the addresses that `frame` could have, longest header first. */
  find(framing: string, frame: Uint8Array): readonly T[] {
    if (framing === 'feather') return this.#findFeather(frame);
    if (framing !== 'darkrift' || frame.length < DARKRIFT_HEADER_BYTES) return NONE;
    return this.#own.get((darkrift.tag(frame) << 16) | darkrift.subject(frame)) ?? NONE;
  }

  #findFeather(frame: Uint8Array): readonly T[] {
    const at = featherHeaderAt(frame);
    const room = frame.length - at - 1;
    if (room < 1) return NONE;
    const short = this.#own.get(ONE_BYTE | u8At(frame, at));
    const key = TWO_BYTES | (u8At(frame, at) << 8) | u8At(frame, at + 1);
    const long = room > 1 ? this.#own.get(key) : undefined;
    if (!long || !short) return long ?? short ?? NONE;
    let both = this.#withFallback.get(key);
    if (!both) this.#withFallback.set(key, (both = [...long, ...short]));
    return both;
  }
}
