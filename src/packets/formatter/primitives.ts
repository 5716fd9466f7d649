import type { Codec } from '../codecs/codec.js';
import { isRecord } from '../codecs/containers.js';
import { mustBe } from '../codecs/misfit.js';
import { boolCodec, decimalWords } from '../codecs/numbers.js';
import { stringCodec } from '../codecs/text.js';
import type { PlainValue } from '../description.js';
import { t } from '../t.js';

/** The kinds of record in a BinaryFormatter stream (MS-NRBF 2.1.2.1). */
export const RECORD = {
  header: 0,
  classWithId: 1,
  systemClass: 4,
  class: 5,
  string: 6,
  array: 7,
  primitive: 8,
  reference: 9,
  null: 10,
  end: 11,
  library: 12,
  fewNulls: 13,
  manyNulls: 14,
  primitiveArray: 15,
  objectArray: 16,
  stringArray: 17,
} as const;

const DATE_KINDS = ['Unspecified', 'Utc', 'Local'] as const;
const TICK_BITS = 62n;

/** A .NET DateTime. A tick is 100 ns, counted from the year 1. */
export type DateTime = { ticks: bigint; kind: (typeof DATE_KINDS)[number] };

export const dateTimeOf = (data: bigint): DateTime => ({
  ticks: BigInt.asUintN(Number(TICK_BITS), data),
  kind: DATE_KINDS[Number(BigInt.asUintN(64, data) >> TICK_BITS)] ?? 'Local',
});

export function dateData(value: unknown): bigint {
  const { ticks, kind } = isRecord(value) ? value : {};
  const kindIndex = DATE_KINDS.findIndex((known) => known === kind);
  if (typeof ticks !== 'bigint' || ticks >> TICK_BITS !== 0n || kindIndex < 0) {
    mustBe(`{ ticks, kind }, with a bigint and one of ${DATE_KINDS.join(', ')}`, value);
  }
  return ticks | (BigInt(kindIndex) << TICK_BITS);
}

const dateTime: Codec<DateTime> = {
  min: 8,
  size: 'fixed',
  read: (reader) => dateTimeOf(t.u64.codec.read(reader)),
  write: (writer, value) => t.u64.codec.write(writer, dateData(value)),
};

/** As a member or an item, a decimal is its text. */
const decimal: Codec<string> = {
  ...stringCodec,
  write(writer, value) {
    decimalWords(value);
    stringCodec.write(writer, value);
  },
};

/** Each primitive's code in a stream, the class that boxes it, and its bytes. */
export const PRIMITIVES = {
  bool: { code: 1, box: 'System.Boolean', codec: boolCodec },
  byte: { code: 2, box: 'System.Byte', codec: t.u8.codec },
  char: { code: 3, box: 'System.Char', codec: t.char.codec },
  decimal: { code: 5, box: 'System.Decimal', codec: decimal },
  float64: { code: 6, box: 'System.Double', codec: t.f64.codec },
  int16: { code: 7, box: 'System.Int16', codec: t.i16.codec },
  int32: { code: 8, box: 'System.Int32', codec: t.i32.codec },
  int64: { code: 9, box: 'System.Int64', codec: t.i64.codec },
  sbyte: { code: 10, box: 'System.SByte', codec: t.i8.codec },
  float32: { code: 11, box: 'System.Single', codec: t.f32.codec },
  TimeSpan: { code: 12, box: 'System.TimeSpan', codec: t.struct({ ticks: t.i64 }).codec },
  DateTime: { code: 13, box: 'System.DateTime', codec: dateTime },
  uint16: { code: 14, box: 'System.UInt16', codec: t.u16.codec },
  uint32: { code: 15, box: 'System.UInt32', codec: t.u32.codec },
  uint64: { code: 16, box: 'System.UInt64', codec: t.u64.codec },
} satisfies Record<string, Primitive>;

export interface Primitive {
  code: number;
  box: string;
  codec: Codec<PlainValue>;
}
