// length u32 | version u8 | sender u16 | distribution u8 | destination u16 | tag u8 | subject u16 | body
import { RealmgateError } from '../../wire/index.js';
import { setU16, u16At, u32At, u8At } from '../bytes.js';
import type { Framing } from './framing.js';

/** The size of a DarkRift header, its length field included. */
export const DARKRIFT_HEADER_BYTES = 13;
const LENGTH_BYTES = 4;

/** Who a DarkRift frame goes to. Only the server may use `reply`. */
export const Distribution = { all: 0, server: 1, others: 2, id: 3, reply: 4 } as const;

/** The tag that DarkRift keeps for itself, and what its subjects mean. */
export const SERVER_TAG = 255;
export const ServerSubject = {
  left: 0,
  closing: 1,
  notice: 2,
  ping: 3,
  entities: 4,
  call: 5,
  receipt: 6,
  drawnTime: 7,
  answer: 8,
} as const;

/** A resumable client sends a receipt soon after it has read this many bytes more. */
export const RECEIPT_BYTES = 12 * 1024;

/** A DarkRift header. Left out, the version is 1 (BinaryWriter) and the frame goes from 0 to the server. */
export interface DarkriftHeader {
  version?: number;
  sender?: number;
  distribution?: number;
  destination?: number;
  tag: number;
  subject: number;
}

/** Each header field of a whole DarkRift frame, read without allocating, and a view of its body. */
export const darkrift = {
  version: (frame: Uint8Array): number => u8At(frame, 4),
  sender: (frame: Uint8Array): number => u16At(frame, 5),
  distribution: (frame: Uint8Array): number => u8At(frame, 7),
  destination: (frame: Uint8Array): number => u16At(frame, 8),
  tag: (frame: Uint8Array): number => u8At(frame, 10),
  subject: (frame: Uint8Array): number => u16At(frame, 11),
  body: (frame: Uint8Array): Uint8Array => frame.subarray(DARKRIFT_HEADER_BYTES),
};

/** DarkRift 1 frames. */
export const darkriftFraming: Framing = {
  name: 'darkrift',
  measure(bytes, start, end) {
    if (end - start < LENGTH_BYTES) return 0;
    const size = LENGTH_BYTES + u32At(bytes, start);
    if (size < DARKRIFT_HEADER_BYTES) {
      throw new RealmgateError('packet', `A DarkRift frame of ${size} bytes is too short for its header.`);
    }
    const version = end - start > LENGTH_BYTES ? u8At(bytes, start + LENGTH_BYTES) : 0;
    if (version > 1) throw new RealmgateError('packet', `A DarkRift body has version 0 or 1, not ${version}.`);
    return size;
  },
};

/** The size of the whole DarkRift frame that begins at `start`, or 0 if there is none before `end`. */
export function darkriftSizeAt(bytes: Uint8Array, start: number, end: number): number {
  const size = LENGTH_BYTES + u32At(bytes, start);
  return size >= DARKRIFT_HEADER_BYTES && start + size <= end && u8At(bytes, start + LENGTH_BYTES) <= 1 ? size : 0;
}

/** `max` is all ones, so the mask also catches fractions and negative numbers. */
function checked(name: string, value: number, max: number): number {
  if ((value & max) === value) return value;
  throw new RealmgateError('packet', `A DarkRift ${name} is a whole number from 0 to ${max}, not ${value}.`);
}

/** Overwrites who a frame is from and who it is for, in place. */
export function addressDarkrift(frame: Uint8Array, sender: number, distribution: number, destination: number): void {
  setU16(frame, 5, checked('sender', sender, 0xffff));
  frame[7] = checked('distribution', distribution, 0xff);
  setU16(frame, 8, checked('destination', destination, 0xffff));
}

/** A whole frame around a copy of `body`. */
export function darkriftFrame(header: DarkriftHeader, body: Uint8Array = new Uint8Array(0)): Uint8Array {
  const { version = 1, sender = 0, distribution = Distribution.server, destination = 0, tag, subject } = header;
  const frame = new Uint8Array(DARKRIFT_HEADER_BYTES + body.length);
  const length = frame.length - LENGTH_BYTES;
  setU16(frame, 0, length);
  setU16(frame, 2, length >>> 16);
  frame[4] = checked('version', version, 1);
  addressDarkrift(frame, sender, distribution, destination);
  frame[10] = checked('tag', tag, 0xff);
  setU16(frame, 11, checked('subject', subject, 0xffff));
  frame.set(body, DARKRIFT_HEADER_BYTES);
  return frame;
}

/** Whether these bytes are exactly one DarkRift frame. */
export const isDarkriftFrame = (bytes: Uint8Array): boolean =>
  bytes.length >= DARKRIFT_HEADER_BYTES && u32At(bytes, 0) === bytes.length - LENGTH_BYTES;
