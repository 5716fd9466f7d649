import { Buffer } from 'node:buffer';
import type { Connection, Receiver } from '../../admission/index.js';
import { readTicketLine, TICKET_LINE_BYTES, writeTicketAnswer } from '../../wire/index.js';
import type { CloseReason, Seated, TicketLine } from '../../wire/index.js';
import type { GuardedSocket } from './guarded-socket.js';

/** Engines have small buffers for a message, and a longer one on a slow link would look like silence. */
const MESSAGE_BYTES = 32 * 1024;
/** Up to this size, a copy behind the header is cheaper than a write of two buffers. */
const COPY_BYTES = 4000;
/** Room for the ticket line, its framing and a few pings. */
const BYTES_BEFORE_TICKET = 1024;
const UNSUPPORTED_DATA = 1003;

/** Starts an unfragmented binary message of up to 65,535 bytes (RFC 6455, section 5.2). */
function writeHeader<Target extends Uint8Array>(target: Target, size: number): Target {
  target[0] = 0x82;
  target[1] = Math.min(size, 126);
  if (size >= 126) [target[2], target[3]] = [size >> 8, size & 0xff];
  return target;
}

const headerBytesFor = (size: number) => (size < 126 ? 2 : 4);

/** Carries one session over a plain WebSocket: a ticket line, its answer, and then the bytes of the game port. */
export class WebSocketConnection implements Connection {
  readonly transport = 'websocket';
  readonly gatewayUrl: string;
  readonly #socket: GuardedSocket;
  #receiver?: Receiver;
  /** What came in the same read as the ticket line. It waits for the seat. */
  #early: [data: Buffer, isBinary: boolean][] = [];

  constructor(socket: GuardedSocket, gatewayUrl: string) {
    this.#socket = socket;
    this.gatewayUrl = gatewayUrl;
  }

  /** Reads the first message, and then no more until `open`. It gives nothing for junk or a close. */
  readTicket(): Promise<TicketLine | undefined> {
    const { ws, raw } = this.#socket;
    return new Promise((resolve) => {
      let seen = 0;
      const finish = (line?: TicketLine) => {
        ws.off('message', onMessage).off('close', onClose);
        raw.off('data', onData);
        this.#socket.hold();
        if (line) ws.on('message', this.#onMessage);
        resolve(line);
      };
      const onMessage = (data: Buffer, isBinary: boolean) =>
        finish(isBinary || data.length > TICKET_LINE_BYTES ? undefined : readTicketLine(data.toString()));
      // `ws` would gather a message of any allowed size first.
      const onData = (chunk: Buffer) => (seen += chunk.length) > BYTES_BEFORE_TICKET && finish();
      const onClose = () => finish();
      ws.on('message', onMessage).on('close', onClose);
      raw.on('data', onData);
    });
  }

  get closed(): boolean {
    return !this.#socket.isOpen;
  }

  get backlog(): number {
    return this.#socket.raw.writableLength;
  }

  open(welcome: Seated, receiver: Receiver): void {
    const { ws } = this.#socket;
    ws.send(writeTicketAnswer(welcome));
    ws.on('error', () => this.#end('protocol')).on('close', () => this.#end('dropped'));
    this.#receiver = receiver;
    // Not now, since the session's `onJoin` hooks run first.
    process.nextTick(() => {
      for (const [data, isBinary] of this.#early.splice(0)) this.#onMessage(data, isBinary);
    });
    this.#socket.release();
  }

  /**
   * One system call, however many messages the bytes make. `ws.send` would take each header from Node's shared pool,
   * which a slow reader's backlog would keep alive. Without compression `ws` queues nothing, so order is kept.
   */
  write(bytes: Uint8Array): void {
    const { ws, raw } = this.#socket;
    if (ws.readyState !== ws.OPEN) return;
    // This copy comes from that pool too, so it is only for a socket with no backlog.
    if (bytes.length <= COPY_BYTES && raw.writableLength === 0) {
      const start = headerBytesFor(bytes.length);
      const message = writeHeader(Buffer.allocUnsafe(start + bytes.length), bytes.length);
      message.set(bytes, start);
      return void raw.write(message);
    }
    raw.cork();
    for (let at = 0; at < bytes.length; at += MESSAGE_BYTES) {
      const piece = bytes.subarray(at, at + MESSAGE_BYTES);
      raw.write(writeHeader(new Uint8Array(headerBytesFor(piece.length)), piece.length));
      raw.write(piece);
    }
    raw.uncork();
  }

  notify(): boolean {
    return false;
  }

  pause(milliseconds: number): void {
    this.#socket.pause(milliseconds);
  }

  close(): void {
    this.#stopReceiving();
    this.#socket.close();
  }

  destroy(): void {
    this.#stopReceiving();
    this.#socket.ws.terminate();
  }

  readonly #onMessage = (data: Buffer, isBinary: boolean): void => {
    if (!this.#receiver) this.#early.push([data, isBinary]);
    else if (isBinary) this.#receiver.receive(data);
    else {
      this.#socket.close(UNSUPPORTED_DATA, 'After the ticket line, send only binary messages.');
      this.#end('protocol');
    }
  };

  #end(reason: CloseReason): void {
    const receiver = this.#receiver;
    this.#stopReceiving();
    receiver?.ended(reason);
    this.close();
  }

  #stopReceiving(): void {
    this.#receiver = undefined;
    this.#early = [];
    this.#socket.ws.off('message', this.#onMessage);
  }
}
