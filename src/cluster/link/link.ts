import { EventEmitter } from 'node:events';
import type { Duplex } from 'node:stream';
import { FrameCutter, u32At, type Framing } from '../../packets/index.js';
import { RealmgateError } from '../../wire/index.js';
import { BEATS } from '../settings.js';

/** What a record is. Its number names a call or a bridged session. */
export const RecordKind = {
  /** Its number is 1 where it answers a beat. */
  beat: 0,
  call: 1,
  answer: 2,
  published: 3,
  // From an owner to a gateway.
  open: 4,
  write: 5,
  notify: 6,
  close: 7,
  destroy: 8,
  // From a gateway to an owner.
  receive: 9,
  ended: 10,
} as const;
export type RecordKind = (typeof RecordKind)[keyof typeof RecordKind];

/** A record is its size (4 bytes), its kind (1), its number (4) and its payload. */
const HEAD = 9;
const SLAB_BYTES = 64 * 1024;
const RECORD_BYTES = 256 * 1024 * 1024;
/** A backstop. Each session has a far lower cap of its own. */
const BACKLOG_BYTES = 2 * RECORD_BYTES;
const NOTHING = Buffer.alloc(0);

const framing: Framing = {
  name: 'link',
  measure: (bytes, start, end) => (end - start < HEAD ? 0 : HEAD + u32At(bytes, start)),
};

const decoder = new TextDecoder();
type Reader = (number: number, payload: Uint8Array) => void;

/**
 * All that passes between two processes, both ways. Whatever is sent in one turn of the event loop, or while a write is
 * under way, leaves in one write, so a link costs no system call for each frame or session.
 */
export class ProcessLink extends EventEmitter<{ silent: []; heard: []; close: [cause: Error | undefined] }> {
  /** The other end. */
  readonly process: string;
  /** Counts writes. What was sent while it had its present value has not begun to leave. */
  batch = 0;
  isClosed = false;
  readonly #socket: Duplex;
  readonly #readers: (Reader | undefined)[] = [];
  #slab = NOTHING;
  #used = 0;
  #isBusy = false;
  #quietBeats = 0;
  #batchAtLastBeat = 0;

  constructor(process: string, socket: Duplex) {
    super();
    this.process = process;
    this.#socket = socket;
    const cutter = new FrameCutter(framing, HEAD + RECORD_BYTES);
    const read = (record: Uint8Array) =>
      this.#readers[record[4] ?? 0]?.(u32At(record, 5), record.length > HEAD ? record.subarray(HEAD) : NOTHING);
    socket.on('data', (chunk: Buffer) => {
      const wasSilent = this.isSilent;
      this.#quietBeats = 0;
      if (wasSilent) this.emit('heard');
      try {
        cutter.push(new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.length), read);
      } catch (cause) {
        this.destroy(new Error('a record could not be read', { cause }));
      }
    });
    // The other end may have a quicker heartbeat than this one.
    this.read(RecordKind.beat, (isAnswer) => {
      if (!isAnswer && this.batch === this.#batchAtLastBeat) this.send(RecordKind.beat, 1);
      this.#batchAtLastBeat = this.batch;
    });
    socket.on('error', (error) => this.destroy(error));
    for (const event of ['end', 'close']) socket.on(event, () => this.destroy());
  }

  get isSilent(): boolean {
    return this.#quietBeats >= BEATS.unreachable;
  }

  /** Sets the reader of a kind. A payload is a view of a larger buffer: copy what is kept. */
  read(kind: RecordKind, reader: Reader): void {
    this.#readers[kind] = reader;
  }

  /** The other end has proved that it is this program, so a message is what its kind says. */
  readJson(kind: RecordKind, reader: (number: number, message: never) => void): void {
    this.read(kind, (number, payload) => reader(number, JSON.parse(decoder.decode(payload)) as never));
  }

  send(kind: RecordKind, number: number, payload: Uint8Array = NOTHING): void {
    if (this.isClosed) return;
    if (payload.length > RECORD_BYTES) throw new RealmgateError('limit', 'This is too large for another process.');
    const at = this.#used;
    const end = at + HEAD + payload.length;
    if (end > BACKLOG_BYTES) return queueMicrotask(() => this.destroy(new Error('it does not read what it is sent')));
    if (end > this.#slab.length) {
      const grown = Buffer.allocUnsafe(Math.max(SLAB_BYTES, 2 * end));
      this.#slab.copy(grown, 0, 0, at);
      this.#slab = grown;
    }
    this.#slab.writeUInt32LE(payload.length, at);
    this.#slab[at + 4] = kind;
    this.#slab.writeUInt32LE(number, at + 5);
    if (payload.length > 0) this.#slab.set(payload, at + HEAD);
    this.#used = end;
    if (!this.#isBusy) setImmediate(this.#flush);
    this.#isBusy = true;
  }

  sendJson(kind: RecordKind, number: number, message: object | string): void {
    this.send(kind, number, Buffer.from(JSON.stringify(message)));
  }

  /** Call once a heartbeat. */
  beat(): void {
    this.send(RecordKind.beat, 0);
    if (++this.#quietBeats === BEATS.unreachable) this.emit('silent');
    if (this.#quietBeats === BEATS.linkLost) this.destroy(new Error('it stayed silent'));
  }

  /** Sends what is left, and closes when the other end has. */
  end(): void {
    if (!this.isClosed) this.#socket.end(this.#takeBatch());
  }

  destroy(cause?: Error): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.#socket.destroy();
    this.emit('close', cause);
  }

  readonly #flush = (): void => {
    this.#isBusy = this.#used > 0 && this.#socket.writable;
    if (this.#isBusy) this.#socket.write(this.#takeBatch(), this.#flush);
  };

  #takeBatch(): Buffer {
    const batch = this.#slab.subarray(0, this.#used);
    this.#slab = this.#slab.subarray(this.#used);
    this.#used = 0;
    this.batch++;
    return batch;
  }
}

/** Hands out the numbers of one link's calls or sessions. */
export const nextNumber = (last: number): number => (last + 1) >>> 0;

/** How much one sender has put on a link that has not begun to leave. */
export class SenderBacklog {
  readonly #link: ProcessLink;
  #batch = 0;
  #bytes = 0;

  constructor(link: ProcessLink) {
    this.#link = link;
  }

  get waiting(): number {
    return this.#batch === this.#link.batch ? this.#bytes : 0;
  }

  add(bytes: number): void {
    this.#bytes = this.waiting + HEAD + bytes;
    this.#batch = this.#link.batch;
  }
}
