import { type Catalog, darkriftFraming, darkriftSizeAt, featherFraming, linesFraming } from '../../packets/index.js';
import { messageOf } from '../../wire/index.js';
import { GrowingBytes } from '../growing-bytes.js';
import { type CaptureFraming, type Conversation, otherSide, type Piece, type Side } from './conversation.js';
import { guessFraming, StreamCutter } from './cut-stream.js';
import type { Decipher } from './decipher.js';

/** A frame of a capture or a trace, or what stands in a frame's place. */
export interface CapturedFrame {
  bytes: Uint8Array;
  /** A trace may have a plugin's own. */
  framing: string;
  from?: Side;
  /** Seconds since the capture began. */
  time?: number;
  /** Where it begins, among the captured bytes of its side. */
  offset?: number;
  /** Set if it is no frame. */
  kind?: 'handshake' | 'damage' | 'gap';
  /** For damage and gaps: what is wrong. */
  problem?: string;
}

/** An array is one. */
export interface CapturedFrames {
  readonly length: number;
  at(index: number): CapturedFrame | undefined;
}

export interface CaptureOptions {
  /** Left out, each side's is worked out from its bytes. */
  framing?: CaptureFraming;
  /** Who sent bytes that do not tell. */
  from?: Side;
  /** Takes the client for the server, and the server for the client. */
  swap?: boolean;
  decipher?: Decipher;
}

const FRAMINGS = { feather: featherFraming, darkrift: darkriftFraming, lines: linesFraming };
/** Realmgate's ticket line, or its answer. */
const HANDSHAKE =
  /^(?:\S*[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?: \d+)?|OK \d+(?: \d+)?|NO [a-z]+(?:\n\{.*\})?)\r?\n/;
const HANDSHAKE_BYTES = 1024;

function handshakeSize(bytes: Uint8Array): number {
  const line = HANDSHAKE.exec(String.fromCharCode(...bytes.subarray(0, HANDSHAKE_BYTES)))?.[0];
  if (line) return line.length;
  // An open DarkRift channel greets with 01 00 and the session's id, or refuses with 01 01 00 00.
  const isFrameAt = (at: number) => darkriftSizeAt(bytes, at, bytes.length) > 0;
  const isGreeting = bytes[0] === 1 && (bytes[1] ?? 2) <= 1 && (bytes.length === 4 || isFrameAt(4));
  return isGreeting && (bytes[1] === 0 || bytes.length === 4) && !isFrameAt(0) ? 4 : 0;
}

interface NonFrame {
  kind: CapturedFrame['kind'];
  end: number;
  /** Of damage: where the next gap is, or the stream's end. */
  limit?: number;
  /** Of a gap: which one it is. */
  gap?: number;
}

/** One side's bytes, and its frames as offsets, so that millions of them are cheap. */
class Stream {
  readonly starts: number[] = [];
  readonly #from: Side | undefined;
  readonly #growing = new GrowingBytes();
  readonly #gaps: { at: number; missing: number; piece: number }[] = [];
  /** For each piece: where it ends, its time, and its turn among the pieces of both sides. */
  readonly #pieces = { ends: [] as number[], times: [] as (number | undefined)[], turns: [] as number[] };
  /** By index. */
  readonly #others = new Map<number, NonFrame>();
  #bytes: Uint8Array = new Uint8Array();
  #framing: CaptureFraming = 'feather';

  constructor(from: Side | undefined) {
    this.#from = from;
  }

  add({ bytes, time, missing = 0 }: Piece, turn: number): void {
    const { ends, times, turns } = this.#pieces;
    if (missing !== 0) this.#gaps.push({ at: this.#growing.length, missing, piece: ends.length });
    this.#growing.append(bytes);
    ends.push(this.#growing.length);
    times.push(time);
    turns.push(turn);
  }

  cut(catalog: Catalog, framing: CaptureFraming | undefined): void {
    const bytes = (this.#bytes = this.#growing.from(0));
    const { starts } = this;
    const add = (at: number, other: NonFrame) => this.#others.set(starts.push(at) - 1, other);
    let start = handshakeSize(bytes.subarray(0, this.#gaps[0]?.at));
    if (start > 0) add(0, { kind: 'handshake', end: start });
    this.#framing = framing ?? guessFraming(bytes, start, catalog, this.#from);
    const cutter = new StreamCutter(bytes, this.#framing, catalog, this.#from);
    for (let gap = 0; gap <= this.#gaps.length; gap++) {
      const limit = this.#gaps[gap]?.at ?? bytes.length;
      cutter.cut(start, limit, {
        frame: (at) => starts.push(at),
        damage: (at, end) => add(at, { kind: 'damage', end, limit }),
      });
      if (gap < this.#gaps.length) add(limit, { kind: 'gap', end: limit, gap });
      start = limit;
    }
  }

  turnOf(index: number): number {
    return index < this.starts.length ? (this.#pieces.turns[this.#pieceOf(index)] ?? 0) : Infinity;
  }

  at(index: number): CapturedFrame {
    const offset = this.starts[index] ?? 0;
    const other = this.#others.get(index);
    const bytes = this.#bytes.subarray(offset, this.#endOf(index));
    const time = this.#pieces.times[this.#pieceOf(index)];
    const frame: CapturedFrame = { bytes, framing: this.#framing, from: this.#from, time, offset };
    if (!other) return frame;
    const { kind, end, limit, gap } = other;
    if (limit !== undefined) return { ...frame, kind, problem: this.#describeDamage(offset, end, limit) };
    if (gap === undefined) return { ...frame, kind };
    const missing = this.#gaps[gap]?.missing;
    return { ...frame, kind, problem: `The capture lacks ${missing ? `${missing} bytes` : 'some frames'} here.` };
  }

  #endOf(index: number): number {
    const start = this.starts[index] ?? 0;
    const bytes = this.#bytes;
    return this.#others.get(index)?.end ?? start + FRAMINGS[this.#framing].measure(bytes, start, bytes.length, 0);
  }

  /** The piece that completed a frame. */
  #pieceOf(index: number): number {
    const gap = this.#others.get(index)?.gap;
    if (gap !== undefined) return this.#gaps[gap]?.piece ?? 0;
    const { ends } = this.#pieces;
    const end = this.#endOf(index);
    let [low, high] = [0, ends.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((ends[middle] ?? 0) < end) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  #describeDamage(start: number, end: number, limit: number): string {
    if (this.#framing === 'lines') return 'The last line has no end.';
    try {
      const size = FRAMINGS[this.#framing].measure(this.#bytes, start, limit, 0);
      if (end < limit) return `These bytes give a size of ${size}, but other frames begin within that.`;
      if (size === 0) return 'The last frame is cut short, within its size.';
      return `The last frame is cut short: it has ${end - start} of its ${size} bytes.`;
    } catch (error) {
      return messageOf(error);
    }
  }
}

function* withSides(pieces: Iterable<Piece>, { from, swap }: CaptureOptions): Generator<Piece> {
  for (const piece of pieces) {
    if (piece.from) yield swap ? { ...piece, from: otherSide(piece.from) } : piece;
    else yield { ...piece, from };
  }
}

/** A conversation cut into frames, with both sides' in the order in which they were completed. */
export class Capture implements CapturedFrames {
  readonly length: number;
  readonly #streams: Stream[];
  /** With several streams: each frame's index in its stream, times four, plus its stream's index. */
  readonly #order: Uint32Array | undefined;

  constructor(conversation: Conversation, catalog: Catalog, options: CaptureOptions = {}) {
    const { framings } = conversation;
    const pieces = withSides(conversation.pieces(), options);
    const streams = new Map<Side | undefined, Stream>();
    let turn = 0;
    for (const piece of options.decipher && !framings ? options.decipher(pieces) : pieces) {
      if (!streams.has(piece.from)) streams.set(piece.from, new Stream(piece.from));
      streams.get(piece.from)?.add(piece, turn++);
    }
    for (const [from, stream] of streams) {
      const saved = from && conversation.hasSides ? (options.swap ? otherSide(from) : from) : 'unknown';
      stream.cut(catalog, options.framing ?? framings?.[saved]);
    }
    this.#streams = [...streams.values()];
    this.length = this.#streams.reduce((sum, { starts }) => sum + starts.length, 0);
    if (streams.size > 1) this.#order = this.#merge();
  }

  at(index: number): CapturedFrame | undefined {
    if (index >= this.length) return undefined;
    const place = this.#order?.[index] ?? index * 4;
    return this.#streams[place % 4]?.at(Math.floor(place / 4));
  }

  #merge(): Uint32Array {
    const heads = this.#streams.map((stream, number) => ({ stream, number, index: 0, turn: stream.turnOf(0) }));
    return new Uint32Array(this.length).map(() => {
      const head = heads.reduce((first, other) => (other.turn < first.turn ? other : first));
      head.turn = head.stream.turnOf(head.index + 1);
      return head.index++ * 4 + head.number;
    });
  }
}
