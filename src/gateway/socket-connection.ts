import { MessageConnection, type Connection, type Receiver } from '../admission/index.js';
import type { Notice, Seated } from '../wire/index.js';

/** A client sees a message only when it is whole, so a longer one on a slow link would look like silence. */
const PIECE_BYTES = 32 * 1024;

/** What a connection needs of the socket that it runs over. */
export interface SessionSocket {
  readonly backlog: number;
  readonly isConnected: boolean;
  /** How much input may wait while the session is paused. */
  readonly heldLimit: number;
  /** The connection takes the socket's `packet` events from now on. */
  adopt(connection: SocketConnection): void;
  send(bytes: Uint8Array): void;
  /** Calls back once what waits has been handed to the transport. */
  afterDrain(callback: () => void): void;
  notify(notice: Notice): void;
  cut(): void;
}

/** Carries one session over a Socket.IO socket. The socket outlives it, and may carry another afterwards. */
export class SocketConnection extends MessageConnection implements Connection {
  readonly transport = 'socket.io';
  readonly #socket: SessionSocket;
  readonly #isWanted: () => boolean;
  readonly #answer: (welcome: Seated) => void;
  readonly #maySplit: boolean;
  /** The rest of a long write, and what follows it. Polling would join the pieces again if they went at once. */
  #pieces?: { waiting: Uint8Array[]; bytes: number };
  #hasOpened = false;
  #isClosed = false;

  constructor(socket: SessionSocket, isWanted: () => boolean, answer: (welcome: Seated) => void, maySplit: boolean) {
    super(socket.heldLimit);
    this.#maySplit = maySplit;
    this.#socket = socket;
    this.#isWanted = isWanted;
    this.#answer = answer;
  }

  get closed(): boolean {
    return this.#isClosed || !this.#socket.isConnected || (!this.#hasOpened && !this.#isWanted());
  }

  get backlog(): number {
    return this.#socket.backlog + (this.#pieces?.bytes ?? 0);
  }

  open(welcome: Seated, receiver: Receiver): void {
    this.#hasOpened = true;
    this.#socket.adopt(this);
    this.receiver = receiver;
    this.#answer(welcome);
  }

  write(bytes: Uint8Array): void {
    if (this.closed) return;
    if (!this.#pieces && (bytes.length <= PIECE_BYTES || !this.#maySplit)) return this.#socket.send(bytes);
    const isFirst = !this.#pieces;
    const pieces = (this.#pieces ??= { waiting: [], bytes: 0 });
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) pieces.waiting.push(bytes.subarray(at, at + PIECE_BYTES));
    pieces.bytes += bytes.length;
    if (isFirst) this.#sendPieces(PIECE_BYTES);
  }

  notify(notice: Notice): boolean {
    this.#sendPieces(Infinity);
    if (!this.closed) this.#socket.notify(notice);
    return true;
  }

  close(): void {
    this.#sendPieces(Infinity);
    this.#isClosed = true;
    this.stopReceiving();
  }

  destroy(): void {
    const wasOpen = !this.closed;
    this.#pieces = undefined;
    this.close();
    if (wasOpen) this.#socket.cut();
  }

  #sendPieces(room: number): void {
    const pieces = this.#pieces;
    if (!pieces || this.closed) return;
    if (pieces.bytes <= room) this.#pieces = undefined;
    else this.#socket.afterDrain(() => this.#sendPieces(PIECE_BYTES));
    for (let piece; room > 0 && (piece = pieces.waiting.shift()); room -= piece.length) {
      pieces.bytes -= piece.length;
      this.#socket.send(piece);
    }
  }
}
