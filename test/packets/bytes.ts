import { expect } from 'vitest';
import { FrameCutter } from 'realmgate/packets';

export const bytes = (hex) => new Uint8Array(Buffer.from(hex.replaceAll(' ', ''), 'hex'));
export const hex = (data) => Buffer.from(data).toString('hex');

/** Matches one of our own `packet` errors whose message holds `text`. */
export const packetError = (text = '') =>
  expect.objectContaining({ name: 'RealmgateError', code: 'packet', message: expect.stringContaining(text) });

/** The frames, in hex, that a cutter finds in these chunks, and how many bytes it still holds. */
export function cut(framing, chunks, limit = 1 << 20) {
  const cutter = new FrameCutter(framing, limit);
  const frames = [];
  for (const chunk of chunks) cutter.push(chunk, (frame) => frames.push(frame));
  return { frames: frames.map(hex), pending: cutter.pending };
}

/** A stream whole, a byte at a time, and in two at every byte. */
export function* everyCut(stream) {
  yield Array.from(stream, (byte) => Uint8Array.of(byte));
  for (let at = 0; at <= stream.length; at++) yield [stream.subarray(0, at), stream.subarray(at)];
}
