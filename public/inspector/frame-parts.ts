// A frame as the tree that the page shows: its fields, between the bytes that frame them.
import {
  type InspectedField,
  type Inspection,
  type Legend,
  type Meaning,
  type ReadFrame,
  shownValueOf,
  valueText,
} from '../../src/inspection/index.js';
import { darkrift, Distribution, type PlainValue, presentTypeOf, toHex } from '../../src/packets/index.js';
import { counted } from './dom.js';
import { typeText } from './type-text.js';

const MAX_BYTES_SHOWN = 64;
const MAX_CHARACTERS_SHOWN = 10_000;

/** A stretch of a frame. Its text and its parts are worked out only once it is shown. */
export interface Part {
  name: string;
  start: number;
  end: number;
  role: 'framing' | 'field' | 'unread';
  describe(): { value: string; type?: string; doc?: string; meaning?: Meaning };
  parts?: () => Part[];
}

const hexText = (bytes: Uint8Array): string =>
  toHex(bytes.subarray(0, MAX_BYTES_SHOWN)).replace(/..(?!$)/g, '$& ') + (bytes.length > MAX_BYTES_SHOWN ? ' …' : '');

function shortText(value: PlainValue): string {
  if (value instanceof Uint8Array) return hexText(value);
  const isLong = typeof value === 'string' && value.length > MAX_CHARACTERS_SHOWN;
  return isLong ? `${valueText(value.slice(0, MAX_CHARACTERS_SHOWN))} …` : valueText(value);
}

function once(make: () => Part[]): () => Part[] {
  let parts: Part[] | undefined;
  return () => (parts ??= make());
}

/** A value, which has members of its own if it came from a BinaryFormatter body. They all share its bytes. */
function valuePart(name: string, value: PlainValue, start: number, end: number): Part {
  const part = { name, start, end, role: 'field' } as const;
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) {
    return { ...part, describe: () => ({ value: shortText(value) }) };
  }
  return {
    ...part,
    describe: () => ({ value: Array.isArray(value) ? counted(value.length, 'item') : '' }),
    parts: once(() => Object.entries(value).map(([key, member]) => valuePart(key, member, start, end))),
  };
}

function fieldParts(fields: InspectedField[], outer: InspectedField[][], frame: Uint8Array, legend: Legend): Part[] {
  const scopes = [fields, ...outer];
  return fields.map((node) => {
    const { name, start, end, children, field } = node;
    const value = shownValueOf(node);
    const own = valuePart(name, value === undefined ? frame.subarray(start, end) : value, start, end);
    const { kind } = presentTypeOf(field.type);
    const isLeftOut = field.type.kind === 'optional' && node.value === null;
    const summary = kind === 'array' || kind === 'map' ? counted(children?.length ?? 0, 'item') : '';
    return {
      ...own,
      describe: () => ({
        value: children ? summary : isLeftOut ? 'left out' : own.describe().value,
        type: typeText(field.type),
        doc: field.doc,
        meaning: legend.meaningOf(node, scopes),
      }),
      parts: children ? once(() => fieldParts(children, scopes, frame, legend)) : own.parts,
    };
  });
}

const framing = (name: string, start: number, end: number, value: string | number): Part => ({
  name,
  start,
  end,
  role: 'framing',
  describe: () => ({ value: String(value) }),
});

function darkriftHeader(frame: Uint8Array, end: number): Part[] {
  const code = darkrift.distribution(frame);
  const distribution = Object.entries(Distribution).find(([, known]) => known === code)?.[0] ?? code;
  const parts = [
    framing('Length', 0, 4, frame.length - 4),
    framing('Body version', 4, 5, darkrift.version(frame)),
    framing('Sender', 5, 7, darkrift.sender(frame)),
    framing('Distribution', 7, 8, distribution),
    framing('Destination', 8, 10, darkrift.destination(frame)),
    framing('Tag', 10, 11, darkrift.tag(frame)),
    framing('Subject', 11, 13, darkrift.subject(frame)),
  ];
  const summary = `${darkrift.tag(frame)}:${darkrift.subject(frame)} from ${darkrift.sender(frame)} to ${distribution}`;
  return [{ ...framing('Header', 0, end, summary), parts: () => parts }];
}

function featherHeader(frame: Uint8Array, { packet, body }: Inspection): Part[] {
  const header = packet?.framing === 'feather' ? packet.header : '';
  const at = body.start - header.length / 2;
  return [framing('Size', 0, at, frame.length - at), framing('Header', at, body.start, header)];
}

export function partsOf({ frame: { bytes: frame }, inspection, fields }: ReadFrame, legend: Legend): Part[] {
  if (!inspection && fields.length > 0) return fieldParts(fields, [], frame, legend);
  if (!inspection)
    return frame.length > 0 ? [{ ...framing('Unread', 0, frame.length, hexText(frame)), role: 'unread' }] : [];
  const { body, problem } = inspection;
  const read = Math.max(fields.at(-1)?.end ?? 0, body.start);
  const unread = hexText(frame.subarray(read, body.end));
  const before =
    inspection.framing === 'darkrift' ? darkriftHeader(frame, body.start) : featherHeader(frame, inspection);
  const after: Part[] = [
    { ...framing('Unread', read, problem ? body.end : read, unread), role: 'unread' },
    framing('End', body.end, frame.length, '00'),
  ];
  const hasBytes = ({ start, end }: Part): boolean => end > start;
  return [...before.filter(hasBytes), ...fieldParts(fields, [], frame, legend), ...after.filter(hasBytes)];
}

/** The parts that hold the byte at `offset`, from the outermost in, each with its index among its siblings. */
export function pathTo(parts: Part[], offset: number): { part: Part; index: number }[] {
  let [low, high] = [0, parts.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((parts[middle]?.end ?? 0) > offset) high = middle;
    else low = middle + 1;
  }
  const part = parts[low];
  if (!part || part.start > offset) return [];
  const inner = part.parts?.() ?? [];
  const isShared = inner.length > 1 && inner[0]?.end === part.end && inner[1]?.start === part.start;
  return [{ part, index: low }, ...(isShared ? [] : pathTo(inner, offset))];
}
