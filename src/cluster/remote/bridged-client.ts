import { heldLimitOf, type Connection, type Receiver } from '../../admission/index.js';
import type { ChannelRow } from '../../directory/index.js';
import type { CloseReason, Notice, Seated } from '../../wire/index.js';
import { RecordKind, SenderBacklog } from '../link/link.js';
import type { GatewayBridge } from './gateway-bridge.js';

/** At a gateway: one client whose session is in another process. */
export class BridgedClient implements Receiver {
  readonly number: number;
  /** As it was when the client joined. */
  readonly channel: ChannelRow;
  /** Set once the owner has seated it. */
  welcome?: Seated;
  readonly #bridge: GatewayBridge;
  readonly #connection: Connection;
  readonly #backlog: SenderBacklog;
  #queued: Uint8Array[] = [];

  constructor(bridge: GatewayBridge, number: number, channel: ChannelRow, connection: Connection) {
    this.number = number;
    this.channel = channel;
    this.#bridge = bridge;
    this.#connection = connection;
    this.#backlog = new SenderBacklog(bridge.link);
  }

  open(welcome: Seated): void {
    if (this.#connection.closed) return this.ended('dropped');
    this.welcome = welcome;
    this.#connection.open(welcome, this);
  }

  /** The owner keeps a fast sender to its budget. This only bounds what waits for an owner that has stalled. */
  receive(bytes: Uint8Array): void {
    const { link, limits } = this.#bridge;
    if (this.#backlog.waiting > 2 * heldLimitOf(limits))
      return this.closeWithNotice('limit', 'You sent faster than this server allows.');
    link.send(RecordKind.receive, this.number, bytes);
    this.#backlog.add(bytes.length);
  }

  /** Tells the owner that the client has gone. */
  ended(reason: CloseReason): void {
    this.#queued = [];
    if (this.#bridge.clients.delete(this.number)) this.#bridge.link.sendJson(RecordKind.ended, this.number, reason);
  }

  /** Keeps bytes for the next flush, and says whether they are the first. */
  queue(bytes: Uint8Array): boolean {
    return this.#queued.push(bytes) === 1;
  }

  flush(): void {
    const queued = this.#queued;
    if (queued.length === 0) return;
    this.#queued = [];
    // Always a copy, or a slow reader would keep all that came with its bytes in memory.
    if (this.#connection.backlog <= this.#bridge.limits.send_buffer_bytes)
      return this.#connection.write(Buffer.concat(queued));
    this.ended('slow');
    this.destroy();
  }

  notify(notice: Notice): void {
    this.flush();
    this.#connection.notify(notice);
  }

  /** Ends it from here, and tells both sides why. */
  closeWithNotice(reason: CloseReason, message: string): void {
    if (this.welcome) this.notify({ type: 'closed', reason, message });
    this.ended(reason);
    this.close();
  }

  close(): void {
    this.flush();
    this.#bridge.clients.delete(this.number);
    if (this.welcome) this.#connection.close();
  }

  destroy(): void {
    this.#queued = [];
    this.#bridge.clients.delete(this.number);
    if (this.welcome) this.#connection.destroy();
  }
}
