import { Buffer } from 'node:buffer';
import { performance } from 'node:perf_hooks';
import type { Pacer } from '../net/index.js';

/** Up to this many bytes, copying pieces into one write is cheaper than a system call for each. */
const COPY_BYTES = 32 * 1024;
const NOTHING = Buffer.alloc(0);

/** A range of bytes in the shared log. */
interface LogRange {
  from: number;
  to: number;
}

interface Recipient {
  deliver(bytes: Uint8Array): void;
}

/** What one session is owed: the log from `cursor` on, after the `parts` that come before that. */
export class Mailbox {
  cursor = 0;
  parts?: (Uint8Array | LogRange)[];
  /** What the running flush has yet to write, last piece first. It goes out before `parts` and the log. */
  due?: Uint8Array[];
  readonly recipient: Recipient;

  constructor(recipient: Recipient) {
    this.recipient = recipient;
  }
}

/** One piece at a time, so that a write which leads to another keeps them in order. */
function write(mailbox: Mailbox): void {
  for (let piece; (piece = mailbox.due?.pop());) mailbox.recipient.deliver(piece);
  mailbox.due = undefined;
}

/**
 * A channel's batched writes. A broadcast is appended to one shared log, which costs the same for any number of
 * sessions; each session notes only how its stream differs, and gets one write at the flush.
 */
export class Outbox {
  readonly #pacer: Pacer;
  readonly #queued: { frames: number };
  /** The mailboxes that broadcasts reach. */
  readonly #audience = new Set<Mailbox>();
  /** The mailboxes that have `parts`. */
  #addressed: Mailbox[] = [];
  #log: Uint8Array[] = [];
  #logBytes = 0;
  #lastFlush = -Infinity;
  #isScheduled = false;
  #isWriting = false;
  #isBatching = false;

  /** It adds each frame to `queued`, once for every mailbox that gets it. */
  constructor(pacer: Pacer, queued = { frames: 0 }) {
    this.#pacer = pacer;
    this.#queued = queued;
  }

  /** From now on, broadcasts reach this mailbox. */
  add(mailbox: Mailbox): void {
    mailbox.cursor = this.#logBytes;
    this.#audience.add(mailbox);
  }

  /** Whatever it was still owed is dropped. */
  remove(mailbox: Mailbox): void {
    this.#audience.delete(mailbox);
    mailbox.parts = mailbox.due = undefined;
  }

  broadcast(frame: Uint8Array, except?: Mailbox): void {
    if (this.#audience.size === 0) return;
    if (except) this.#catchUp(except);
    this.#log.push(frame);
    this.#logBytes += frame.length;
    this.#queued.frames += this.#audience.size - (except ? 1 : 0);
    if (except) except.cursor = this.#logBytes;
    this.#schedule();
  }

  send(frame: Uint8Array, to: Mailbox): void {
    this.#catchUp(to);
    this.#addPart(to, frame);
    this.#queued.frames++;
    this.#schedule();
  }

  /** Writes what one session is owed now, so that what follows it outside the stream keeps its place. */
  flushOne(mailbox: Mailbox): void {
    write(mailbox);
    this.#catchUp(mailbox);
    if (mailbox.parts && this.#collect(mailbox, this.#joinLog(), NOTHING)) write(mailbox);
  }

  /** Flushes after `send`, so what that queues needs no timer. */
  batch(send: () => void): void {
    this.#isBatching = !this.#isWriting;
    try {
      send();
    } finally {
      this.#isBatching = false;
      this.flush();
    }
  }

  /** A write runs plugins' code, which may send more. So every mailbox is collected before the first write. */
  readonly flush = (): void => {
    if (!this.#isScheduled || this.#isWriting) return;
    const start = performance.now();
    const log = this.#joinLog();
    const due: Mailbox[] = [];
    if (log.length > 0) {
      for (const mailbox of this.#audience) {
        const tail = mailbox.cursor === 0 ? log : log.subarray(mailbox.cursor);
        mailbox.cursor = 0;
        if (this.#collect(mailbox, log, tail)) due.push(mailbox);
      }
    }
    for (const mailbox of this.#addressed) if (mailbox.parts && this.#collect(mailbox, log, NOTHING)) due.push(mailbox);
    this.#log = [];
    this.#logBytes = 0;
    this.#addressed = [];
    this.#isScheduled = false;
    this.#lastFlush = start;
    this.#isWriting = true;
    for (const mailbox of due) write(mailbox);
    this.#isWriting = false;
    this.#pacer.record(start, performance.now());
  };

  /** Turns what a mailbox is owed into the pieces to write, and says whether there are any. */
  #collect(mailbox: Mailbox, log: Uint8Array, tail: Uint8Array): boolean {
    const { parts } = mailbox;
    if (!parts) {
      if (tail.length === 0) return false;
      mailbox.due = [tail];
      return true;
    }
    mailbox.parts = undefined;
    const only = parts.length === 1 && tail.length === 0 ? parts[0] : undefined;
    if (only instanceof Uint8Array) {
      mailbox.due = [only];
      return true;
    }
    const pieces = parts.map((part) => (part instanceof Uint8Array ? part : log.subarray(part.from, part.to)));
    if (tail.length > 0) pieces.push(tail);
    const size = pieces.reduce((sum, piece) => sum + piece.length, 0);
    const isWorthCopying = pieces.length > 1 && size <= COPY_BYTES * (pieces.length - 1);
    mailbox.due = isWorthCopying ? [Buffer.concat(pieces, size)] : pieces.reverse();
    return true;
  }

  #catchUp(mailbox: Mailbox): void {
    if (mailbox.cursor === this.#logBytes || !this.#audience.has(mailbox)) return;
    this.#addPart(mailbox, { from: mailbox.cursor, to: this.#logBytes });
    mailbox.cursor = this.#logBytes;
  }

  #addPart(mailbox: Mailbox, part: Uint8Array | LogRange): void {
    if (mailbox.parts) return void mailbox.parts.push(part);
    this.#addressed.push(mailbox);
    mailbox.parts = [part];
  }

  #joinLog(): Uint8Array {
    if (this.#log.length > 1) this.#log = [Buffer.concat(this.#log, this.#logBytes)];
    return this.#log[0] ?? NOTHING;
  }

  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    if (!this.#isBatching) this.#pacer.schedule(this.flush, this.#lastFlush);
  }
}
