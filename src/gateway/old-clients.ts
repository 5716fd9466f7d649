// Everything that is particular to clients of Socket.IO 1.x and 2.x. They get what a server of 1.x gave them.
import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import { Server, type ServerOptions, type Socket, type Transport } from 'engine.io';

/** Their revision of Engine.IO's protocol, in which the server opens the namespace and the client pings. */
const OLD_PROTOCOL = 3;
/** Socket.IO's CONNECT. */
const CONNECT = '0';
const CONNECT_TO_ROOT = /^0(\/(\?[^,]*)?,?)?$/;

interface Packet {
  type: string;
  data?: unknown;
}

/** An Engine.IO server that tells the dialects apart, so that nothing above it has to. */
export class EngineForAllClients extends Server {
  constructor(options: ServerOptions & { pingInterval: number; pingTimeout: number }) {
    super({ ...options, allowEIO3: true });
    const silenceMs = options.pingInterval + options.pingTimeout;
    this.on('connection', (engine: Socket) => {
      if (engine.protocol === OLD_PROTOCOL) serveAsOld(engine, silenceMs);
      else if (engine.transport.name === 'websocket')
        engine.once('packet', (first: Packet) => isOldAfterAll(first) && switchToOld(engine, first, silenceMs));
    });
  }

  protected override createTransport(name: 'polling' | 'websocket', request: IncomingMessage): Transport {
    const transport = super.createTransport(name, request);
    if (name === 'polling' && transport.protocol === OLD_PROTOCOL) useOldBodies(transport);
    return transport;
  }
}

/** Unity's SocketIOComponent and its kin say `EIO=4`, but begin with a ping or an event and never ask to connect. */
const isOldAfterAll = ({ type, data }: Packet) =>
  type === 'ping' || (type === 'message' && typeof data === 'string' && data.startsWith('2'));

/** Engine.IO shows a packet to listeners before it acts on it. */
const ignore = (packet: Packet) => void (packet.type = 'noop');

function switchToOld(engine: Socket, first: Packet, silenceMs: number): void {
  Object.assign(engine, { protocol: OLD_PROTOCOL });
  serveAsOld(engine, silenceMs);
  // Socket.IO connects a few microtasks later, and closes a connection whose events come before that.
  const early: unknown[] = [];
  const holdBack = (packet: Packet) => {
    if (packet.type !== 'message') return;
    early.push(packet.data);
    ignore(packet);
  };
  holdBack(first);
  engine.on('packet', holdBack).emit('data', CONNECT);
  setImmediate(() => {
    engine.off('packet', holdBack);
    for (const data of early) if (engine.readyState === 'open') engine.emit('data', data);
  });
}

function serveAsOld(engine: Socket, silenceMs: number): void {
  // Engine.IO's own timeout is forgotten at an upgrade, and a seat would then outlive its client.
  const silence = setTimeout(() => engine.close(true), silenceMs).unref();
  engine.on('heartbeat', () => silence.refresh()).on('close', () => clearTimeout(silence));
  // A server of 1.x put up with a pong, and with a request to connect from a client that is connected already.
  let isConnected = true;
  engine.on('packet', (packet: Packet) => {
    if (packet.type === 'pong') return ignore(packet);
    if (packet.type !== 'message' || typeof packet.data !== 'string') return;
    if (packet.data === '1') isConnected = false;
    else if (CONNECT_TO_ROOT.test(packet.data)) {
      if (isConnected) ignore(packet);
      isConnected = true;
    }
  });
}

/** The part of Engine.IO's parser for the old protocol that its polling transports call. */
interface OldParser {
  encodePacket(packet: Packet, supportsBinary: boolean, done: (encoded: string | Buffer) => void): void;
  encodePayload(packets: Packet[], supportsBinary: boolean, done: (body: string | Buffer) => void): void;
  decodePayload(body: string | Buffer, onPacket: (packet: Packet) => unknown): void;
}

function useOldBodies(transport: Transport): void {
  const stock = Reflect.get(transport, 'parser') as OldParser;
  const isJsonp = 'head' in transport;
  const parser: Omit<OldParser, 'encodePacket'> = {
    // Engine.IO frames a body as binary only if it holds bytes. Some clients can read no other framing.
    encodePayload: (packets, supportsBinary, done) =>
      supportsBinary && !isJsonp
        ? done(binaryBody(packets, stock))
        : stock.encodePayload(packets.map(withText(escapeToAscii)), false, done),
    decodePayload: (body, onPacket) =>
      stock.decodePayload(body, (packet) =>
        onPacket(typeof body === 'string' ? withText(decodedOnce)(packet) : packet),
      ),
  };
  Object.assign(transport, { parser });
}

const withText = (change: (text: string) => string) => (packet: Packet) =>
  typeof packet.data === 'string' ? { ...packet, data: change(packet.data) } : packet;

/** In a text body, 1.x expects UTF-8 encoded twice and 2.x once. Both read JSON that is all ASCII. */
const escapeToAscii = (json: string) =>
  json.replace(/[\u007f-\uffff]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Text that is whole once more decoded was encoded twice. Real text in Latin-1 letters is as good as never UTF-8. */
function decodedOnce(text: string): string {
  const bytes = Buffer.from(text, 'latin1');
  return isUtf8(bytes) && bytes.toString('latin1') === text ? bytes.toString() : text;
}

/** Each message is a kind, its size with a byte for each digit, FF, and its bytes. */
function binaryBody(packets: Packet[], stock: OldParser): Buffer {
  const parts: Buffer[] = [];
  for (const packet of packets)
    stock.encodePacket(packet, true, (encoded) => {
      const [kind, bytes] = typeof encoded === 'string' ? [0, Buffer.from(encoded)] : [1, encoded];
      parts.push(Buffer.of(kind, ...Array.from(String(bytes.length), Number), 0xff), bytes);
    });
  return Buffer.concat(parts);
}

/** The bytes that end a message's head in a text body: a colon, and the start of one as JSONP encodes it. */
export const OLD_SEPARATORS = ':%';

/**
 * If the request has a binary body, gives a function that counts the messages that begin in each of its chunks.
 * Engine.IO makes something of malformed bytes too, so those count as endless.
 */
export function binaryBodyCounter({ headers }: IncomingMessage): ((chunk: Buffer) => number) | undefined {
  if (headers['content-type'] !== 'application/octet-stream') return undefined;
  /** How many bytes of the present message's head have been read. */
  let head = 0;
  let size = 0;
  let at = 0;
  return (chunk) => {
    let count = 0;
    while (at < chunk.length) {
      const byte = chunk.readUInt8(at++);
      if (++head === 1) size = 0;
      else if (byte <= 9) size = size * 10 + byte;
      else if (byte !== 0xff || head === 2) return Infinity;
      else [at, head, count] = [at + size, 0, count + 1];
    }
    at -= chunk.length;
    return count;
  };
}
