import { heldLimitOf, type Connection, type Receiver } from '../../admission/index.js';
import type { ChannelRow } from '../../directory/index.js';
import type { CloseReason, Notice, Seated } from '../../wire/index.js';
import { Kind, Share } from '../link/link.js';
import type { Bridge } from './bridge.js';

/** One client's way across a bridge, at its gateway. */
export class Crossing implements Receiver {
  readonly number: number;
  /** As it was when the client joined. */
  readonly channel: ChannelRow;
  /** Set once the owner has seated it. */
  welcome?: Seated;
  readonly #bridge: Bridge;
  readonly #connection: Connection;
  readonly #share: Share;
  #owed: Uint8Array[] = [];

  constructor(bridge: Bridge, number: number, channel: ChannelRow, connection: Connection) {
    this.number = number;
    this.channel = channel;
    this.#bridge = bridge;
    this.#connection = connection;
    this.#share = new Share(bridge.link);
  }

  open(welcome: Seated): void {
    // A client that never heard its welcome has no ticket to resume with, unless it came with one.
    if (this.#connection.closed) return this.ended(welcome.received === undefined ? 'left' : 'dropped');
    this.welcome = welcome;
    this.#connection.open(welcome, this);
  }

  /** The owner keeps a fast sender to its budget. This only bounds what waits for an owner that has stalled. */
  receive(bytes: Uint8Array): void {
    const { link, limits } = this.#bridge;
    if (this.#share.waiting > 2 * heldLimitOf(limits))
      return this.abandon('limit', 'You sent faster than this server allows.');
    link.send(Kind.receive, this.number, bytes);
    this.#share.add(bytes.length);
  }

  /** Tells the owner that the client has gone. */
  ended(reason: CloseReason): void {
    this.#owed = [];
    if (this.#bridge.crossings.delete(this.number)) this.#bridge.link.sendJson(Kind.ended, this.number, reason);
  }

  /** Keeps bytes for the next flush, and says whether they are the first. */
  owe(bytes: Uint8Array): boolean {
    return this.#owed.push(bytes) === 1;
  }

  flush(): void {
    const owed = this.#owed;
    if (owed.length === 0) return;
    this.#owed = [];
    // Always a copy, or a slow reader would keep all that came with its bytes in memory.
    if (this.#connection.backlog <= this.#bridge.limits.send_buffer_bytes)
      return this.#connection.write(Buffer.concat(owed));
    this.ended('slow');
    this.destroy();
  }

  notify(notice: Notice): void {
    this.flush();
    this.#connection.notify(notice);
  }

  /** Ends it from here, and tells both sides why. */
  abandon(reason: CloseReason, message: string): void {
    if (this.welcome) this.notify({ type: 'closed', reason, message });
    this.ended(reason);
    this.close();
  }

  close(): void {
    this.flush();
    this.#bridge.crossings.delete(this.number);
    if (this.welcome) this.#connection.close();
  }

  destroy(): void {
    this.#owed = [];
    this.#bridge.crossings.delete(this.number);
    if (this.welcome) this.#connection.destroy();
  }
}
