// What the inspector opens, read to its last frame.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import * as inspection from '../../src/inspection/index.ts';
import { catalogOf } from '../../src/packets/index.ts';
import { goodFrames } from '../entities/junk.ts';
import { FLAGS, packetOf, pcapOf } from '../inspection/pcap.ts';
import { framesOf, PACKETS } from './bytes.ts';
import { mutateBytes, split, textMutator } from './mutate.ts';

const { Capture, captureOfFile, captureOfText, conversationOf, FrameReader, Legend, parseFilter, savedLines } =
  inspection;
const catalog = catalogOf(PACKETS.map(({ packet }) => packet));
const fixture = (name) => readFileSync(new URL(`../inspection/fixtures/${name}`, import.meta.url));
const STREAMS = [framesOf('darkrift'), framesOf('feather'), goodFrames].map((frames) => Buffer.concat(frames));
const savedText = (capture) => [...savedLines(capture, Array(capture.length).keys())].join('');

/** Each byte but filler must be in just one frame or marked stretch, in order, and what is saved must open again. */
function readWhole({ conversations }) {
  for (const conversation of conversations) {
    const capture = new Capture(conversation, catalog);
    const reader = new FrameReader(capture, catalog);
    const frames = Array.from({ length: capture.length }, (_, index) => reader.read(index).frame);
    for (const from of ['client', 'server', undefined]) {
      const ofSide = (items) => items.filter((item) => item.from === from);
      const stream = Buffer.concat(ofSide([...conversation.pieces()]).map(({ bytes }) => bytes));
      const rebuilt = Buffer.alloc(stream.length);
      let end = 0;
      for (const { bytes, offset, kind } of ofSide(frames)) {
        assert.ok(offset >= end && (bytes.length > 0 || kind === 'gap'), 'A frame overlaps another, or is empty.');
        rebuilt.set(bytes, offset);
        end = offset + bytes.length;
      }
      assert.ok(rebuilt.equals(stream), 'Some bytes are shown nowhere.');
    }
    assert.doesNotThrow(() => captureOfText(savedText(capture)));
  }
}

/** Whole records around changed packets, or the headers within them would seldom be reached. */
function madeUpPcap(random) {
  let sequence = random.int(2 ** 32);
  const [isV6, link] = [random.chance(0.3), random.pick(['', '81000005'])];
  const packets = split(random, random.pick(STREAMS)).map((data) => {
    const from = random.chance(0.9) ? 'server' : 'client';
    const flags = random.chance(0.9) ? FLAGS.ack : random.int(32);
    const packet = packetOf({ from, sequence: (sequence += data.length) - data.length, data, flags, isV6, link });
    return random.chance(0.7) ? packet : mutateBytes(random, [packet]);
  });
  return pcapOf(packets, random.pick([Infinity, 96]));
}

export const captureTargets = {
  pcap() {
    const files = ['tcpdump.pcap', 'tcpdump-any.pcap', 'tshark.pcapng'].map(fixture);
    return {
      make: (random) => (random.chance(0.5) ? mutateBytes(random, files) : madeUpPcap(random)),
      run: (file) => readWhole(captureOfFile(file)),
    };
  },

  captures() {
    const saved = Buffer.from(savedText(new Capture(captureOfFile(fixture('tcpdump.pcap')).conversations[0], catalog)));
    return {
      make: (random) => mutateBytes(random, [...STREAMS, saved]),
      run: (file) => readWhole(captureOfFile(file)),
    };
  },

  'frame-filters'() {
    const capture = new Capture(conversationOf([{ bytes: STREAMS[0] }]), catalog);
    const frames = [0, 1, 6, 9].map((index) => new FrameReader(capture, catalog).read(index));
    return {
      make: textMutator([
        'not P1 -text:"小白 a" small>=0x7 real=1.5 big!=1e3',
        'hex:"01 02" from:client is:problem 1:2',
      ]),
      run(query) {
        const filter = parseFilter(query, new Legend());
        for (const frame of frames) assert.equal(typeof (filter?.(frame.label, () => frame) ?? true), 'boolean');
      },
    };
  },
};
