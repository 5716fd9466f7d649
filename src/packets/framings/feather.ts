// size u8 | header | body | 00, where a long frame has FF FF <u16> for its size
import { RealmgateError } from '../../wire/index.js';
import { u16At, u8At } from '../bytes.js';
import type { Framing } from './framing.js';

export const FEATHER_LONG = 0xff;
export const FEATHER_LONG_SIZE_BYTES = 4;

/** Where the header of a whole Feather frame begins. */
export const featherHeaderAt = (frame: Uint8Array): number => (frame[0] === FEATHER_LONG ? FEATHER_LONG_SIZE_BYTES : 1);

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

/** Whether these bytes are exactly one Feather frame. */
export function isFeatherFrame(bytes: Uint8Array): boolean {
  const at = featherHeaderAt(bytes);
  const follows = at === 1 ? u8At(bytes, 0) : bytes[1] === FEATHER_LONG ? u16At(bytes, 2) - 1 : 0;
  return follows >= 2 && at + follows === bytes.length && bytes[bytes.length - 1] === 0;
}
