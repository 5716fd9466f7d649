import { callFrame, type Catalog, darkrift, isCallFrame, type PacketAddress, toHex } from '../../packets/index.js';
import { EntityFrames, isEntityFrame, type LinkedFrame } from '../entities.js';
import { inspectFrame } from '../inspect.js';
import type { InspectedField, Inspection } from '../inspection.js';
import { printable, titleOf } from '../legend.js';
import type { CapturedFrame, CapturedFrames } from './capture.js';
import type { Side } from './conversation.js';

/** What a list shows of a frame. Many frames have the same. */
export interface FrameLabel {
  /** What it is counted as: its packet, or else its address or its kind. */
  name: string;
  /** Its name, and its variant. */
  title: string;
  /** Its header, or its tag and subject. */
  address: string;
  status: Inspection['status'] | 'damaged';
  from: Side | undefined;
}

/** What a catalog makes of a captured frame. */
export interface ReadFrame {
  frame: CapturedFrame;
  label: FrameLabel;
  fields: InspectedField[];
  /** Left out for what is no packet, such as a line or damage. */
  inspection?: Inspection;
}

const KIND_NAMES = { handshake: 'Handshake', damage: 'Not a frame', gap: 'Gap' };
const gbk = new TextDecoder('gbk');

/** A Feather header, or a DarkRift tag and subject. */
export const addressText = (packet: PacketAddress): string =>
  packet.framing === 'feather' ? packet.header : `${packet.tag}:${packet.subject}`;

function addressOf(frame: Uint8Array, { packet, framing, body }: Inspection): string {
  if (framing === 'darkrift' && isCallFrame(frame) && callFrame.hasHeader(frame)) {
    const { tag, subject } = callFrame.address(frame);
    return `call ${tag}:${subject}`;
  }
  if (packet) return addressText(packet);
  if (framing === 'darkrift') return `${darkrift.tag(frame)}:${darkrift.subject(frame)}`;
  return toHex(frame.subarray(body.start, Math.min(body.start + 2, body.end)));
}

function readPacket(frame: CapturedFrame, inspection: Inspection): ReadFrame {
  const { packet, status, fields } = inspection;
  const address = addressOf(frame.bytes, inspection);
  const title = packet ? titleOf(inspection) : address;
  return {
    frame,
    label: { name: packet?.name ?? address, title, address, status, from: frame.from },
    fields,
    inspection,
  };
}

/** A line, a handshake, damage, a gap, or a frame of a plugin's own framing. */
function readOther(frame: CapturedFrame): ReadFrame {
  const { bytes, kind, framing, from, problem } = frame;
  const name = kind ? KIND_NAMES[kind] : framing === 'lines' ? 'Line' : 'Frame';
  const label: FrameLabel = { name, title: name, address: '', status: problem ? 'damaged' : 'matched', from };
  if (problem) return { frame, label, fields: [] };
  const isText = kind ? bytes.at(-1) === 0x0a && bytes[0] !== 1 : framing === 'lines';
  const value = isText ? gbk.decode(bytes).replace(/\r?\n$/, '') : bytes;
  const field = { name: isText ? 'text' : 'bytes', type: { kind: isText ? 'gbk' : 'bytes', length: 'rest' } } as const;
  return { frame, label, fields: [{ name: field.name, field, start: 0, end: bytes.length, value }] };
}

/** A frame's title in a list. A line stands for itself. */
export const listTitleOf = ({ label, inspection, frame, fields: [first] }: ReadFrame): string =>
  !inspection && !frame.kind && typeof first?.value === 'string' ? printable(first.value.slice(0, 200)) : label.title;

/** Reads frames in any order, also the entity frames, which build on earlier ones. More may be added at the end. */
export class FrameReader {
  readonly #frames: CapturedFrames;
  readonly #catalog: Catalog;
  readonly #entities: EntityFrames;
  /** The entity frames among the first `#scanned`, by index. */
  readonly #linked = new Map<number, LinkedFrame>();
  #scanned = 0;

  constructor(frames: CapturedFrames, catalog: Catalog, source: 'capture' | 'trace' = 'capture') {
    this.#frames = frames;
    this.#catalog = catalog;
    this.#entities = new EntityFrames(source);
  }

  read(index: number): ReadFrame {
    const frame = this.#frameAt(index);
    const { bytes, framing, kind, from } = frame;
    if (index === this.#scanned) this.#scan(frame);
    if (kind || (framing !== 'darkrift' && framing !== 'feather')) return readOther(frame);
    if (framing === 'darkrift' && from !== 'client' && isEntityFrame(bytes)) {
      while (this.#scanned <= index) this.#scan(this.#frameAt(this.#scanned));
      const linked = this.#linked.get(index);
      if (linked) return readPacket(frame, this.#entities.inspect(linked));
    }
    return readPacket(frame, inspectFrame(this.#catalog, bytes, framing, from));
  }

  #frameAt(index: number): CapturedFrame {
    const frame = this.#frames.at(index);
    if (!frame) throw new RangeError(`There is no frame ${index}.`);
    return frame;
  }

  #scan({ bytes, framing, from, kind, problem }: CapturedFrame): void {
    const index = this.#scanned++;
    if (framing !== 'darkrift' || from === 'client') return;
    if (problem) this.#entities.skip();
    const linked = kind ? undefined : this.#entities.add(bytes);
    if (linked) this.#linked.set(index, linked);
  }
}
