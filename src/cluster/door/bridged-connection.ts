import { ValvedConnection, type Connection, type Receiver } from '../../admission/index.js';
import type { CloseReason, Notice, Seated } from '../../wire/index.js';
import { Kind, Share, type Link } from '../link/link.js';

/** The owner's end of a bridge: the connections of the clients that one link carries. */
export class BridgeEnd {
  readonly link: Link;
  readonly connections = new Map<number, BridgedConnection>();

  constructor(link: Link) {
    this.link = link;
    link.read(Kind.receive, (number, bytes) => this.connections.get(number)?.receive(Buffer.from(bytes)));
    link.readJson(Kind.ended, (number, reason: CloseReason) => this.connections.get(number)?.end(reason));
    link.on('close', () => this.connections.forEach((connection) => connection.end('dropped')));
  }
}

/** A client whose socket is at a gateway. That gateway judges a slow reader; this judges a slow link. */
export class BridgedConnection extends ValvedConnection implements Connection {
  readonly transport: string;
  closed = false;
  readonly #bridge: BridgeEnd;
  readonly #number: number;
  readonly #share: Share;

  constructor(bridge: BridgeEnd, number: number, transport: string, heldLimit: number) {
    super(heldLimit);
    this.transport = transport;
    this.#bridge = bridge;
    this.#number = number;
    this.#share = new Share(bridge.link);
    bridge.connections.set(number, this);
  }

  get backlog(): number {
    return this.#share.waiting;
  }

  open(welcome: Seated, receiver: Receiver): void {
    this.receiver = receiver;
    this.#bridge.link.sendJson(Kind.open, this.#number, welcome);
  }

  write(bytes: Uint8Array): void {
    if (this.closed) return;
    this.#bridge.link.send(Kind.write, this.#number, bytes);
    this.#share.add(bytes.length);
  }

  notify(notice: Notice): boolean {
    if (!this.closed) this.#bridge.link.sendJson(Kind.notify, this.#number, notice);
    return true;
  }

  close(): void {
    this.#letGo(Kind.close);
  }

  destroy(): void {
    this.#letGo(Kind.destroy);
  }

  #letGo(how: Kind): void {
    if (this.closed) return;
    this.closed = true;
    this.stopReceiving();
    this.#bridge.connections.delete(this.#number);
    this.#bridge.link.send(how, this.#number);
  }
}
