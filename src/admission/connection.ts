import type { CloseReason, Notice, Seated } from '../wire/index.js';

/** The session's end of a connection. */
export interface Receiver {
  receive(bytes: Uint8Array): void;
  /** The connection has ended from its side. `dropped` may be followed by a resume; any other reason is final. */
  ended(reason: CloseReason): void;
}

/** Carries one session's bytes. TCP, WebSocket, Socket.IO and the bridge each adapt to this. */
export interface Connection {
  /** `tcp`, `websocket` or `socket.io`. */
  readonly transport: string;
  /** For a plain WebSocket: the URL by which the client reached its gateway. */
  readonly gatewayUrl?: string | undefined;
  readonly closed: boolean;
  /** Bytes written that have not left this process. */
  readonly backlog: number;
  /** Tells the client that it is seated, and starts passing on what it sends. */
  open(welcome: Seated, receiver: Receiver): void;
  /** Takes whole frames. The same bytes may go to other connections, so they must not be changed. */
  write(bytes: Uint8Array): void;
  /** Sends a notice, if the transport has a way of its own to do so. If not, the caller writes it as a frame. */
  notify(notice: Notice): boolean;
  /** Passes nothing on for a while. */
  pause(milliseconds: number): void;
  /** Lets go after what was written has had a moment to leave. The receiver hears no more. */
  close(): void;
  /** Cuts the client off at once. The receiver hears no more. */
  destroy(): void;
}

/** Passes everything through. Extend it and override `receive` and `write` for a cipher or a trace. */
export class ConnectionWrapper implements Connection, Receiver {
  protected inner: Connection;
  protected receiver?: Receiver;

  constructor(inner: Connection) {
    this.inner = inner;
  }

  get transport(): string {
    return this.inner.transport;
  }

  get gatewayUrl(): string | undefined {
    return this.inner.gatewayUrl;
  }

  get closed(): boolean {
    return this.inner.closed;
  }

  get backlog(): number {
    return this.inner.backlog;
  }

  open(welcome: Seated, receiver: Receiver): void {
    this.receiver = receiver;
    this.inner.open(welcome, this);
  }

  /** Bytes on their way from the client. */
  receive(bytes: Uint8Array): void {
    this.receiver?.receive(bytes);
  }

  /** Bytes on their way to the client. Others share them, so write a changed copy. */
  write(bytes: Uint8Array): void {
    this.inner.write(bytes);
  }

  ended(reason: CloseReason): void {
    this.receiver?.ended(reason);
  }

  notify(notice: Notice): boolean {
    return this.inner.notify(notice);
  }

  pause(milliseconds: number): void {
    this.inner.pause(milliseconds);
  }

  close(): void {
    this.inner.close();
  }

  destroy(): void {
    this.inner.destroy();
  }
}
