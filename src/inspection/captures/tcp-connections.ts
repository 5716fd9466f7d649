// A pcap file's TCP connections, with each direction put back in order.
import { RealmgateError } from '../../wire/index.js';
import type { CaptureFile, Conversation, Piece, Side } from './conversation.js';
import { readPackets } from './pcap-file.js';
import { endpointText, isKnownLink, portOf, TcpFlag, type TcpSegment, tcpSegmentIn } from './tcp-segment.js';

/** A segment's data, and where it belongs in its stream. */
interface PlacedData {
  position: number;
  start: number;
  end: number;
  time: number;
}

/** What one end of a connection sent. */
class Direction {
  readonly sender: string;
  readonly data: PlacedData[] = [];
  /** The sequence number of its SYN. */
  syn: number | undefined;
  /** Where the stream begins and ends, as far as SYN, FIN and segments' sizes tell. */
  #first: number | undefined;
  #last = -Infinity;
  /** Of the latest segment. Sequence numbers wrap at 4 GiB, and positions do not. */
  #sequence: number | undefined;
  #position = 0;

  constructor(sender: string) {
    this.sender = sender;
  }

  add({ flags, sequence, start, end, size }: TcpSegment, time: number): void {
    if (size === 0 && !(flags & (TcpFlag.syn | TcpFlag.fin))) return;
    this.#position += (sequence - (this.#sequence ?? sequence)) | 0;
    this.#sequence = sequence;
    let position = this.#position;
    if (flags & TcpFlag.syn) [this.syn, this.#first] = [sequence, ++position];
    this.#last = Math.max(this.#last, position + size);
    if (size > 0) this.data.push({ position, start, end, time });
  }

  /** Each byte once, in order. A piece's time is when it could first be read, which is after all before it. */
  *pieces(file: Uint8Array, from: Side): Generator<Piece & { time: number; turn: number }, undefined> {
    const data = this.data.sort((a, b) => a.position - b.position || a.time - b.time);
    let next = this.#first ?? data[0]?.position ?? this.#last;
    let [time, turn] = [0, 0];
    for (const { position, start, end, time: captured } of data) {
      const fresh = start + Math.max(0, next - position);
      if (fresh >= end) continue;
      [time, turn] = [Math.max(time, captured), Math.max(turn, start)];
      yield { bytes: file.subarray(fresh, end), from, time, turn, missing: Math.max(0, position - next) };
      next = position + end - start;
    }
    if (this.#last > next) yield { bytes: new Uint8Array(), from, time, turn, missing: this.#last - next };
  }
}

interface Connection {
  /** The first is that of the first segment. */
  directions: [Direction, Direction];
  /** Known only from the handshake. */
  server?: string;
  time: number;
}

function* inTimeOrder(file: Uint8Array, client: Direction, server: Direction): Generator<Piece> {
  const [sent, answered] = [client.pieces(file, 'client'), server.pieces(file, 'server')];
  let [a, b] = [sent.next().value, answered.next().value];
  while (a && b) {
    const isClientFirst = (a.time - b.time || a.turn - b.turn) <= 0;
    yield isClientFirst ? a : b;
    if (isClientFirst) a = sent.next().value;
    else b = answered.next().value;
  }
  if (a) yield a;
  if (b) yield b;
  yield* a ? sent : answered;
}

/** Without a handshake, the server is the end that has more connections, or else the lower port. */
function conversationsOf(file: Uint8Array, connections: Connection[]): Conversation[] {
  const uses = new Map<string, number>();
  for (const { sender } of connections.flatMap(({ directions }) => directions)) {
    uses.set(sender, (uses.get(sender) ?? 0) + 1);
  }
  return connections.flatMap(({ directions, server: known, time }): Conversation[] => {
    const likeness = ({ sender }: Direction) =>
      sender === known ? Infinity : (uses.get(sender) ?? 0) - portOf(sender) / 65_536;
    const [one, other] = directions;
    const [client, server] = likeness(one) > likeness(other) ? [other, one] : [one, other];
    if (one.data.length + other.data.length === 0) return [];
    const bytesOf = ({ data }: Direction) => data.reduce((sum, { start, end }) => sum + end - start, 0);
    const ends = { client: endpointText(client.sender), server: endpointText(server.sender) };
    const tcp = { ...ends, isGuessed: known === undefined, time, bytes: bytesOf(one) + bytesOf(other) };
    return [{ hasSides: true, tcp, pieces: () => inTimeOrder(file, client, server) }];
  });
}

/** The connections that carried data, in the order in which they began. */
export function readTcpConnections(file: Uint8Array, read = readPackets): CaptureFile {
  const connections: Connection[] = [];
  const byEnds = new Map<string, Connection>();
  let began: number | undefined;
  let unknownLink: number | undefined;

  const problem = read(file, (linkType, clock, start, end) => {
    const time = Math.max(0, Math.round((clock - (began ??= clock)) * 1e6) / 1e6);
    const segment = tcpSegmentIn(file, linkType, start, end);
    if (!segment && !isKnownLink(linkType)) unknownLink = linkType;
    // The data of a reset is an explanation, and no part of the stream.
    if (!segment || segment.flags & TcpFlag.reset) return;
    const { source, destination, flags, sequence } = segment;
    const key = source < destination ? source + destination : destination + source;
    const directionIn = ({ directions: [one, other] }: Connection) => (one.sender === source ? one : other);
    let connection = byEnds.get(key);
    if (connection && flags & TcpFlag.syn) {
      const { syn, data } = directionIn(connection);
      // The same ports are used again.
      if (syn === undefined ? data.length > 0 && !(flags & TcpFlag.ack) : syn !== sequence) connection = undefined;
    }
    if (!connection) {
      connection = { directions: [new Direction(source), new Direction(destination)], time };
      connections.push(connection);
      byEnds.set(key, connection);
    }
    if (flags & TcpFlag.syn) connection.server ??= flags & TcpFlag.ack ? source : destination;
    directionIn(connection).add(segment, time);
  });

  const conversations = conversationsOf(file, connections);
  if (conversations.length > 0) return { conversations, problem };
  const link =
    unknownLink !== undefined && `Its link type, ${unknownLink}, is not Ethernet, loopback, IP or Linux's "any".`;
  throw new RealmgateError('invalid', ['This capture holds no TCP data.', link, problem].filter(Boolean).join(' '));
}
