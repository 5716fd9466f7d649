import type { CloseReason } from '../wire/index.js';
import type { Receiver } from './connection.js';

/** What a message costs to keep beyond its bytes, so that many empty ones count too. */
export const MESSAGE_OVERHEAD = 64;

/** How much of a session's input may wait while it is paused. */
export const heldLimitOf = (limits: Record<'bytes_per_second' | 'frame_bytes', number>): number =>
  2 * Math.max(limits.bytes_per_second, limits.frame_bytes);

/** Bytes that are fit to keep. A small view would keep all of its buffer alive, which no limit counts. */
export const compact = (bytes: Uint8Array): Uint8Array =>
  bytes.length * 2 < bytes.buffer.byteLength ? new Uint8Array(bytes) : bytes;

interface Outlet {
  pass(bytes: Uint8Array): void;
  /** More than the limit is waiting. */
  overflow(): void;
}

/** The pause of a connection that cannot stop reading: a short queue. */
export class Valve {
  readonly #limit: number;
  readonly #outlet: Outlet;
  /** Set while it is paused. */
  #held?: Uint8Array[];
  #heldBytes = 0;

  constructor(limit: number, outlet: Outlet) {
    this.#limit = limit;
    this.#outlet = outlet;
  }

  receive(bytes: Uint8Array): void {
    if (!this.#held) return this.#outlet.pass(bytes);
    this.#held.push(compact(bytes));
    this.#heldBytes += bytes.length + MESSAGE_OVERHEAD;
    if (this.#heldBytes > this.#limit) this.#outlet.overflow();
  }

  pause(milliseconds: number): void {
    this.#held ??= [];
    // A pause on the way queues the rest again.
    setTimeout(() => this.empty().forEach((bytes) => this.receive(bytes)), milliseconds).unref();
  }

  /** Ends the pause, and gives what was waiting. */
  empty(): Uint8Array[] {
    const held = this.#held ?? [];
    this.#held = undefined;
    this.#heldBytes = 0;
    return held;
  }
}

/** The receiving half of a connection whose transport hands it messages, and cannot be told to wait. */
export abstract class ValvedConnection {
  readonly #valve: Valve;
  protected receiver?: Receiver;

  constructor(heldLimit: number) {
    this.#valve = new Valve(heldLimit, {
      pass: (bytes) => this.receiver?.receive(bytes),
      overflow: () => this.end('limit'),
    });
  }

  abstract close(): void;

  receive(bytes: Uint8Array): void {
    this.#valve.receive(bytes);
  }

  pause(milliseconds: number): void {
    this.#valve.pause(milliseconds);
  }

  /** Tells the session that its client has gone. */
  end(reason: CloseReason): void {
    const { receiver } = this;
    this.receiver = undefined;
    receiver?.ended(reason);
    this.close();
  }

  /** The receiver hears no more, not even what was waiting. */
  protected stopReceiving(): void {
    this.receiver = undefined;
    this.#valve.empty();
  }
}
