// The wire format of entity frames, which docs/reference/protocol.md describes. The server and the client each keep the same list
// of the entities in a view. A frame walks that list in order, so a change needs no id.
import { isRecord } from '../codecs/containers.js';
import type { FieldType } from '../description.js';
import type { Field } from '../field.js';

/** The bits of a frame's first byte. */
export const FrameFlag = {
  /** It repeats the whole view, for a reader that has not seen the frames before it. */
  summary: 1,
  /** Ticks with no change have passed since the last frame, so the length of the last tick follows the time. */
  afterRest: 2,
  /** The server keeps the past, so the client says what time it is drawing before it sends a packet. */
  rewinds: 4,
} as const;

/** An even varuint says what follows. An odd byte starts the mask of a change to the next entity in the list. */
export const Op = {
  /** A type's description. */
  type: 0,
  /** A whole entity, for the end of the list. */
  enter: 2,
  /** A whole entity, in place of the next. */
  whole: 4,
  /** The next entity has left the view. */
  hidden: 6,
  despawned: 8,
  /** The change or the whole entity that follows is a teleport. */
  jump: 10,
  /** An entity's id, and the number of the last step of its owner's input that this frame holds. */
  stepped: 12,
  /** After this frame, the list is in the order of ids. */
  sort: 14,
  /** The next entity is unchanged. Each 2 more is one more entity. */
  skip: 16,
} as const;

/** How a field's value lies in a frame, so that a client can step over one that it does not know. */
export const Form = {
  /** A varint: a number of steps, or in a change the difference from the last. */
  steps: 0,
  /** A varuint size, and that many bytes. */
  sized: 1,
  /** One varuint or varint. */
  varint: 2,
  /** Plus the number of bytes that it always takes, which is never none. */
  fixed: 3,
} as const;

/** The first byte of a mask has one bit for the op and one for "more", and the others have only the latter. */
export const FIRST_MASK_FIELDS = 6;
export const MASK_FIELDS = 7;

export function formOf({ type, codec }: Field): number {
  if (type.kind === 'quantized') return Form.steps;
  if (type.kind === 'varuint' || type.kind === 'varint' || type.kind === 'enum') return Form.varint;
  return codec.size === 'fixed' && codec.min > 0 ? Form.fixed + codec.min : Form.sized;
}

const NOTES = ['doc', 'lookup', 'display', 'mark'];

/** A field's type as JSON, with sorted keys and no notes. Two fields with the same text have the same bytes. */
export const typeText = (type: FieldType): string =>
  JSON.stringify(type, (_, value: unknown) => {
    if (!isRecord(value) || Array.isArray(value)) return value;
    const entries = Object.entries(value).filter(([key]) => !NOTES.includes(key));
    return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
  });
