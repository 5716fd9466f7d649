import { ConnectionWrapper, type Connection, type Pass, type Receiver } from '../admission/index.js';
import { RECEIPT_BYTES } from '../packets/index.js';
import type { CloseReason, Notice, Seated } from '../wire/index.js';
import { RecentBytes } from './recent-bytes.js';
import type { GameLimits } from './settings.js';

const MOST_HELD_NOTICES = 100;
/** A client that sends receipts is behind when it is this late with one. */
const LATE_MS = 1000;

const isGone = (connection: Connection) => connection.closed;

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
  /** The offset whose receipt is being timed, and since when. */
  #awaitedOffset = 0;
  #awaitedSince = 0;

  constructor(inner: Connection, pass: Pass, limits: GameLimits) {
    super(inner);
    this.#pass = pass;
    this.#limits = limits;
    this.#sent = new RecentBytes(limits.resume_bytes);
  }

  override get backlog(): number {
    return this.#droppedAt === undefined ? this.inner.backlog : 0;
  }

  /** Receipts show a silent or slow link long before the system's buffers fill. */
  get isBehind(): boolean {
    const { total, confirmed } = this.#sent;
    if (confirmed === undefined) return false;
    const now = performance.now();
    if (confirmed + RECEIPT_BYTES > this.#awaitedOffset) {
      this.#awaitedOffset = total;
      this.#awaitedSince = now;
    }
    return (
      now - this.#awaitedSince > LATE_MS || total - confirmed > Math.max(RECEIPT_BYTES, this.#limits.resume_bytes / 2)
    );
  }

  /** Takes a receipt: the client has this many bytes, and will not ask for them again. */
  confirm(received: number): void {
    this.#sent.confirm(received);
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
