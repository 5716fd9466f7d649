import { fromHex, setU16, toHex, u32At, u8At } from '../bytes.js';
import { throwPacketError, misfit, describeValue } from '../codecs/misfit.js';
import type { Reader } from '../codecs/reader.js';
import type { Writer } from '../codecs/writer.js';
import { DARKRIFT_HEADER_BYTES, darkriftFrame } from './darkrift.js';
import type { PacketAddress } from '../description.js';
import { FEATHER_LONG, FEATHER_LONG_SIZE_BYTES, featherHeaderAt, isFeatherFrame } from './feather.js';

/** What surrounds one packet's body in a frame. */
export interface Envelope {
  /** Writes what comes before the body. */
  open(writer: Writer): void;
  /** Completes the frame that makes up the writer's last `size` bytes. */
  close(writer: Writer, size: number): void;
  /** Narrows a reader of `frame` to the body, once it is known that this is one whole frame of this packet. */
  enter(reader: Reader, frame: Uint8Array): void;
}

const notOneFrame = (size: number): never =>
  misfit(`needs one whole frame, and these ${size} bytes are not what their own size says`);

class DarkriftEnvelope implements Envelope {
  readonly #version: number;
  readonly #tag: number;
  readonly #subject: number;
  /** The header's bytes 4 to 7, which hold the version, the sender and the distribution. */
  readonly #versionAndRouting: number;

  constructor(tag: number, subject: number, version: number) {
    this.#versionAndRouting = u32At(darkriftFrame({ version, tag, subject }), 4);
    this.#version = version;
    this.#tag = tag;
    this.#subject = subject;
  }

  open(writer: Writer): void {
    const at = writer.reserve(DARKRIFT_HEADER_BYTES);
    const { view } = writer;
    view.setUint32(at + 4, this.#versionAndRouting, true);
    view.setUint32(at + 8, this.#tag << 16, true);
    view.setUint16(at + 11, this.#subject, true);
  }

  close(writer: Writer, size: number): void {
    writer.view.setUint32(writer.at - size, size - 4, true);
  }

  enter(reader: Reader): void {
    const { view, end } = reader;
    if (end < DARKRIFT_HEADER_BYTES || view.getUint32(0, true) !== end - 4) notOneFrame(end);
    const tag = view.getUint8(10);
    const subject = view.getUint16(11, true);
    if (tag !== this.#tag || subject !== this.#subject) {
      misfit(`has tag ${this.#tag} and subject ${this.#subject}, but the frame has ${tag} and ${subject}`);
    }
    reader.at = DARKRIFT_HEADER_BYTES;
    if (view.getUint8(4) !== this.#version) checkBodyVersion(reader, this.#version);
  }
}

/** Fails if the DarkRift body that `reader` stands at is of another version. An empty one is "no data" in either. */
export function checkBodyVersion({ view, at, end }: Reader, expected: number): void {
  const found = view.getUint8(4);
  if (found !== expected && at < end) misfit(`has a version-${expected} body, but the frame has version ${found}`);
}

/** The most that follows a long size, whose `u16` holds one more. */
const MAX_FEATHER_FOLLOWS = 0xfffe;

export class FeatherEnvelope implements Envelope {
  readonly header: Uint8Array;

  constructor(header: string | ArrayLike<number>) {
    this.header = typeof header === 'string' ? fromHex(header) : new Uint8Array(header);
    if (typeof header !== 'string' && this.header.some((byte, index) => byte !== header[index])) {
      throwPacketError('A Feather header holds bytes: whole numbers from 0 to 255.');
    }
    if (this.header.length < 1 || this.header.length > 2) {
      throwPacketError(`A Feather header is one or two bytes, not ${describeValue(toHex(this.header))}.`);
    }
  }

  open(writer: Writer): void {
    writer.reserve(1);
    for (let index = 0; index < this.header.length; index++) writer.byte(u8At(this.header, index));
  }

  close(writer: Writer, size: number): void {
    // `size` counts the size byte but not the closing 00, so it equals the number of bytes after the size byte.
    const follows = size;
    if (follows > MAX_FEATHER_FOLLOWS) {
      misfit(`takes ${follows} bytes, but a Feather frame holds at most ${MAX_FEATHER_FOLLOWS}`);
    }
    writer.byte(0);
    if (follows < FEATHER_LONG) {
      writer.bytes[writer.at - follows - 1] = follows;
      return;
    }
    writer.widen(follows, FEATHER_LONG_SIZE_BYTES - 1);
    const at = writer.at - follows - FEATHER_LONG_SIZE_BYTES;
    setU16(writer.bytes, at, 0xffff);
    setU16(writer.bytes, at + 2, follows + 1);
  }

  enter(reader: Reader, frame: Uint8Array): void {
    const at = featherHeaderAt(frame);
    if (!isFeatherFrame(frame)) notOneFrame(frame.length);
    const { header } = this;
    const body = at + header.length;
    if (body >= frame.length || frame[at] !== header[0] || frame[body - 1] !== header[header.length - 1]) {
      misfit(`has the header ${toHex(header)}, but the frame has ${toHex(frame.subarray(at, body))}`);
    }
    reader.at = body;
    reader.end = frame.length - 1;
  }
}

export function envelopeOf(address: PacketAddress, version: number): Envelope {
  return address.framing === 'feather'
    ? new FeatherEnvelope(address.header)
    : new DarkriftEnvelope(address.tag, address.subject, version);
}
