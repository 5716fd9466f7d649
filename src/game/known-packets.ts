import { isCall, isEntityType, PacketIndex, type Call, type EntityType, type Packet } from '../packets/index.js';

const keyOf = ({ framing, name }: Packet) => `${framing} ${name}`;

/** Every packet, call and entity type that the game has declared, handled or sent. A newer declaration replaces one of the same name. */
export class KnownPackets {
  readonly #byName = new Map<string, Packet>();
  readonly #declared = new Set<{ packet: Packet }>();
  readonly #calls = new Set<{ call: Call }>();
  readonly #entityTypes = new Set<{ type: EntityType }>();
  readonly #seen = new WeakSet<Packet>();
  #serversOwn?: PacketIndex;

  learn(packet: Packet): void {
    if (this.#seen.has(packet)) return;
    this.#seen.add(packet);
    this.#byName.set(keyOf(packet), packet);
    this.#serversOwn = undefined;
  }

  /** Knows a packet until the returned function is called, so that it comes and goes with its plugin's code. */
  declare(packet: Packet | Call | EntityType): () => void {
    if (isEntityType(packet)) return this.#declareEntityType(packet);
    if (isCall(packet)) return this.#declareCall(packet);
    const entry = { packet };
    this.#seen.add(packet);
    this.#declared.add(entry);
    this.#serversOwn = undefined;
    return () => {
      this.#declared.delete(entry);
      if (this.#byName.get(keyOf(packet)) === packet) this.#byName.delete(keyOf(packet));
      this.#serversOwn = undefined;
    };
  }

  all(): (Packet | Call | EntityType)[] {
    const packets = new Map(this.#every().map((packet) => [keyOf(packet), packet]));
    const calls = new Map(Array.from(this.#calls, ({ call }) => [call.name, call]));
    const entityTypes = new Map(Array.from(this.#entityTypes, ({ type }) => [type.name, type]));
    return [...packets.values(), ...calls.values(), ...entityTypes.values()];
  }

  /** Whether a frame would pass for a packet that only the server sends. */
  isServers(framing: string, frame: Uint8Array): boolean {
    // An index refuses two names at one address, and here only the address counts.
    this.#serversOwn ??= new PacketIndex(
      this.#every().flatMap((packet) => (packet.sentBy === 'server' ? { ...packet, name: '' } : [])),
    );
    return this.#serversOwn.candidates(framing, frame).length > 0;
  }

  #declareCall(call: Call): () => void {
    const entry = { call };
    this.#calls.add(entry);
    return () => this.#calls.delete(entry);
  }

  #declareEntityType(type: EntityType): () => void {
    const entry = { type };
    this.#entityTypes.add(entry);
    return () => this.#entityTypes.delete(entry);
  }

  #every(): Packet[] {
    return [...this.#byName.values(), ...Array.from(this.#declared, ({ packet }) => packet)];
  }
}
