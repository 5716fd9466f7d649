import type { Reader } from './reader.js';
import type { Writer } from './writer.js';

/** Reads and writes one type of value. Both throw a `Misfit` for what does not fit, so `write` takes any value. */
export interface Codec<Out = unknown> {
  /** The fewest bytes that a value takes. */
  readonly min: number;
  /** `fixed`: always `min` bytes. `variable`: its own bytes say how many. `rest`: all that the body has left. */
  readonly size: 'fixed' | 'variable' | 'rest';
  /** Padding and fixed bytes have no value. */
  readonly valueless?: { readonly bytes?: Uint8Array };
  readonly scalar?: ScalarAccess<Out>;
  /** On a value that travels as one varuint: what a small one, of up to three bytes, stands for. */
  readonly fromSmall?: (varuint: number) => Out;
  readonly members?: readonly StructMember[];
  readonly items?: ArrayItems;
  readonly entries?: MapEntries;
  /** On an optional: the codec of its value. */
  readonly optional?: Codec;
  readonly read: (reader: Reader) => Out;
  readonly write: (writer: Writer, value: unknown) => void;
}

/** A fixed-size value as three functions so tiny that the engine inlines them into generated code. */
export interface ScalarAccess<Out, In = never> {
  readonly get: (view: DataView, at: number) => Out;
  readonly set: (view: DataView, at: number, value: In) => void;
  readonly fits: (value: unknown) => boolean;
}

/** A field of a struct. One that takes the rest of the body leaves `bytesAfter` for the fields after it. */
export interface StructMember {
  readonly name: string;
  readonly codec: Codec;
  readonly bytesAfter: number;
}

/** What an array holds. */
export interface ArrayItems {
  readonly codec: Codec;
  readonly length: LengthCodec;
}

/** What a map holds. */
export interface MapEntries {
  readonly key: Codec;
  readonly value: Codec;
  /** The count, once it is known that the body has room for so many entries. */
  readonly readCount: (reader: Reader) => number;
  /** Checks that `map` is a map, writes its count and gives it back. */
  readonly writeCount: (writer: Writer, map: unknown) => ReadonlyMap<unknown, unknown>;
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
