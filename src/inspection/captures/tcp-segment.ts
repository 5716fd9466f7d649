// The TCP segment within a captured packet's link and IP headers. Checksums are ignored, since a capture on the
// sending machine is made before the network card fills them in.

export const TcpFlag = { fin: 1, syn: 2, reset: 4, ack: 16 };

export interface TcpSegment {
  /** An address and a port, with a character for each two bytes. That is cheap to make, and `endpointText` spells it. */
  source: string;
  destination: string;
  flags: number;
  sequence: number;
  /** Where its data is in the file. */
  start: number;
  end: number;
  /** How much data it had, of which a snapshot length may have cut some off. */
  size: number;
}

const ETHERNET = 1;
export const BARE_IP = 101;
/** The size of the header before IP, by link type: BSD's and Windows' loopback, bare IP, and Linux's `any` device. */
const LINK_HEADER_BYTES = new Map([
  ...[0, 108].map((type) => [type, 4] as const),
  ...[12, 14, BARE_IP, 228, 229].map((type) => [type, 0] as const),
  [113, 16],
  [276, 20],
]);
const VLAN_TYPES = [0x8100, 0x88a8, 0x9100];
const EtherType = { ipv4: 0x0800, ipv6: 0x86dd, pppoe: 0x8864 };
/** Hop-by-hop options, routing and destination options. */
const IPV6_EXTENSIONS = [0, 43, 60];
const TCP = 6;

export const isKnownLink = (linkType: number): boolean => linkType === ETHERNET || LINK_HEADER_BYTES.has(linkType);

const u8 = (file: Uint8Array, at: number): number => file[at] ?? 0;
const u16 = (file: Uint8Array, at: number): number => (u8(file, at) << 8) | u8(file, at + 1);

/** Where the IP header begins, or `Infinity` if there is none. */
function ipStart(file: Uint8Array, linkType: number, start: number, end: number): number {
  if (linkType !== ETHERNET) return start + (LINK_HEADER_BYTES.get(linkType) ?? Infinity);
  let at = start + 12;
  while (at < end && VLAN_TYPES.includes(u16(file, at))) at += 4;
  const type = u16(file, at);
  return type === EtherType.ipv4 || type === EtherType.ipv6 ? at + 2 : type === EtherType.pppoe ? at + 10 : Infinity;
}

function endpointAt(file: Uint8Array, address: number, addressBytes: number, port: number): string {
  if (addressBytes === 4) return String.fromCharCode(u16(file, address), u16(file, address + 2), u16(file, port));
  const words = Array.from({ length: 8 }, (_, index) => u16(file, address + 2 * index));
  return String.fromCharCode(...words, u16(file, port));
}

export const portOf = (endpoint: string): number => endpoint.charCodeAt(endpoint.length - 1);

export function endpointText(endpoint: string): string {
  const words = Array.from({ length: endpoint.length - 1 }, (_, index) => endpoint.charCodeAt(index));
  const address =
    words.length === 2
      ? words.flatMap((word) => [word >> 8, word & 255]).join('.')
      : new URL(`http://[${words.map((word) => word.toString(16)).join(':')}]`).hostname;
  return `${address}:${portOf(endpoint)}`;
}

/** Gives nothing for any other packet. Of a fragmented one, only the first fragment is read. */
export function tcpSegmentIn(file: Uint8Array, linkType: number, start: number, end: number): TcpSegment | undefined {
  const ip = ipStart(file, linkType, start, end);
  if (ip >= end) return undefined;
  const version = u8(file, ip) >> 4;
  const isV4 = version === 4;
  let protocol = u8(file, ip + (isV4 ? 9 : 6));
  let tcp = ip + (isV4 ? (u8(file, ip) & 15) * 4 : 40);
  if (isV4 ? (u16(file, ip + 6) & 0x1fff) > 0 : version !== 6) return undefined;
  for (; !isV4 && tcp < end && IPV6_EXTENSIONS.includes(protocol); tcp += 8 + 8 * u8(file, tcp + 1)) {
    protocol = u8(file, tcp);
  }
  if (protocol !== TCP || tcp + 20 > end) return undefined;

  // The length is 0 in a packet that the network card has yet to split. Ethernet pads short ones beyond it.
  const length = u16(file, ip + (isV4 ? 2 : 4));
  const ipEnd = length === 0 ? end : ip + length + (isV4 ? 0 : 40);
  const data = tcp + (u8(file, tcp + 12) >> 4) * 4;
  if (data < tcp + 20 || data > ipEnd) return undefined;
  const [address, addressBytes] = isV4 ? [ip + 12, 4] : [ip + 8, 16];
  return {
    source: endpointAt(file, address, addressBytes, tcp),
    destination: endpointAt(file, address + addressBytes, addressBytes, tcp + 2),
    flags: u8(file, tcp + 13),
    sequence: (u16(file, tcp + 4) << 16) | u16(file, tcp + 6),
    start: data,
    end: Math.max(data, Math.min(ipEnd, end)),
    size: ipEnd - data,
  };
}
