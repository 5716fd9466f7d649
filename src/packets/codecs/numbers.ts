import type { IntType } from '../description.js';
import type { Codec, ScalarAccess } from './codec.js';
import { misfit, mustBe } from './misfit.js';

type GetAndSet<Out, In = Out> = Omit<ScalarAccess<Out, In>, 'fits'>;

export function scalarCodec<Out, In>(
  size: number,
  expected: string,
  fits: (value: unknown) => value is In,
  { get, set }: GetAndSet<Out, In>,
): Codec<Out> {
  return {
    min: size,
    size: 'fixed',
    scalar: { get, set, fits },
    read: (reader) => get(reader.view, reader.take(size)),
    write(writer, value) {
      if (!fits(value)) mustBe(expected, value);
      const at = writer.reserve(size);
      set(writer.view, at, value);
    },
  };
}

/** Widths that DataView lacks go a byte at a time. */
function oddWidth({ bytes, signed, bigEndian }: IntType): GetAndSet<bigint, bigint | number> {
  const place = (index: number) => (bigEndian ? bytes - 1 - index : index);
  return {
    get(view, at) {
      let value = 0n;
      for (let index = bytes - 1; index >= 0; index--) value = (value << 8n) | BigInt(view.getUint8(at + place(index)));
      return signed ? BigInt.asIntN(bytes * 8, value) : value;
    },
    set(view, at, value) {
      let rest = BigInt(value);
      for (let index = 0; index < bytes; index++, rest >>= 8n) view.setUint8(at + place(index), Number(rest & 0xffn));
    },
  };
}

function numberAccess(type: IntType): GetAndSet<number> {
  const little = !type.bigEndian;
  switch (type.bytes) {
    case 1:
      return {
        get: type.signed ? (view, at) => view.getInt8(at) : (view, at) => view.getUint8(at),
        set: (view, at, value) => view.setUint8(at, value),
      };
    case 2:
      return {
        get: type.signed ? (view, at) => view.getInt16(at, little) : (view, at) => view.getUint16(at, little),
        set: (view, at, value) => view.setUint16(at, value, little),
      };
    case 4:
      return {
        get: type.signed ? (view, at) => view.getInt32(at, little) : (view, at) => view.getUint32(at, little),
        set: (view, at, value) => view.setUint32(at, value, little),
      };
    default: {
      const { get, set } = oddWidth(type);
      return { get: (view, at) => Number(get(view, at)), set };
    }
  }
}

/** The least and the greatest value. */
export function rangeOf({ bytes, signed }: IntType): [bigint, bigint] {
  const values = 1n << BigInt(bytes * 8);
  return signed ? [-values / 2n, values / 2n - 1n] : [0n, values - 1n];
}

function numberTest(type: IntType): (value: unknown) => value is number {
  const spare = 32 - type.bytes * 8;
  if (spare < 0) {
    const [min, max] = rangeOf(type);
    return (value): value is number => typeof value === 'number' && value % 1 === 0 && value >= min && value <= max;
  }
  // A number fits if it survives losing the bits that the field lacks.
  return type.signed
    ? (value): value is number => typeof value === 'number' && (value << spare) >> spare === value
    : (value): value is number => typeof value === 'number' && (value << spare) >>> spare === value;
}

/** An integer of up to 6 bytes. */
export function numberCodec(type: IntType): Codec<number> {
  return scalarCodec(
    type.bytes,
    `a whole number from ${rangeOf(type).join(' to ')}`,
    numberTest(type),
    numberAccess(type),
  );
}

/** An integer of 7 or 8 bytes. It takes a number too, where that is exact. */
export function bigintCodec(type: IntType): Codec<bigint> {
  const [min, max] = rangeOf(type);
  const little = !type.bigEndian;
  const fits = (value: unknown): value is bigint | number =>
    (typeof value === 'bigint' || (typeof value === 'number' && Number.isSafeInteger(value))) &&
    value >= min &&
    value <= max;
  const native: GetAndSet<bigint, bigint | number> = {
    get: type.signed ? (view, at) => view.getBigInt64(at, little) : (view, at) => view.getBigUint64(at, little),
    set: (view, at, value) => view.setBigUint64(at, typeof value === 'bigint' ? value : BigInt(value), little),
  };
  return scalarCodec(type.bytes, `a bigint from ${min} to ${max}`, fits, type.bytes === 8 ? native : oddWidth(type));
}

/** The least magnitude that a 32-bit float rounds to infinity. */
const FLOAT32_OVERFLOW = 2 ** 128 - 2 ** 103;

export function floatCodec(bytes: 4 | 8, bigEndian = false): Codec<number> {
  const little = !bigEndian;
  if (bytes === 8) {
    return scalarCodec(8, 'a number', (value) => typeof value === 'number', {
      get: (view, at) => view.getFloat64(at, little),
      set: (view, at, value) => view.setFloat64(at, value, little),
    });
  }
  const fits = (value: unknown): value is number =>
    typeof value === 'number' && (Math.abs(value) < FLOAT32_OVERFLOW || !Number.isFinite(value));
  return scalarCodec(4, 'a number in the range of a 32-bit float', fits, {
    get: (view, at) => view.getFloat32(at, little),
    set: (view, at, value) => view.setFloat32(at, value, little),
  });
}

export const boolCodec: Codec<boolean> = scalarCodec(1, 'true or false', (value) => typeof value === 'boolean', {
  get: (view, at) => view.getUint8(at) !== 0,
  set: (view, at, value) => view.setUint8(at, value ? 1 : 0),
});

export const u8 = numberCodec({ kind: 'int', bytes: 1, signed: false });
export const u16 = numberCodec({ kind: 'int', bytes: 2, signed: false });
export const u32 = numberCodec({ kind: 'int', bytes: 4, signed: false });
export const i32 = numberCodec({ kind: 'int', bytes: 4, signed: true });

const MAX_SCALE = 28;
const SCALE_BITS = 0x00ff_0000;
const SIGN_BIT = 0x8000_0000;

/** The text of a .NET decimal, from its 96 bits of digits and its flags. */
export function decimalText(low: number, middle: number, high: number, flags: number): string {
  const scale = (flags & SCALE_BITS) >> 16;
  if (scale > MAX_SCALE || (flags & ~(SCALE_BITS | SIGN_BIT)) !== 0) misfit('has flags that no decimal has');
  const whole = (BigInt(high >>> 0) << 64n) | (BigInt(middle >>> 0) << 32n) | BigInt(low >>> 0);
  const digits = whole.toString().padStart(scale + 1, '0');
  const text = scale > 0 ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits;
  return flags & SIGN_BIT ? `-${text}` : text;
}

/** The four words of a .NET decimal: low, middle, high and flags. */
export function decimalWords(value: unknown): [number, number, number, number] {
  const expected = 'a decimal as text, such as "-12.50", within 96 bits and 28 places';
  const parts = typeof value === 'string' ? /^(-?)(\d{1,29})(?:\.(\d{1,28}))?$/.exec(value) : null;
  const [, sign, whole = '', fraction = ''] = parts ?? mustBe(expected, value);
  const digits = BigInt(whole + fraction);
  if (digits >> 96n > 0n) mustBe(expected, value);
  const word = (shift: bigint) => Number(BigInt.asUintN(32, digits >> shift));
  return [word(0n), word(32n), word(64n), (sign ? SIGN_BIT : 0) + (fraction.length << 16)];
}

export const decimalCodec: Codec<string> = {
  min: 16,
  size: 'fixed',
  read: (reader) => decimalText(u32.read(reader), u32.read(reader), u32.read(reader), u32.read(reader)),
  write(writer, value) {
    for (const word of decimalWords(value)) u32.write(writer, word);
  },
};
