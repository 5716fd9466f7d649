import { ValvedConnection, type Connection, type Receiver } from '../admission/index.js';
import type { Notice, Seated } from '../wire/index.js';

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
export class SocketConnection extends ValvedConnection implements Connection {
  readonly transport = 'socket.io';
  readonly #carrier: Carrier;
  readonly #isWanted: () => boolean;
  readonly #answer: (welcome: Seated) => void;
  #hasOpened = false;
  #isClosed = false;

  constructor(carrier: Carrier, isWanted: () => boolean, answer: (welcome: Seated) => void) {
    super(carrier.heldLimit);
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
    this.receiver = receiver;
    this.#answer(welcome);
  }

  write(bytes: Uint8Array): void {
    if (!this.closed) this.#carrier.send(bytes);
  }

  notify(notice: Notice): boolean {
    if (!this.closed) this.#carrier.notify(notice);
    return true;
  }

  close(): void {
    this.#isClosed = true;
    this.stopReceiving();
  }

  destroy(): void {
    const wasOpen = !this.closed;
    this.close();
    if (wasOpen) this.#carrier.cut();
  }
}
