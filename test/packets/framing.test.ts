import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addressDarkrift, darkrift, darkriftFrame, darkriftFraming, Distribution } from 'realmgate/packets';
import { featherFraming, FrameCutter, linesFraming, PacketStream } from 'realmgate/packets';
import { bytes, cut, everyCut, hex, packetError } from './bytes.js';

const SIZES = [0, 1, 50, 251, 252, 253, 254, 600, 3];
const MAKERS = [
  [darkriftFraming, (size) => darkriftFrame({ tag: 1, subject: size }, new Uint8Array(size).fill(0xff))],
  [featherFraming, (size) => new PacketStream().setDelimeter('ff').writePadding(size).pack()],
  [linesFraming, (size) => Buffer.from('x'.repeat(size) + (size % 2 ? '\r\n' : '\n'))],
].map(([framing, make]) => ({ name: framing.name, framing, make }));

test.each(MAKERS)('a $name stream gives the same frames wherever it is cut', ({ framing, make }) => {
  const frames = SIZES.map((size) => hex(make(size)));
  for (const chunks of everyCut(bytes(frames.join('')))) expect(cut(framing, chunks)).toEqual({ frames, pending: 0 });
});

test.each(MAKERS)('$name junk gives the same outcome in any chunks, and only our own errors', ({ framing, make }) => {
  const stream = bytes(SIZES.map((size) => hex(make(size))).join(''));
  const outcome = (chunks) => {
    const frames = [];
    const cutter = new FrameCutter(framing, 700);
    try {
      for (const chunk of chunks) cutter.push(chunk, (frame) => frames.push(hex(frame)));
      return { frames, pending: cutter.pending };
    } catch (error) {
      expect(error).toEqual(packetError());
      return { frames };
    }
  };
  const place = fc.nat(stream.length - 1);
  const property = fc.property(fc.array(fc.tuple(place, fc.nat(255))), fc.array(place), (changes, places) => {
    const changed = stream.slice();
    for (const [at, byte] of changes) changed[at] = byte;
    const edges = [0, ...places.sort((a, b) => a - b)];
    expect(outcome(edges.map((at, index) => changed.subarray(at, edges[index + 1])))).toEqual(outcome([changed]));
  });
  fc.assert(property, { seed: 4, numRuns: 300 });
});

test.each(MAKERS)('a $name frame of exactly the limit passes, and one byte more does not', ({ framing, make }) => {
  const frame = make(50);
  for (const chunks of everyCut(frame)) {
    expect(cut(framing, chunks, frame.length).frames).toEqual([hex(frame)]);
    expect(() => cut(framing, chunks, frame.length - 1)).toThrow(packetError('over the limit'));
  }
});

test.each([
  [darkriftFraming, hex(Buffer.from('GET ')), 'over the limit'],
  [darkriftFraming, '08000000', 'too short'],
  [darkriftFraming, '09000000 02', 'version 0 or 1'],
  [featherFraming, 'ff01', 'ff ff'],
  [featherFraming, '01', 'too short'],
  [featherFraming, 'ffff0000', 'too short'],
  [featherFraming, '024901', 'does not end in 00'],
])('junk is refused with the byte that shows it (%#)', (framing, junk, cause) => {
  expect(cut(framing, [bytes(junk).subarray(0, -1)]).frames).toEqual([]);
  expect(() => cut(framing, [bytes(junk)])).toThrow(packetError(cause));
});

test('Feather filler is skipped', () => {
  expect(cut(featherFraming, [bytes('0000 024900 00'), bytes('00 025000')])).toEqual({
    frames: ['024900', '025000'],
    pending: 0,
  });
});

test('a frame inside a chunk is a view of it', () => {
  const chunk = bytes('024900 025000');
  const offsets = [];
  new FrameCutter(featherFraming, 9).push(chunk, (frame) =>
    offsets.push(frame.buffer === chunk.buffer && frame.byteOffset),
  );
  expect(offsets).toEqual([0, 3]);
});

test('a claimed size allocates nothing', () => {
  const before = process.memoryUsage().arrayBuffers;
  expect(cut(darkriftFraming, [bytes('00000040'), bytes('01'), bytes('00')], 2 ** 31).pending).toBe(6);
  expect(process.memoryUsage().arrayBuffers - before).toBeLessThan(2 ** 24);
});

test('a DarkRift frame is addressed in place, and a number that does not fit is refused', () => {
  const frame = darkriftFrame({ tag: 7, subject: 0x0102 }, bytes('aa'));
  addressDarkrift(frame, 0x0304, Distribution.id, 0x0506);
  expect(hex(frame)).toBe('0a000000010403030605070201aa');
  expect(darkrift.sender(frame)).toBe(0x0304);
  expect(() => addressDarkrift(frame, 65_536, 0, 0)).toThrow(packetError('sender'));
  expect(() => darkriftFrame({ tag: 256, subject: 0 })).toThrow(packetError('tag'));
});
