import type { Codec } from './codecs/codec.js';
import { isRecord, structCodec, type StructCodec } from './codecs/containers.js';
import { throwPacketError, describeValue } from './codecs/misfit.js';
import type { FieldDescription, FieldNotes, FieldType, Length } from './description.js';

/** A field type, which is written from an `In` and read as an `Out`. */
export interface Field<In = unknown, Out = In> {
  readonly type: FieldType;
  readonly notes: FieldNotes;
  readonly codec: Codec<Out>;
  /** Never set: it only carries the type. */
  readonly input?: [In];
  /** The same field, with notes for the inspector. */
  note(notes: FieldNotes): Field<In, Out>;
}

/** Named fields, in the order of their bytes. Spread one into another to reuse it. */
export type Fields = Readonly<Record<string, Field>>;

/** A number for always so many, an integer field for a leading count, or `'rest'` for all that the body holds. */
export type FieldLength = number | Field<number> | 'rest';

export type Flat<T> = { [K in keyof T]: T[K] } & {};
type InOf<T> = T extends Field<infer In, unknown> ? In : never;
type OutOf<T> = T extends Field<unknown, infer Out> ? Out : never;
/** Whether a field's key is in an object of values. Padding and fixed bytes have none. */
type Presence<T> =
  T extends Field<undefined>
    ? 'none'
    : unknown extends OutOf<T>
      ? 'always'
      : undefined extends OutOf<T>
        ? 'optional'
        : 'always';
type Having<F extends Fields, P> = { -readonly [K in keyof F as Presence<F[K]> extends P ? K : never]: F[K] };
/** The object from which these fields are written. */
export type FieldsIn<F extends Fields> = Flat<
  { [K in keyof Having<F, 'always'>]: InOf<Having<F, 'always'>[K]> } & {
    [K in keyof Having<F, 'optional'>]?: InOf<Having<F, 'optional'>[K]>;
  }
>;
/** The object as which these fields are read. */
export type FieldsOut<F extends Fields> = Flat<
  { [K in keyof Having<F, 'always'>]: OutOf<Having<F, 'always'>[K]> } & {
    [K in keyof Having<F, 'optional'>]?: OutOf<Having<F, 'optional'>[K]>;
  }
>;

export function field<Out, In = Out>(type: FieldType, codec: Codec<Out>, notes: FieldNotes = {}): Field<In, Out> {
  return { type, codec, notes, note: (more) => field(type, codec, { ...notes, ...more }) };
}

export function checkedField<F extends Field>(value: F, where: string): F {
  const unchecked: unknown = value;
  if (isRecord(unchecked) && 'codec' in unchecked) return value;
  return throwPacketError(
    `${where} must be a field type such as t.u8 or t.struct({ … }), not ${describeValue(value)}.`,
  );
}

export function lengthOf(length: FieldLength): Length {
  if (typeof length === 'number' || length === 'rest') return length;
  const { type } = checkedField(length, 'A count');
  if (type.kind === 'int' || type.kind === 'varuint') return type;
  return throwPacketError('A count must be an integer field of fixed size, such as t.u8, or t.varuint.');
}

/** The entries in the order in which they were written, which is the order of fields and variants. */
export function orderedEntries<T>(named: Readonly<Record<string, T>>): [string, T][] {
  const moved = Object.keys(named).find((name) => /^(0|[1-9]\d*)$/.test(name));
  if (moved === undefined) return Object.entries(named);
  return throwPacketError(
    `A field or variant cannot be named ${describeValue(moved)}: JavaScript moves such keys to the front.`,
  );
}

/** The description and the codec of named fields. */
export function layOut(fields: Fields): { fields: FieldDescription[]; codec: StructCodec } {
  const entries = orderedEntries(fields);
  let restField: string | undefined;
  for (const [name, entry] of entries) {
    const { size } = checkedField(entry, `The field ${describeValue(name)}`).codec;
    if (restField !== undefined && size !== 'fixed') {
      throwPacketError(
        `${describeValue(restField)} takes the rest of the body, so ${describeValue(name)} after it must have a fixed size.`,
      );
    }
    if (size === 'rest') restField = name;
  }
  return {
    fields: entries.map(([name, { type, notes }]) => ({ name, type, ...notes })),
    codec: structCodec(entries.map(([name, { codec }]) => ({ name, codec }))),
  };
}
