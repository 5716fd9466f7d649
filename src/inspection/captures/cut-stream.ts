// Cuts one side's stream into frames, and carries on past damage. A stream of whole frames is cut by their sizes alone.
// Where the sizes stop making sense, the frames around that place are judged by how much they look like real ones.
import {
  type Catalog,
  darkrift,
  darkriftSizeAt,
  Distribution,
  featherHeaderAt,
  featherSizeAt,
  framingsIn,
  linesFraming,
  u32At,
} from '../../packets/index.js';
import { inspectFrame } from '../inspect.js';
import type { CaptureFraming, Side } from './conversation.js';

/** Hears of each frame in turn, and of each stretch between them that is none. */
export interface Cuts {
  frame(start: number, end: number): void;
  damage(start: number, end: number): void;
}

interface Stretch {
  start: number;
  end: number;
}

/** What a frame counts for, as evidence that frames begin where it does. DarkRift's longer header is rarer by chance. */
const WEIGHTS = { darkrift: { matched: 5, familiar: 3, other: 1 }, feather: { matched: 3, familiar: 2, other: 0.5 } };
/** The weight of frames in a row that shows that they are real. */
const CONVINCING = 5;
/** How many frames on each side of damage may be mistakes, cut by a wrong size. */
const DOUBTED_FRAMES = 6;
/** These keep a search's time in proportion to the bytes that it passes. */
const MAX_INSPECTED_BYTES = 512;
const MAX_FILLER = 64;
const SAMPLE_BYTES = 32 * 1024;

export class StreamCutter {
  readonly #bytes: Uint8Array;
  readonly #framing: CaptureFraming;
  readonly #catalog: Catalog;
  readonly #from: Side | undefined;
  readonly #filler: number | undefined;
  /** The size of the longest frame so far at each address. */
  readonly #longest = new Map<number, number>();
  #end = 0;

  constructor(bytes: Uint8Array, framing: CaptureFraming, catalog: Catalog, from: Side | undefined) {
    this.#bytes = bytes;
    this.#framing = framing;
    this.#catalog = catalog;
    this.#from = from;
    this.#filler = framing === 'feather' ? 0 : undefined;
  }

  /** Cuts a run of bytes with no gap in it. It cuts no frame that begins at `until` or later. */
  cut(start: number, end: number, cuts: Cuts, until = end): void {
    this.#end = end;
    for (let at = start, isAfterDamage = false; ; isAfterDamage = true) {
      const damage = this.#cutUpToDamage(at, until, isAfterDamage, cuts);
      if (!damage) return;
      cuts.damage(damage.start, (at = damage.end));
    }
  }

  isMatched(start: number, end: number): boolean {
    return end - start <= MAX_INSPECTED_BYTES && this.#inspect(start, end)?.status === 'matched';
  }

  #cutUpToDamage(start: number, until: number, isAfterDamage: boolean, cuts: Cuts): Stretch | undefined {
    /** The starts of the latest frames, which are told only once others have followed. */
    const recent: number[] = [];
    const tell = (frame: number) => cuts.frame(frame, frame + this.#sizeAt(frame));
    let at = this.#afterFiller(start, this.#end);
    let resume: number | undefined;
    for (let count = 0, size; at < until && (size = this.#sizeAt(at)) > 0; count++) {
      // A capture may begin within a frame, and what is found after damage may still be part of it.
      if (isAfterDamage ? count < DOUBTED_FRAMES : count === 0) resume = this.#startWithin(at, until, !isAfterDamage);
      if ((resume ??= this.#startSwallowedBy(at, size)) !== undefined) break;
      if (recent.push(at) > DOUBTED_FRAMES) tell(recent.shift() ?? 0);
      at = this.#afterFiller(at + size, this.#end);
    }
    if (resume === undefined && at < until) {
      const first = recent.findIndex((frame) => (resume = this.#startWithin(frame, until, false)) !== undefined);
      if (first >= 0) at = recent.splice(first)[0] ?? at;
      resume ??= this.#nextStart(at + 1, until);
    }
    recent.forEach(tell);
    return resume === undefined ? undefined : { start: at, end: resume };
  }

  #inspect(start: number, end: number) {
    if (this.#framing === 'lines') return undefined;
    return inspectFrame(this.#catalog, this.#bytes.subarray(start, end), this.#framing, this.#from);
  }

  #afterFiller(start: number, limit: number): number {
    let at = start;
    while (at < limit && this.#bytes[at] === this.#filler) at++;
    return at;
  }

  /** The size of the whole frame that begins here, or 0. */
  #sizeAt(at: number): number {
    if (this.#framing === 'lines') return linesFraming.measure(this.#bytes, at, this.#end, 0);
    return (this.#framing === 'darkrift' ? darkriftSizeAt : featherSizeAt)(this.#bytes, at, this.#end);
  }

  /** DarkRift's tag and subject, or Feather's first byte of header. */
  #addressAt(at: number): number {
    const bytes = this.#bytes;
    if (this.#framing === 'darkrift') return u32At(bytes, at + 9) >>> 8;
    return bytes[at + featherHeaderAt(bytes, at)] ?? 0;
  }

  #weightOf(at: number, size: number): number {
    const isDarkrift = this.#framing === 'darkrift';
    const weights = isDarkrift ? WEIGHTS.darkrift : WEIGHTS.feather;
    if (isDarkrift && darkrift.distribution(this.#bytes.subarray(at)) > Distribution.reply) return -Infinity;
    if (this.isMatched(at, at + size)) return weights.matched;
    // Any small number of four bytes passes for a Feather frame with the header 00.
    if (!isDarkrift && this.#addressAt(at) === 0) return -1;
    return this.#longest.has(this.#addressAt(at)) ? weights.familiar : weights.other;
  }

  /** The weight of the frames in a row from `start` that begin before `limit`, counted up to `enough`. */
  #weightFrom(start: number, limit: number, enough: number): number {
    let [at, weight] = [start, 0];
    for (let size; weight >= 0 && weight < enough && at < limit && (size = this.#sizeAt(at)) > 0;) {
      weight += this.#weightOf(at, size);
      at = this.#afterFiller(at + size, Math.min(at + size + MAX_FILLER, this.#end));
    }
    // Few false frames end just where the bytes do.
    return at === this.#end && limit === Infinity ? weight + CONVINCING - 2 : weight;
  }

  #isStart(at: number): boolean {
    return this.#sizeAt(at) > 0 && this.#weightFrom(at, Infinity, CONVINCING) >= CONVINCING;
  }

  /**
   * Where real frames begin within a doubtful one. The first of them must be a known packet, unless there is damage
   * close by to explain them.
   */
  #startWithin(start: number, until: number, mustMatch: boolean): number | undefined {
    const end = start + this.#sizeAt(start);
    const isMatched = this.isMatched(start, end);
    if (this.#framing === 'lines' || (isMatched && mustMatch)) return undefined;
    const least = isMatched ? 2 * CONVINCING : mustMatch ? CONVINCING + 1 : CONVINCING - 2;
    for (let at = start + 1; at < Math.min(end, until); at++) {
      if (!this.#isStart(at) || (mustMatch && !this.isMatched(at, at + this.#sizeAt(at)))) continue;
      if (this.#weightFrom(at, end, least) >= least) return this.#bestOf(at, until);
    }
    return undefined;
  }

  #nextStart(from: number, until: number): number {
    if (this.#framing === 'lines') return this.#end;
    for (let at = from; at < until; at++) if (this.#isStart(at)) return this.#bestOf(at, until);
    return until;
  }

  /** A false frame that happens to end where a real one does is followed by real ones, but also holds some. */
  #bestOf(first: number, until: number): number {
    let [best, end, weight] = [first, first, 0];
    for (let at = first; at === first || at < Math.min(end, until); at++) {
      if (at > first && !(this.#isStart(at) && this.#weightFrom(at, end, weight + 1) > weight)) continue;
      const size = this.#sizeAt(at);
      [best, end, weight] = [at, at + size, this.#weightOf(at, size)];
    }
    return best;
  }

  /**
   * A wrong size can also end just where a later frame does. Then a known packet has bytes left over, and they begin
   * with another. Only a frame that is the longest at its address is read for this, so it costs next to nothing.
   */
  #startSwallowedBy(at: number, size: number): number | undefined {
    if (this.#framing === 'lines') return undefined;
    const address = this.#addressAt(at);
    if (size <= (this.#longest.get(address) ?? 0)) return undefined;
    const inspection = this.#inspect(at, at + size);
    if (inspection?.status === 'partial' && inspection.problem) {
      const next = this.#afterFiller(at + inspection.problem.at, at + size);
      const nextEnd = next + this.#sizeAt(next);
      if (nextEnd > next && nextEnd <= at + size && this.isMatched(next, nextEnd) && this.#isStart(next)) return next;
    }
    this.#longest.set(address, size);
    return undefined;
  }
}

const isText = (bytes: Uint8Array): boolean =>
  bytes.includes(0x0a) && bytes.every((byte) => byte >= 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09);

/** The framing that makes the most of a stream's first bytes. The catalog's is taken unless another does well. */
export function guessFraming(bytes: Uint8Array, start: number, catalog: Catalog, from?: Side): CaptureFraming {
  const until = Math.min(bytes.length, start + SAMPLE_BYTES);
  if (isText(bytes.subarray(start, until))) return 'lines';
  const known = framingsIn(catalog);
  const scoreOf = (framing: 'darkrift' | 'feather'): number => {
    const cutter = new StreamCutter(bytes, framing, catalog, from);
    let [covered, score] = [0, 0];
    const frame = (at: number, end: number) => {
      const size = Math.min(end, until) - at;
      covered += size;
      // DarkRift frames often pass for Feather's. The other way round, only one that is far too long does.
      score += size * (framing === 'feather' ? 1 : end > until ? 0.75 : 2);
      if (cutter.isMatched(at, end)) score += size;
    };
    cutter.cut(start, bytes.length, { frame, damage() {} }, until);
    return known.size > 0 && !known.has(framing) && covered < (until - start) / 2 ? -1 : score;
  };
  return scoreOf('darkrift') > scoreOf('feather') ? 'darkrift' : 'feather';
}
