import { RealmgateError } from '../wire/index.js';

export const u8At = (bytes: Uint8Array, at: number): number => bytes[at] ?? 0;
export const u16At = (bytes: Uint8Array, at: number): number => (bytes[at] ?? 0) | ((bytes[at + 1] ?? 0) << 8);
export const u32At = (bytes: Uint8Array, at: number): number => (u16At(bytes, at) | (u16At(bytes, at + 2) << 16)) >>> 0;

export function setU16(bytes: Uint8Array, at: number, value: number): void {
  bytes[at] = value;
  bytes[at + 1] = value >> 8;
}

const HEX = /* @__PURE__ */ Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));

/** Lower-case hex, two digits a byte. */
export function toHex(bytes: Uint8Array): string {
  let hex = '';
  for (const byte of bytes) hex += HEX[byte] ?? '';
  return hex;
}

/** The bytes of hex digits in either case, which may have spaces between bytes. */
export function fromHex(hex: string): Uint8Array {
  const words = hex.split(/\s+/);
  if (words.some((word) => word.length % 2 > 0 || /[^\da-f]/i.test(word))) {
    throw new RealmgateError('packet', `${JSON.stringify(hex.slice(0, 40))} is not hex with two digits a byte.`);
  }
  return Uint8Array.from(words.join('').match(/../g) ?? [], (pair) => parseInt(pair, 16));
}
