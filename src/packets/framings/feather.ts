// size u8 | header | body | 00, where a long frame has FF FF <u16> for its size
import { RealmgateError } from '../../wire/index.js';
import { u16At, u8At } from '../bytes.js';
import type { Framing } from './framing.js';

export const FEATHER_LONG = 0xff;
export const FEATHER_LONG_SIZE_BYTES = 4;

/** How far into a whole Feather frame its header begins. */
export const featherHeaderAt = (bytes: Uint8Array, start = 0): number =>
  bytes[start] === FEATHER_LONG ? FEATHER_LONG_SIZE_BYTES : 1;

/** Feather frames. */
export const featherFraming: Framing = {
  name: 'feather',
  filler: 0,
  measure(bytes, start, end) {
    let follows = u8At(bytes, start);
    let size = 1 + follows;
    if (follows === FEATHER_LONG) {
      if (end - start > 1 && bytes[start + 1] !== FEATHER_LONG) {
        throw new RealmgateError('packet', 'A long Feather frame starts with ff ff, but this has one ff.');
      }
      if (end - start < FEATHER_LONG_SIZE_BYTES) return 0;
      follows = u16At(bytes, start + 2) - 1;
      size = FEATHER_LONG_SIZE_BYTES + follows;
    }
    if (follows < 2)
      throw new RealmgateError('packet', 'A Feather frame is too short for a header and its closing 00.');
    if (start + size <= end && bytes[start + size - 1] !== 0) {
      throw new RealmgateError('packet', `A Feather frame of ${size} bytes does not end in 00.`);
    }
    return size;
  },
};

/** The size of the whole Feather frame that begins at `start`, or 0 if there is none before `end`. */
export function featherSizeAt(bytes: Uint8Array, start: number, end: number): number {
  const at = featherHeaderAt(bytes, start);
  const follows = at === 1 ? u8At(bytes, start) : bytes[start + 1] === FEATHER_LONG ? u16At(bytes, start + 2) - 1 : 0;
  const size = at + follows;
  return follows >= 2 && start + size <= end && bytes[start + size - 1] === 0 ? size : 0;
}

/** Whether these bytes are exactly one Feather frame. */
export const isFeatherFrame = (bytes: Uint8Array): boolean =>
  bytes.length > 0 && featherSizeAt(bytes, 0, bytes.length) === bytes.length;
