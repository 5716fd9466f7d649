import { ConnectionWrapper, type Connection, type Pass, type Receiver } from '../admission/index.js';
import type { CloseReason, Notice, Seated } from '../wire/index.js';
import type { GameLimits } from './settings.js';

const MOST_HELD_NOTICES = 100;
const DOUBLING_BYTES = 16 * 1024;

const isGone = (connection: Connection) => connection.closed;

/** The last bytes of a stream. It grows as they come, up to its limit, and then goes round. */
class RecentBytes {
  total = 0;
  #ring = Buffer.alloc(0);
  readonly #limit: number;

  constructor(limit: number) {
    this.#limit = limit;
  }

  append(bytes: Uint8Array): void {
    const end = this.total + bytes.length;
    if (end > this.#ring.length && this.#ring.length < this.#limit) {
      // Straight to the limit once it is large: those pages are only touched as they fill, whereas a room whose
      // sessions all doubled theirs at once would stall.
      const grown = Buffer.allocUnsafeSlow(end > DOUBLING_BYTES ? this.#limit : Math.min(this.#limit, end * 2));
      grown.set(this.#ring);
      this.#ring = grown;
    }
    const kept = bytes.subarray(Math.max(0, bytes.length - this.#limit));
    const at = (end - kept.length) % this.#limit;
    const first = kept.subarray(0, this.#limit - at);
    this.#ring.set(first, at);
    this.#ring.set(kept.subarray(first.length));
    this.total = end;
  }

  /** A copy of everything from this offset on, if it is all still here. */
  since(offset: number): Uint8Array | undefined {
    const size = this.total - offset;
    if (size < 0 || size > this.#limit) return undefined;
    return Buffer.concat([this.#ring.subarray(offset % this.#limit), this.#ring], size);
  }
}

/** One unbroken stream in each direction over a series of connections. Only a session that asks for it has one. */
export class Resumable extends ConnectionWrapper {
  readonly #pass: Pass;
  readonly #limits: GameLimits;
  readonly #sent: RecentBytes;
  #received = 0;
  /** Kept here, so that a client cannot escape a pause by reconnecting. */
  #pausedUntil = 0;
  #welcome?: Seated;
  /** How much had been sent when the connection dropped, while there is none. */
  #droppedAt?: number;
  #heldNotices: Notice[] = [];

  constructor(inner: Connection, pass: Pass, limits: GameLimits) {
    super(inner);
    this.#pass = pass;
    this.#limits = limits;
    this.#sent = new RecentBytes(limits.resume_bytes);
  }

  override get backlog(): number {
    return this.#droppedAt === undefined ? this.inner.backlog : 0;
  }

  override open(welcome: Seated, receiver: Receiver): void {
    this.#welcome = { ...welcome, channel: this.#pass.applicant.channel.id, ticket: this.#pass.ticket };
    super.open(this.#welcome, receiver);
  }

  /** Carries on over a new connection, from the byte that the client needs next. The old one may still look alive. */
  resume(connection: Connection, clientReceived: number): boolean {
    if (!this.#welcome || isGone(connection)) return false;
    const missed = this.#sent.since(clientReceived);
    if (!missed) {
      this.#pass.end('dropped', 'Too much was missed to resume.');
      return false;
    }
    if (this.#droppedAt === undefined) {
      this.inner.destroy();
      // A lobby socket that resumes its own session has just been cut, and will tell of no drop.
      if (isGone(connection)) {
        this.ended('dropped');
        return false;
      }
    }
    this.inner = connection;
    this.#droppedAt = undefined;
    this.#pass.move('seated');
    connection.open({ ...this.#welcome, received: this.#received }, this);
    const owed = this.#pausedUntil - performance.now();
    if (owed > 0) connection.pause(owed);
    if (missed.length > 0) connection.write(missed);
    return true;
  }

  /** The notices that the client may have missed. */
  takeHeldNotices(): Notice[] {
    return this.#heldNotices.splice(0);
  }

  override receive(bytes: Uint8Array): void {
    this.#received += bytes.length;
    super.receive(bytes);
  }

  override write(bytes: Uint8Array): void {
    this.#sent.append(bytes);
    if (this.#droppedAt === undefined) return this.inner.write(bytes);
    if (this.#sent.total - this.#droppedAt > this.#limits.resume_bytes) queueMicrotask(() => this.#pass.end('dropped'));
  }

  override pause(milliseconds: number): void {
    this.#pausedUntil = performance.now() + milliseconds;
    super.pause(milliseconds);
  }

  override notify(notice: Notice): boolean {
    const isConnected = this.#droppedAt === undefined;
    if (isConnected && !this.inner.notify(notice)) return false;
    // A notice outside the stream may be lost in a drop. `transfer` and `closed` must arrive, so a resume repeats them.
    if (!isConnected || notice.type === 'transfer' || notice.type === 'closed')
      this.#heldNotices = [...this.#heldNotices.slice(1 - MOST_HELD_NOTICES), notice];
    return true;
  }

  override ended(reason: CloseReason): void {
    if (reason !== 'dropped') return super.ended(reason);
    this.#droppedAt = this.#sent.total;
    this.#pass.hold(this.#limits.resume_seconds);
  }
}
