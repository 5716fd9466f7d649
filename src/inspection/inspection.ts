import type { FieldDescription, FramingName, PacketDescription, PlainValue, Signature } from '../packets/index.js';

/** One node of a frame's field tree. `start` and `end` (exclusive) count from the frame's first byte. */
export interface InspectedField {
  /** The field's name, or the index from 0 of an array's item or a map's entry. */
  name: string;
  /** Its type and notes. The items of an array carry the array's notes. */
  field: FieldDescription;
  start: number;
  end: number;
  /**
   * Absent from padding and fixed bytes, and from structs, arrays and maps, which have `children`. It is `null` for an
   * optional that was left out.
   */
  value?: PlainValue;
  /** The children of a map are its entries, and theirs are `key` and `value`. */
  children?: InspectedField[];
  /** On a template id: the values of the parameters that follow it. */
  params?: (number | string)[];
}

/** What a catalog makes of one frame. */
export interface Inspection {
  /** `partial`: a packet has this header but no signature fits, so this is the one that got furthest. */
  status: 'matched' | 'partial' | 'unknown';
  framing: FramingName;
  packet?: PacketDescription;
  signature?: Signature;
  /** The bytes before it are the size and header, and those after it Feather's closing 00. */
  body: { start: number; end: number };
  fields: InspectedField[];
  /** Unless matched: the offset at which reading stopped, and why. */
  problem?: { at: number; message: string };
}
