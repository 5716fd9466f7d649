import type { CallDescription, Catalog, FramingName, PacketDescription } from './description.js';
import type { EntityDescription } from './entities/define.js';

/** In hex digits. */
export const headerLength = (packet: PacketDescription): number =>
  packet.framing === 'feather' ? packet.header.length : 0;

/** Anything that a catalog holds. */
export type Description = PacketDescription | CallDescription | EntityDescription;

/** The catalog of packets, calls and entity types, or of their descriptions: longest header first, otherwise in the order given. */
export function catalogOf(declared: Iterable<Description | { description: Description }>): Catalog {
  const descriptions = Array.from(declared, (one) => ('description' in one ? one.description : one));
  const packets = descriptions.filter((one) => 'signatures' in one).sort((a, b) => headerLength(b) - headerLength(a));
  const calls = descriptions.filter((one) => 'reply' in one);
  const entities = descriptions.filter((one) => 'private' in one);
  return { version: 1, packets, ...(calls.length > 0 && { calls }), ...(entities.length > 0 && { entities }) };
}

/** All that a catalog holds, in one list. */
export const descriptionsIn = ({ packets, calls = [], entities = [] }: Catalog): Description[] => [
  ...packets,
  ...calls,
  ...entities,
];

/** The framings that a catalog's frames can have. */
export const framingsIn = (catalog: Catalog): Set<FramingName> =>
  new Set(descriptionsIn(catalog).map((one) => ('framing' in one ? one.framing : 'darkrift')));
