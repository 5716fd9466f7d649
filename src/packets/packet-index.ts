import { RealmgateError } from '../wire/index.js';
import { AddressMap } from './address-map.js';
import type { PacketDescription } from './description.js';
import { requirePacket, type Packet } from './packet.js';

const isServers = (packet: Packet): boolean => packet.sentBy === 'server';

const addressText = (packet: PacketDescription): string =>
  packet.framing === 'feather' ? `the header ${packet.header}` : `tag ${packet.tag} and subject ${packet.subject}`;

/** A set of packets that finds the ones a frame could be. */
export class PacketIndex implements Iterable<Packet> {
  readonly #packets = new Set<Packet>();
  readonly #byAddress = new AddressMap<Packet>();

  constructor(packets: Iterable<Packet> = []) {
    for (const packet of packets) this.add(packet);
  }

  get size(): number {
    return this.#packets.size;
  }

  /**
   * Two packets may share an address if just one is `sentBy: 'server'`; otherwise it is a `conflict`. Declarations of
   * the same name may too, as when a plugin reloads, and the newest is tried first.
   */
  add(packet: Packet): this {
    if (this.has(packet)) return this;
    requirePacket(packet);
    const others = this.#byAddress.get(packet.description);
    const rival = others.find((other) => isServers(other) === isServers(packet) && other.name !== packet.name);
    if (rival) {
      throw new RealmgateError(
        'conflict',
        `${packet.name} and ${rival.name} both have ${addressText(packet.description)}. ` +
          `Change one, mark one sentBy: 'server', or make them variants of one packet.`,
      );
    }
    this.#byAddress.set(packet.description, [packet, ...others]);
    this.#packets.add(packet);
    return this;
  }

  delete(packet: Packet): boolean {
    const others = this.#byAddress.get(packet.description).filter((other) => other !== packet);
    this.#byAddress.set(packet.description, others);
    return this.#packets.delete(packet);
  }

  has(packet: Packet): boolean {
    return this.#packets.has(packet);
  }

  [Symbol.iterator](): Iterator<Packet> {
    return this.#packets.values();
  }

  /** The packets whose address fits, longest header first, found without decoding or allocating. */
  candidates(framing: string, frame: Uint8Array): readonly Packet[] {
    return this.#byAddress.find(framing, frame);
  }

  /**
   * The first candidate that fits, with its value. Gives `undefined` if there is no candidate, and throws a `packet`
   * error if none fits. With `from`, packets that only the other side sends are no candidates.
   */
  match(
    framing: string,
    frame: Uint8Array,
    from?: 'server' | 'client',
  ): { packet: Packet; value: unknown } | undefined {
    let first: Packet | undefined;
    for (const packet of this.candidates(framing, frame)) {
      if (from && packet.sentBy && packet.sentBy !== from) continue;
      const value = packet.tryDecode(frame);
      if (value !== undefined) return { packet, value };
      first ??= packet;
    }
    return first && { packet: first, value: first.decode(frame) };
  }
}
