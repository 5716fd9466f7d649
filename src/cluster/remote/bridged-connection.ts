import { MessageConnection, type Connection, type Receiver } from '../../admission/index.js';
import type { CloseReason, Notice, Seated } from '../../wire/index.js';
import { RecordKind, SenderBacklog, type ProcessLink } from '../link/link.js';

/** The owner's end of a bridge: the connections of the clients that one link carries. */
export class OwnerBridge {
  readonly link: ProcessLink;
  readonly connections = new Map<number, BridgedConnection>();

  constructor(link: ProcessLink) {
    this.link = link;
    link.read(RecordKind.receive, (number, bytes) => this.connections.get(number)?.receive(Buffer.from(bytes)));
    link.readJson(RecordKind.ended, (number, reason: CloseReason) => this.connections.get(number)?.end(reason));
    link.on('close', () => this.connections.forEach((connection) => connection.end('dropped')));
  }
}

/** A client whose socket is at a gateway. That gateway judges a slow reader; this judges a slow link. */
export class BridgedConnection extends MessageConnection implements Connection {
  readonly transport: string;
  readonly gatewayUrl: string | undefined;
  closed = false;
  readonly #bridge: OwnerBridge;
  readonly #number: number;
  readonly #backlog: SenderBacklog;

  constructor(
    bridge: OwnerBridge,
    number: number,
    client: Pick<Connection, 'transport' | 'gatewayUrl'>,
    heldLimit: number,
  ) {
    super(heldLimit);
    this.transport = client.transport;
    this.gatewayUrl = client.gatewayUrl;
    this.#bridge = bridge;
    this.#number = number;
    this.#backlog = new SenderBacklog(bridge.link);
    bridge.connections.set(number, this);
  }

  get backlog(): number {
    return this.#backlog.waiting;
  }

  open(welcome: Seated, receiver: Receiver): void {
    this.receiver = receiver;
    this.#bridge.link.sendJson(RecordKind.open, this.#number, welcome);
  }

  write(bytes: Uint8Array): void {
    if (this.closed) return;
    this.#bridge.link.send(RecordKind.write, this.#number, bytes);
    this.#backlog.add(bytes.length);
  }

  notify(notice: Notice): boolean {
    // Only Socket.IO has an event for notices.
    if (this.transport !== 'socket.io') return false;
    if (!this.closed) this.#bridge.link.sendJson(RecordKind.notify, this.#number, notice);
    return true;
  }

  close(): void {
    this.#letGo(RecordKind.close);
  }

  destroy(): void {
    this.#letGo(RecordKind.destroy);
  }

  #letGo(how: RecordKind): void {
    if (this.closed) return;
    this.closed = true;
    this.stopReceiving();
    this.#bridge.connections.delete(this.#number);
    this.#bridge.link.send(how, this.#number);
  }
}
