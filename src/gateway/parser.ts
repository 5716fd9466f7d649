import { Decoder, Encoder, PacketType, type Packet } from 'socket.io-parser';

/** An argument that is JSON already, and is sent as it is. */
export class Encoded {
  readonly json: string;

  constructor(json: string) {
    this.json = json;
  }
}

const ONE_ATTACHMENT = `${PacketType.BINARY_EVENT}1-["packet",{"_placeholder":true,"num":0}]`;

/** Socket.IO's own encoding, with no work repeated for the two busiest events: the server list and `packet`. */
class LobbyEncoder extends Encoder {
  override encode(packet: Packet): unknown[] {
    const { type, id } = packet;
    const data: unknown = packet.data;
    const [first, second] = Array.isArray(data) ? (data as unknown[]) : [];
    if (type === PacketType.ACK && first instanceof Encoded) return [`${type}${id ?? ''}[${first.json}]`];
    if (type === PacketType.EVENT && second instanceof Encoded)
      return [`${type}[${JSON.stringify(first)},${second.json}]`];
    if (type === PacketType.EVENT && first === 'packet') return [ONE_ATTACHMENT, second];
    return super.encode(packet);
  }
}

export const parser = { Encoder: LobbyEncoder, Decoder };
