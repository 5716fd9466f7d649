import { decodeText, hasByteOrderMark } from '../text-files/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import {
  type Catalog,
  darkriftFraming,
  featherFraming,
  type FramingName,
  framingsIn,
  toHex,
} from '../packets/index.js';
import { parseHex } from './hex.js';

const FRAMINGS = { feather: featherFraming, darkrift: darkriftFraming };
const PCAP = /^(?:d4c3b2a1|a1b2c3d4|4d3cb2a1|a1b23c4d|0a0d0d0a)/;
/** A DarkRift frame of 65,279 or 65,534 bytes starts like a byte-order mark. */
const LIKE_A_MARK = /^(?:fffe|feff)0000/;

/** The bytes in a file that holds them raw or as hex. Frames of either framing hold a 00, as does no text but UTF-16. */
export function bytesOfFile(file: Uint8Array): Uint8Array {
  const head = toHex(file.subarray(0, 8));
  const isText = !file.includes(0) || (hasByteOrderMark(file) && !LIKE_A_MARK.test(head));
  // Hex is ASCII in every code page, so only comments and a dump's column of text can be misread.
  if (isText) return parseHex(decodeText(file, { file: 'The hex', isLenient: true }));
  if (!PCAP.test(head)) return file;
  throw new RealmgateError(
    'invalid',
    'This is a pcap file. In Wireshark, choose Follow > TCP Stream and save it as Raw.',
  );
}

/** Captured bytes, cut into frames. It keeps only their offsets, so a million frames are cheap. */
export class Capture {
  readonly bytes: Uint8Array;
  readonly framing: FramingName;
  /** Where the bytes stop being whole frames, and why. */
  readonly problem: { at: number; message: string } | undefined;
  readonly #starts: number[] = [];

  constructor(bytes: Uint8Array, framing: FramingName) {
    this.bytes = bytes;
    this.framing = framing;
    this.problem = this.#cut();
  }

  /** Cuts with the catalog's framing. If it has both or none, takes the one that gets further. */
  static of(bytes: Uint8Array, catalog: Catalog, framing?: FramingName): Capture {
    const [only, other] = framing ? [framing] : framingsIn(catalog);
    if (only && !other) return new Capture(bytes, only);
    const darkrift = new Capture(bytes, 'darkrift');
    if (!darkrift.problem) return darkrift;
    const feather = new Capture(bytes, 'feather');
    return darkrift.problem.at > (feather.problem?.at ?? Infinity) ? darkrift : feather;
  }

  get length(): number {
    return this.#starts.length;
  }

  offsetOf(index: number): number {
    return this.#starts[index] ?? this.problem?.at ?? this.bytes.length;
  }

  /** A view of one frame. At `length` it is whatever follows the last whole frame. */
  frame(index: number): Uint8Array {
    const start = this.offsetOf(index);
    return this.bytes.subarray(start, index < this.length ? start + this.#sizeAt(start) : undefined);
  }

  #sizeAt(at: number): number {
    return FRAMINGS[this.framing].measure(this.bytes, at, this.bytes.length, 0);
  }

  #cut(): Capture['problem'] {
    const { bytes } = this;
    const { filler } = FRAMINGS[this.framing];
    let at = 0;
    try {
      while (at < bytes.length) {
        if (bytes[at] === filler) {
          at++;
          continue;
        }
        const size = this.#sizeAt(at);
        const left = bytes.length - at;
        if (size === 0) return { at, message: 'The last frame is cut short, within its size.' };
        if (size > left) return { at, message: `The last frame is cut short: it has ${left} of its ${size} bytes.` };
        this.#starts.push(at);
        at += size;
      }
      return undefined;
    } catch (error) {
      return { at, message: messageOf(error) };
    }
  }
}
