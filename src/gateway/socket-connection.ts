import type { Connection, Receiver } from '../admission/index.js';
import type { CloseReason, Notice, Seated } from '../wire/index.js';
import { MESSAGE_OVERHEAD } from './line.js';

/** The lobby socket that a connection runs over. */
export interface Carrier {
  readonly backlog: number;
  readonly isConnected: boolean;
  /** How much input may wait while the session is paused. */
  readonly heldLimit: number;
  /** The connection takes the socket's `packet` events from now on. */
  adopt(connection: SocketConnection): void;
  send(bytes: Uint8Array): void;
  notify(notice: Notice): void;
  cut(): void;
}

/** One session's stay on a Socket.IO socket, which outlives it. */
export class SocketConnection implements Connection {
  readonly transport = 'socket.io';
  readonly #carrier: Carrier;
  readonly #isWanted: () => boolean;
  readonly #answer: (welcome: Seated) => void;
  #receiver?: Receiver;
  #hasOpened = false;
  #isClosed = false;
  /** Socket.IO cannot stop reading, so a pause is a short queue. */
  #held: Uint8Array[] = [];
  #heldBytes = 0;
  #isPaused = false;

  constructor(carrier: Carrier, isWanted: () => boolean, answer: (welcome: Seated) => void) {
    this.#carrier = carrier;
    this.#isWanted = isWanted;
    this.#answer = answer;
  }

  get closed(): boolean {
    return this.#isClosed || !this.#carrier.isConnected || (!this.#hasOpened && !this.#isWanted());
  }

  get backlog(): number {
    return this.#carrier.backlog;
  }

  open(welcome: Seated, receiver: Receiver): void {
    this.#hasOpened = true;
    this.#carrier.adopt(this);
    this.#receiver = receiver;
    this.#answer(welcome);
  }

  receive(bytes: Uint8Array): void {
    if (!this.#isPaused) return this.#receiver?.receive(bytes);
    this.#held.push(bytes);
    this.#heldBytes += bytes.length + MESSAGE_OVERHEAD;
    if (this.#heldBytes > this.#carrier.heldLimit) this.end('limit');
  }

  /** Tells the session that its client has gone. */
  end(reason: CloseReason): void {
    const receiver = this.#receiver;
    this.#receiver = undefined;
    receiver?.ended(reason);
    this.close();
  }

  write(bytes: Uint8Array): void {
    if (!this.closed) this.#carrier.send(bytes);
  }

  notify(notice: Notice): boolean {
    if (!this.closed) this.#carrier.notify(notice);
    return true;
  }

  pause(milliseconds: number): void {
    this.#isPaused = true;
    setTimeout(() => this.#unpause(), milliseconds).unref();
  }

  close(): void {
    this.#isClosed = true;
    this.#isPaused = false;
    this.#receiver = undefined;
    this.#held = [];
  }

  destroy(): void {
    const wasOpen = !this.closed;
    this.close();
    if (wasOpen) this.#carrier.cut();
  }

  #unpause(): void {
    const held = this.#held;
    this.#isPaused = false;
    this.#held = [];
    this.#heldBytes = 0;
    // A pause on the way queues the rest again.
    for (const bytes of held) this.receive(bytes);
  }
}
