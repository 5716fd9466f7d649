import type { Socket } from 'node:net';
import type { Connection, Receiver } from '../../admission/index.js';
import type { Seated } from '../../wire/index.js';

/** A DarkRift client discards unread frames at the end of the stream, so the end follows them by a moment. */
const LINGER_MS = 200;
/** How long a peer then has to close its side. */
const HANG_UP_MS = 2000;

/** Writes the last bytes and closes. Reading goes on, since unread input would turn the close into a reset. */
export function hangUp(socket: Socket, last: Uint8Array | string = ''): void {
  if (socket.destroyed) return;
  const timer = setTimeout(() => socket.destroy(), HANG_UP_MS).unref();
  socket.once('close', () => clearTimeout(timer));
  socket.resume().end(last);
}

export class TcpConnection implements Connection {
  readonly transport = 'tcp';
  readonly #socket: Socket;
  readonly #greet: (welcome: Seated) => Uint8Array | string | undefined;
  #receiver?: Receiver;

  constructor(socket: Socket, greet: (welcome: Seated) => Uint8Array | string | undefined) {
    this.#socket = socket;
    this.#greet = greet;
  }

  get closed(): boolean {
    return !this.#socket.writable;
  }

  get backlog(): number {
    return this.#socket.writableLength;
  }

  open(welcome: Seated, receiver: Receiver): void {
    this.#receiver = receiver;
    const greeting = this.#greet(welcome);
    if (greeting) this.#socket.write(greeting);
    const ended = () => {
      this.#receiver = undefined;
      receiver.ended('dropped');
    };
    this.#socket
      .on('data', (bytes) => this.#receiver?.receive(bytes))
      .on('end', () => this.#receiver && ended())
      .on('close', () => this.#receiver && ended())
      .resume();
  }

  write(bytes: Uint8Array): void {
    if (!this.closed) this.#socket.write(bytes);
  }

  notify(): boolean {
    return false;
  }

  pause(milliseconds: number): void {
    this.#socket.pause();
    setTimeout(() => this.#socket.resume(), milliseconds).unref();
  }

  close(): void {
    this.#receiver = undefined;
    setTimeout(hangUp, LINGER_MS, this.#socket).unref();
  }

  destroy(): void {
    this.#receiver = undefined;
    this.#socket.destroy();
  }
}
