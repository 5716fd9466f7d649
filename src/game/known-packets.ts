import { PacketIndex, type Packet } from '../packets/index.js';

/** Every packet that the game has declared, handled or sent. A newer declaration replaces one of the same name. */
export class KnownPackets {
  readonly #byName = new Map<string, Packet>();
  readonly #seen = new WeakSet<Packet>();
  #serversOwn?: PacketIndex;

  learn(packet: Packet): void {
    if (this.#seen.has(packet)) return;
    this.#seen.add(packet);
    this.#byName.set(`${packet.framing} ${packet.name}`, packet);
    this.#serversOwn = undefined;
  }

  all(): Packet[] {
    return [...this.#byName.values()];
  }

  /** Whether a frame would pass for a packet that only the server sends. */
  isServers(framing: string, frame: Uint8Array): boolean {
    // An index refuses two names at one address, and here only the address counts.
    this.#serversOwn ??= new PacketIndex(
      this.all().flatMap((packet) => (packet.sentBy === 'server' ? { ...packet, name: '' } : [])),
    );
    return this.#serversOwn.candidates(framing, frame).length > 0;
  }
}
