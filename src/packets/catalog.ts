import type { Catalog, PacketDescription } from './description.js';

/** In hex digits. */
export const headerLength = (packet: PacketDescription): number =>
  packet.framing === 'feather' ? packet.header.length : 0;

/** The catalog of declared packets or their descriptions: longest header first, otherwise in the order given. */
export function catalogOf(packets: Iterable<PacketDescription | { description: PacketDescription }>): Catalog {
  const descriptions = Array.from(packets, (packet) => ('description' in packet ? packet.description : packet));
  return { version: 1, packets: descriptions.sort((a, b) => headerLength(b) - headerLength(a)) };
}
