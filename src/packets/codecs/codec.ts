import type { Reader } from './reader.js';
import type { Writer } from './writer.js';

/** Reads and writes one type of value. Both throw a `Misfit`, and `write` checks whatever it is given. */
export interface Codec<Out = unknown> {
  /** The fewest bytes that a value takes. */
  readonly min: number;
  /** `fixed`: always `min` bytes. `told`: its own bytes say how many. `open`: whatever is left. */
  readonly size: 'fixed' | 'told' | 'open';
  /** Padding and fixed bytes have no value. */
  readonly blank?: { readonly bytes?: Uint8Array };
  readonly scalar?: Scalar<Out>;
  readonly members?: readonly Member[];
  readonly items?: Items;
  readonly read: (reader: Reader) => Out;
  readonly write: (writer: Writer, value: unknown) => void;
}

/** A fixed-size value as three functions so tiny that the engine inlines them into generated code. */
export interface Scalar<Out, In = never> {
  readonly get: (view: DataView, at: number) => Out;
  readonly set: (view: DataView, at: number, value: In) => void;
  readonly fits: (value: unknown) => boolean;
}

/** A field of a struct. An open one leaves `reserve` bytes for the fields after it. */
export interface Member {
  readonly name: string;
  readonly codec: Codec;
  readonly reserve: number;
}

/** What an array holds. */
export interface Items {
  readonly codec: Codec;
  readonly length: LengthCodec;
}

/** How many bytes or items there are. */
export interface LengthCodec {
  readonly kind: 'fixed' | 'counted' | 'rest';
  /** The fewest bytes that the count and its items take, at `unit` bytes an item. */
  readonly min: (unit: number) => number;
  /** The count, once it is known that the body has room for so many items. */
  readonly read: (reader: Reader, unit: number) => number;
  readonly write: (writer: Writer, count: number) => void;
}
