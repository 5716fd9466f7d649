// A frame as a row of a list, in a capture or a trace.
import { type Inspection, titleOf } from '../../src/inspection/index.js';
import { callFrame, darkrift, isCallFrame, toHex } from '../../src/packets/index.js';
import { type Child, element } from './dom.js';
import { addressText } from './type-text.js';

export const STATUS_CLASS = { matched: 'good', partial: 'warn', unknown: 'bad' };

export interface Label {
  title: string;
  status: Inspection['status'];
  /** What a filter searches, in lower case. */
  words: string;
}

/** The header, or tag and subject, which is all that tells unknown frames apart. */
function addressOf(frame: Uint8Array, { packet, framing, body }: Inspection): string {
  if (framing === 'darkrift' && isCallFrame(frame) && callFrame.hasHeader(frame)) {
    const { tag, subject } = callFrame.address(frame);
    return `call ${tag}:${subject}`;
  }
  if (packet) return addressText(packet);
  if (framing === 'darkrift') return `${darkrift.tag(frame)}:${darkrift.subject(frame)}`;
  return toHex(frame.subarray(body.start, Math.min(body.start + 2, body.end)));
}

export function labelOf(frame: Uint8Array, inspection: Inspection): Label {
  const [title, address] = [titleOf(inspection), addressOf(frame, inspection)];
  const { packet, status } = inspection;
  return { title: packet ? title : address, status, words: `${title} ${address}`.toLowerCase() };
}

export const labelCells = ({ title, status }: Label, frame: Uint8Array): Child[] => [
  element('span', 'title', title),
  status !== 'matched' && element('span', `badge ${STATUS_CLASS[status]}`, status),
  element('span', 'mono faint', `${frame.length.toLocaleString('en')} B`),
];
