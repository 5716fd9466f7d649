// HAProxy's PROXY protocol, versions 1 (a line of text) and 2 (binary).
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { lineOf, type PreambleParser } from './preamble.js';

interface Source {
  /** The client's address, if the proxy knows it. */
  address?: string;
  /** The proxy speaks for itself, as in a health check. */
  isLocal?: boolean;
}

const SIGNATURE = Buffer.from('\r\n\r\n\0\r\nQUIT\n', 'latin1');
const HEAD_BYTES = 16;
const LOCAL = 0x20;
const PROXY = 0x21;
/** By the family-and-transport byte: TCP over IPv4 and over IPv6. */
const ADDRESS_BYTES: Record<number, number> = { 0x11: 4, 0x21: 16 };

const parseText = lineOf<Source>(107, (line) => {
  const [word, family, address = ''] = line.split(' ');
  if (word !== 'PROXY') return undefined;
  return family === 'UNKNOWN' ? {} : isIP(address) ? { address } : undefined;
});

export const parseProxyHeader: PreambleParser<Source> = (bytes) => {
  if (bytes[0] !== SIGNATURE[0]) return parseText(bytes);
  if (bytes.length < HEAD_BYTES) return undefined;
  const command = bytes.readUInt8(12);
  if (!bytes.subarray(0, 12).equals(SIGNATURE) || (command !== LOCAL && command !== PROXY)) return null;
  const size = HEAD_BYTES + bytes.readUInt16BE(14);
  if (bytes.length < size) return undefined;
  if (command === LOCAL) return { value: { isLocal: true }, size };
  const width = ADDRESS_BYTES[bytes.readUInt8(13)];
  if (width === undefined) return { value: {}, size };
  if (size < HEAD_BYTES + width) return null;
  return {
    value: { address: ipaddr.fromByteArray([...bytes.subarray(HEAD_BYTES, HEAD_BYTES + width)]).toString() },
    size,
  };
};
