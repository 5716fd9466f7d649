import { RealmgateError } from '../wire/index.js';
import { PendingCalls } from './calls.js';
import type { ClientConnection } from './connection.js';
import type { ClientSettings } from './options.js';
import { SendBuffer } from './send-buffer.js';

/**
 * A ping is sent after this many bytes. Its echo frees the buffer, and shows that the connection is alive while the
 * server is still reading a long burst.
 */
const PING_EVERY_BYTES = 8 * 1024;

/** Batches a session's frames onto whichever connection it has, and learns from pings what has arrived. */
export class Sender {
  /** The last ping's round trip, in milliseconds. */
  latency: number | undefined;
  readonly calls = new PendingCalls();
  readonly #settings: ClientSettings;
  readonly #stream = new SendBuffer();
  /** Pings that have not come back, oldest first. */
  readonly #pings: { offset: number; sentAt?: number; done?: (hasArrived: boolean) => void }[] = [];
  #lastPingOffset = 0;
  #connection?: ClientConnection;
  #isScheduled = false;

  constructor(settings: ClientSettings) {
    this.#settings = settings;
  }

  /** Pings and receipts alone are nothing that the game waits for. */
  get buffered(): number {
    return this.#stream.unconfirmedFrames > 0 ? this.#stream.unconfirmedBytes : 0;
  }

  get unconfirmedFrames(): number {
    return this.#stream.unconfirmedFrames;
  }

  get isPinging(): boolean {
    return this.#pings.length > 0;
  }

  send(frame: Uint8Array): void {
    const { bufferBytes, protocol } = this.#settings;
    const stream = this.#stream;
    if (stream.unconfirmedBytes + frame.length > bufferBytes) {
      // Without a ping under way, nothing would ever make room.
      if (!protocol.ping) this.#assumeArrival();
      else if (!this.isPinging) this.ping();
      const message = `${stream.unconfirmedBytes} bytes wait for the server, and ${frame.length} more would pass bufferBytes.`;
      if (stream.unconfirmedBytes + frame.length > bufferBytes) throw new RealmgateError('limit', message);
    }
    stream.add(frame, true);
    if (stream.total - this.#lastPingOffset >= Math.min(PING_EVERY_BYTES, bufferBytes / 4)) return this.ping();
    if (!this.#isScheduled) queueMicrotask(this.#flush);
    this.#isScheduled = true;
  }

  /** Writes what waits, with a ping behind it. `done` hears whether all of that has arrived. */
  ping(done?: (hasArrived: boolean) => void): void {
    const { ping } = this.#settings.protocol;
    const stream = this.#stream;
    if (ping) {
      stream.add(ping, false);
      this.#pings.push({ offset: stream.total, sentAt: this.#connection && performance.now(), done });
    }
    this.#lastPingOffset = stream.total;
    this.#flush();
    if (!ping) done?.(this.#connection !== undefined);
  }

  /** Writes what waits, and behind it a frame of Realmgate's own, if the protocol has that frame. */
  sendOwn(frame: Uint8Array | undefined): void {
    if (frame) this.#stream.add(frame, false);
    this.#flush();
  }

  echoed(): void {
    const ping = this.#pings.shift();
    if (!ping) return;
    if (ping.sentAt !== undefined) this.latency = performance.now() - ping.sentAt;
    this.#stream.confirm(ping.offset);
    ping.done?.(true);
  }

  /** Resends from the byte that the server needs next. Returns false if that byte is no longer kept. */
  attach(connection: ClientConnection): boolean {
    this.#stream.seal();
    const rest = this.#stream.since(connection.welcome.received ?? 0);
    if (!rest) return false;
    this.#connection = connection;
    this.calls.startClock();
    for (const bytes of rest) connection.write(bytes);
    return true;
  }

  detach(): void {
    this.#connection = undefined;
    this.calls.stopClock();
    for (const ping of this.#pings) ping.sentAt = undefined;
  }

  stop(): void {
    this.detach();
    this.calls.rejectAll();
    for (const ping of this.#pings.splice(0)) ping.done?.(false);
  }

  /** Without pings nothing is confirmed, so only the newest half of the buffer is kept for a resume. */
  #assumeArrival(): void {
    if (!this.#connection) return;
    this.#flush();
    this.#stream.confirm(Math.floor(this.#stream.total - this.#connection.backlog - this.#settings.bufferBytes / 2));
  }

  readonly #flush = (): void => {
    this.#isScheduled = false;
    const bytes = this.#stream.seal();
    if (bytes) this.#connection?.write(bytes);
  };
}
