import { Valve, type Connection, type Receiver } from '../admission/index.js';
import type { CloseReason, Notice, Seated } from '../wire/index.js';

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
  readonly #valve: Valve;
  #receiver?: Receiver;
  #hasOpened = false;
  #isClosed = false;

  constructor(carrier: Carrier, isWanted: () => boolean, answer: (welcome: Seated) => void) {
    this.#carrier = carrier;
    this.#isWanted = isWanted;
    this.#answer = answer;
    this.#valve = new Valve(carrier.heldLimit, {
      pass: (bytes) => this.#receiver?.receive(bytes),
      overflow: () => this.end('limit'),
    });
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
    this.#valve.receive(bytes);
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
    this.#valve.pause(milliseconds);
  }

  close(): void {
    this.#isClosed = true;
    this.#receiver = undefined;
    this.#valve.empty();
  }

  destroy(): void {
    const wasOpen = !this.closed;
    this.close();
    if (wasOpen) this.#carrier.cut();
  }
}
