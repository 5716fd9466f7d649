import type { CloseReason } from '../wire/index.js';
import type { Receiver } from './connection.js';

/** What a message costs to keep beyond its bytes, so that many empty ones count too. */
export const MESSAGE_OVERHEAD = 64;

/** How much of a session's input may wait while it is paused. */
export const heldLimitOf = (limits: Record<'bytes_per_second' | 'frame_bytes', number>): number =>
  2 * Math.max(limits.bytes_per_second, limits.frame_bytes);

/** Copies a small view of a large buffer. Keeping the view would keep the whole buffer alive, which no limit counts. */
export const compact = (bytes: Uint8Array): Uint8Array =>
  bytes.length * 2 < bytes.buffer.byteLength ? new Uint8Array(bytes) : bytes;

/**
 * The receiving half of a connection that shares its socket with other traffic, and so cannot stop reading. A pause
 * queues its messages, up to a limit.
 */
export abstract class MessageConnection {
  protected receiver?: Receiver;
  readonly #heldLimit: number;
  /** Set while it is paused. */
  #held?: Uint8Array[];
  #heldBytes = 0;

  constructor(heldLimit: number) {
    this.#heldLimit = heldLimit;
  }

  abstract close(): void;

  receive(bytes: Uint8Array): void {
    if (!this.#held) return this.receiver?.receive(bytes);
    this.#held.push(compact(bytes));
    this.#heldBytes += bytes.length + MESSAGE_OVERHEAD;
    if (this.#heldBytes > this.#heldLimit) this.end('limit');
  }

  pause(milliseconds: number): void {
    this.#held ??= [];
    // If one of these messages causes another pause, the rest are queued again.
    setTimeout(() => this.#takeHeld().forEach((bytes) => this.receive(bytes)), milliseconds).unref();
  }

  /** Tells the session that its client has gone. */
  end(reason: CloseReason): void {
    const { receiver } = this;
    this.receiver = undefined;
    receiver?.ended(reason);
    this.close();
  }

  /** The receiver hears no more, not even what was queued. */
  protected stopReceiving(): void {
    this.receiver = undefined;
    this.#takeHeld();
  }

  #takeHeld(): Uint8Array[] {
    const held = this.#held ?? [];
    this.#held = undefined;
    this.#heldBytes = 0;
    return held;
  }
}
