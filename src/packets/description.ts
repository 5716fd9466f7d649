// The one description of a packet: plain data that survives JSON. Declarations yield it, annotated sources compile to
// it, and the inspector and generated clients are made from it alone.
import type { EntityDescription } from './entities/define.js';

/** A whole number of 1 to 8 bytes, little-endian unless said. Its value is a bigint from 7 bytes up. */
export interface IntType {
  kind: 'int';
  bytes: number;
  signed: boolean;
  bigEndian?: boolean;
}

/**
 * How many bytes or items there are: always that number, as many as a leading integer says, or `rest`: as many whole
 * ones as the body holds, less the room that the fields after it need.
 */
export type Length = number | IntType | { kind: 'varuint' } | 'rest';

/** A value that has no parts. */
export type LeafType =
  | IntType
  /** A safe integer in LEB128. A `varint` has a sign, and is in zigzag order. */
  | { kind: 'varuint' }
  | { kind: 'varint' }
  /** A `varint` number of steps. */
  | { kind: 'quantized'; step: number }
  /** Radians, as a `u16` share of a full turn. */
  | { kind: 'angle' }
  /** One of these strings, as its index in a `varuint`. */
  | { kind: 'enum'; values: string[] }
  | { kind: 'float'; bytes: 4 | 8; bigEndian?: boolean }
  /** As .NET's BinaryWriter writes them. A decimal's value is its text. */
  | { kind: 'bool' | 'char' | 'decimal' | 'string' }
  /** Fixed-width text is padded with 00. Text that takes the `rest` is not empty and holds no 00. */
  | { kind: 'gbk'; length: Length; replacement?: string }
  | { kind: 'bytes'; length: Length }
  /** Written as zeros and skipped when read. It has no value. */
  | { kind: 'padding'; bytes: number }
  /** Bytes that must be there, such as a sub-category. It has no value. */
  | { kind: 'fixed'; hex: string }
  /** The `u32` template id that opens a format. The `param` fields after it are its parameters. */
  | { kind: 'template' }
  /** `64 <u32>` for a number, `73 <u32 byte count> <GBK>` for text. */
  | { kind: 'param'; holds: 'number' | 'text' | 'either'; signed?: boolean; replacement?: string }
  /** A BinaryFormatter stream: the only field of a version-0 DarkRift body. `holds` is a type such as `int32[]`. */
  | { kind: 'object'; holds?: string };

/** How a value lies in bytes. A repeated group is an array of structs whose length is `rest`. */
export type FieldType =
  | LeafType
  | { kind: 'struct'; fields: FieldDescription[] }
  | { kind: 'array'; of: FieldType; length: Length }
  /** A byte that is 0 if the value is left out, or 1 and then the value. */
  | { kind: 'optional'; of: FieldType }
  /** A `varuint` count, then each key and its value. They are described as fields, so that each has its own notes. */
  | { kind: 'map'; key: FieldDescription; value: FieldDescription; maxEntries: number };

/** Data read from a frame. */
export type PlainValue =
  null | boolean | number | bigint | string | Uint8Array | PlainValue[] | { [name: string]: PlainValue };

/** How the inspector presents a field. None of it changes the bytes. */
export interface FieldNotes {
  doc?: string;
  /** Look the value up in one of the user's tables: `ITEM`, `NPC`, or `FS` for templates. */
  lookup?: { table: string; columns?: string[] };
  /** Show the value through a function of the user's. Each of `args` is another field's `mark`. */
  display?: { name: string; args?: string[] };
  /** The name by which display functions ask for this field's value, such as `@A`. */
  mark?: string;
}

/** One field. Names may repeat in annotated sources. Showing it as signed or as text is a matter of its type. */
export interface FieldDescription extends FieldNotes {
  name: string;
  type: FieldType;
}

/** One whole layout of a body, from the header on. A sub-category is a `fixed` field in it. */
export interface Signature {
  /** The variant's name. A packet without variants has one signature, with no name. */
  name?: string;
  fields: FieldDescription[];
}

/** What identifies a frame as this packet's. A header is one or two bytes of lower-case hex. */
export type PacketAddress =
  { framing: 'darkrift'; tag: number; subject: number } | { framing: 'feather'; header: string };

/** The framings that packets can be declared in. */
export type FramingName = PacketAddress['framing'];

/** A packet. The first of its signatures that uses up the whole body wins. */
export type PacketDescription = PacketAddress & {
  name: string;
  doc?: string;
  /** Left out: either side. */
  sentBy?: 'server' | 'client';
  /** Set for the packet of an input: the name of the entity type that it steers, and its steps a second. */
  steers?: { entity: string; rate: number };
  source?: { file: string; line: number };
  signatures: Signature[];
};

/** A call. Its tag and subject tell it from other calls, and a packet may have the same. */
export interface CallDescription {
  name: string;
  tag: number;
  subject: number;
  doc?: string;
  request: FieldDescription[];
  reply: FieldDescription[];
}

/** A game's packets, longest header first. Make one with `catalogOf`, or `parseCatalog` if it comes from a file. */
export interface Catalog {
  version: 1;
  packets: PacketDescription[];
  /** Left out if there are none. */
  calls?: CallDescription[];
  /** Left out if there are none. */
  entities?: EntityDescription[];
}

/** The DarkRift body version of a layout: 0 for a BinaryFormatter stream, else 1. */
export const bodyVersionOf = ({ fields }: Signature): number => (fields[0]?.type.kind === 'object' ? 0 : 1);

/** The types of all the values in these fields that have no parts. */
export const leavesOf = (fields: readonly Pick<FieldDescription, 'type'>[]): LeafType[] =>
  fields.flatMap(({ type }) => {
    if (type.kind === 'struct') return leavesOf(type.fields);
    if (type.kind === 'map') return leavesOf([type.key, type.value]);
    return type.kind === 'array' || type.kind === 'optional' ? leavesOf([{ type: type.of }]) : type;
  });

/** The type of a value that is there: for an optional, the type that it holds. */
export const presentTypeOf = (type: FieldType): FieldType => (type.kind === 'optional' ? type.of : type);
