import { isIPv4, isIPv6 } from 'node:net';
import ipaddr from 'ipaddr.js';

/** The addresses of one family that begin with the same bits. */
export interface Range {
  /** Of its first address. */
  bytes: number[];
  bits: number;
}

const MAPPED_BITS = 96;

/** 4 or 16 of them. An IPv4 address has 4 also when it is written as `::ffff:a.b.c.d`. */
function bytesOf(address: string): number[] | undefined {
  if (isIPv4(address)) return address.split('.').map(Number);
  return isIPv6(address) ? ipaddr.process(address.replace(/%.*/, '')).toByteArray() : undefined;
}

/** Reads `203.0.113.0/24`, or an address. One of IPv6 stands for its /64, since one subscriber has all of that. */
export function parseRange(text: string): Range | undefined {
  const [, address = '', length] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  const bytes = bytesOf(address);
  if (!bytes) return undefined;
  const most = 8 * bytes.length;
  const skipped = most === 32 && isIPv6(address) ? MAPPED_BITS : 0;
  const bits = length === undefined ? Math.min(most, 64) : Number(length) - skipped;
  if (bits < 0 || bits > most) return undefined;
  return { bytes: bytes.map((byte, index) => byte & (0xff00 >> Math.max(0, Math.min(8, bits - 8 * index)))), bits };
}

/** The one way in which each range is written. */
export function formatRange({ bytes, bits }: Range): string {
  if (bytes.length === 4) return bits === 32 ? bytes.join('.') : `${bytes.join('.')}/${bits}`;
  return `${ipaddr.fromByteArray(bytes).toString()}/${bits}`;
}

interface Branch {
  next: (Branch | undefined)[];
  name?: string;
}

/** Named ranges, in a tree with a level for each bit. A look-up takes the same few steps however many there are. */
export class RangeTree {
  /** By the length of the family's addresses. */
  readonly #roots: (Branch | undefined)[] = [];

  add({ bytes, bits }: Range, name: string): void {
    let branch = (this.#roots[bytes.length] ??= { next: [] });
    for (let bit = 0; bit < bits; bit++) branch = branch.next[bitOf(bytes, bit)] ??= { next: [] };
    branch.name = name;
  }

  /** The names of the ranges that hold an address. */
  around(address: string): string[] {
    const bytes = bytesOf(address) ?? [];
    const names = [];
    for (let bit = 0, branch = this.#roots[bytes.length]; branch; branch = branch.next[bitOf(bytes, bit++)])
      if (branch.name !== undefined) names.push(branch.name);
    return names;
  }
}

const bitOf = (bytes: number[], bit: number) => ((bytes[bit >> 3] ?? 0) >> (7 - (bit & 7))) & 1;
