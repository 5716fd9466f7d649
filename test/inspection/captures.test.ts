import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import {
  Capture,
  captureOfFile,
  captureOfText,
  conversationOf,
  decipherIn,
  FrameReader,
  Legend,
  parseFilter,
  parseTable,
  savedLines,
} from '../../src/inspection/index.js';
import { addressDarkrift, catalogOf, definePacket, Distribution, encodeGbk, fromHex } from '../../src/packets/index.js';
import { gbk, t, toHex } from '../../src/packets/index.js';
import { goodFrames } from '../entities/junk.ts';
import { Random } from '../fuzz/random.ts';
import * as shop from './fixtures/packets.js';
import { FLAGS, packetOf, pcapOf } from './pcap.ts';

const { Buy, Price, Say } = shop;
const catalog = catalogOf([Buy, Price, Say]);
const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url));
const oneWay = (bytes) => conversationOf([{ bytes }]);

function readAll(conversation, using = catalog, options = {}) {
  const capture = new Capture(conversation, using, options);
  const reader = new FrameReader(capture, using);
  return Array.from({ length: capture.length }, (_, index) => reader.read(index));
}
const lineOf = ({ label, fields }) => [label.from, label.title, fields[0]?.value].filter(Boolean).join(' ');
const linesOf = (...args) => readAll(...args).map(lineOf);
const say = (text) => toHex(Say.encode({ text }));

describe('a pcap file', () => {
  test.each(['tcpdump.pcap', 'tcpdump-any.pcap', 'tshark.pcapng'])('%s gives both sides in time order', (name) => {
    const { conversations, problem } = captureOfFile(fixture(name));
    expect(problem).toBeUndefined();
    expect(conversations.map(({ tcp }) => [tcp.bytes, tcp.isGuessed])).toEqual([
      [171, false],
      [76, false],
    ]);
    const frames = readAll(conversations[0]);
    expect(frames.map(lineOf)).toEqual([
      expect.stringMatching(/^client Handshake [\da-f-]{36}$/),
      'server Handshake OK 1',
      'client Buy 1',
      `server Price ${Math.fround(0.1)}`,
      'client Say hello 小白',
      'server Say You said hello 小白',
      'client Buy 300',
      'server Price 30',
    ]);
    // The recording pauses for 20 ms within each of three frames.
    expect(frames.at(-1).frame.time).toBeGreaterThan(0.055);
    expect(frames.at(-1).frame.time).toBeLessThan(1);
  });

  test.each(['tcpdump.pcap', 'tshark.pcapng'])('%s is read up to where it is cut short', (name) => {
    const { conversations, problem } = captureOfFile(fixture(name).subarray(0, -7));
    expect([conversations.length, problem]).toEqual([2, expect.stringContaining('cut short')]);
  });

  test('is put back in order, whatever is repeated, overlaps or comes late, as its numbers wrap', () => {
    const words = Array.from({ length: 50 }, (_, index) => `word ${index}`);
    const stream = Buffer.from(words.map(say).join(''), 'hex');
    for (let seed = 0; seed < 30; seed++) {
      const random = new Random(seed);
      const link = random.pick(['', '81000005']);
      const packet = (at, data, flags) =>
        packetOf({ from: 'server', sequence: 2 ** 32 - 500 + at, data, flags, link, isV6: seed % 2 > 0 });
      const segments = [];
      for (let at = 0, size; at < stream.length; at += size) {
        size = random.size(100);
        segments.splice(random.int(segments.length + 1), 0, packet(at, stream.subarray(at, at + size)));
        if (random.chance(0.3)) segments.push(packet(at, stream.subarray(at, at + random.size(300))));
      }
      // The second is a keep-alive, with its one meaningless byte.
      const opening = [packet(-1, '', FLAGS.syn | FLAGS.ack), packet(-1, 'ee')];
      const [conversation] = captureOfFile(pcapOf([...opening, ...segments])).conversations;
      expect(linesOf(conversation)).toEqual(words.map((word) => `server Say ${word}`));
      expect(conversation.tcp.server).toBe(seed % 2 ? '[2001:db8::2]:7000' : '192.0.2.2:7000');
    }
  });

  test('shows a lost segment and a snapshot length as gaps, and goes on', () => {
    const [a, b, c, d] = ['a', 'b', 'c', 'd'.repeat(50)].map(say);
    const packets = [
      packetOf({ from: 'client', sequence: 0, data: a + b.slice(0, 10) }),
      packetOf({ from: 'client', sequence: 25, data: b.slice(20) + c }),
      packetOf({ from: 'client', sequence: 45, data: d }),
    ];
    const [conversation] = captureOfFile(pcapOf(packets, 80)).conversations;
    expect(readAll(conversation).map(({ label, frame }) => frame.problem ?? label.title)).toEqual([
      'Say',
      expect.stringContaining('has 5 of its 15 bytes'),
      'The capture lacks 5 bytes here.',
      expect.any(String),
      'Say',
      expect.stringContaining('has 26 of its 64 bytes'),
      'The capture lacks 38 bytes here.',
    ]);
  });

  test('parts connections that use the same ports, and guesses the sides without a handshake', () => {
    const packets = [
      packetOf({ from: 'server', sequence: 5, data: say('late') }),
      packetOf({ from: 'client', sequence: 9, data: say('too') }),
      packetOf({ from: 'client', sequence: 900, flags: FLAGS.syn }),
      packetOf({ from: 'client', sequence: 901, data: say('new') }),
    ];
    const [old, fresh] = captureOfFile(pcapOf(packets)).conversations;
    expect([old.tcp.isGuessed, fresh.tcp.isGuessed]).toEqual([true, false]);
    expect(linesOf(old)).toEqual(['server Say late', 'client Say too']);
    expect(linesOf(old, catalog, { swap: true })).toEqual(['client Say late', 'server Say too']);
    expect(linesOf(fresh)).toEqual(['client Say new']);
  });

  test.each([
    [pcapOf([Buffer.alloc(60)]), 'holds no TCP data'],
    [pcapOf([Buffer.alloc(60)]).fill(127, 23, 24), 'link type, 127'],
    [fromHex('504b030414000600'), 'spreadsheet'],
    [fromHex('1f8b080000000000'), 'Unpack'],
  ])('is told from what cannot be read: %#', (file, message) => expect(() => captureOfFile(file)).toThrow(message));
});

describe.each([
  ['darkrift', (subject) => ({ tag: 1, subject })],
  ['feather', (subject) => ({ header: `2${subject}` })],
])('%s frames', (framing, address) => {
  const Move = definePacket({ name: 'Move', ...address(1), fields: { id: t.u32, x: t.u16 } });
  const Chat = definePacket({ name: 'Chat', ...address(2), fields: { text: gbk(t.u8) } });
  const known = catalogOf([Move, Chat]);
  const frames = Array.from({ length: 300 }, (_, id) =>
    id % 3 ? Move.encode({ id: 1000 + id, x: 7 * id }) : Chat.encode({ text: `line ${id}` }),
  );
  const stream = Buffer.concat(frames);
  const tally = (bytes, using = known) => {
    const read = readAll(oneWay(bytes), using);
    const damage = read.filter(({ frame }) => frame.problem).map(({ frame }) => frame.offset);
    return { matched: read.filter(({ label }) => label.status === 'matched').length, damage, read };
  };

  test('lose only the frame that holds a changed byte, and say where', () => {
    const start = Buffer.concat(frames.slice(0, 4)).length;
    for (let at = start; at < start + frames[4].length; at++) {
      for (const bits of at < start + 2 ? [1, 2, 4, 8, 16, 32, 64, 128, 255] : [255]) {
        const { matched, damage } = tally(stream.with(at, stream[at] ^ bits));
        expect(matched).toBeGreaterThanOrEqual(299);
        if (at === start) expect(damage[0] - start).toSatisfy((offset) => offset >= 0 && offset < frames[4].length);
      }
    }
  });

  test('are found when the capture starts within one, with or without a catalog', () => {
    for (let cut = 1; cut < frames[0].length; cut++) {
      expect(tally(stream.subarray(cut)).matched).toBe(299);
      const { read } = tally(stream.subarray(cut), catalogOf([]));
      expect(read.slice(-280).map(({ frame }) => toHex(frame.bytes))).toEqual(frames.slice(-280).map(toHex));
    }
  });

  test('are found within a wrong size that ends just where a later frame does', () => {
    const bytes = Buffer.from(stream);
    bytes[frames[0].length] += frames[2].length + frames[3].length;
    expect(tally(bytes)).toMatchObject({ matched: 299, damage: [frames[0].length] });
  });

  test('are cut by their bytes, whatever the catalog has', () => {
    const other = framing === 'feather' ? catalog : catalogOf([definePacket({ name: 'A', header: '01' })]);
    for (const using of [other, catalogOf([])]) {
      const { read, damage } = tally(stream, using);
      expect([read.length, damage, read[0].frame.framing]).toEqual([300, [], framing]);
    }
  });
});

test("a long Feather capture is not taken for DarkRift's because its first bytes pass for a size", () => {
  const capture = new Capture(oneWay(Buffer.from('06210100000000'.repeat(20_000), 'hex')), catalogOf([]));
  expect([capture.length, capture.at(0).framing]).toEqual([20_000, 'feather']);
});

test('filler is skipped, a greeting is named, and each side has its own framing', () => {
  expect(linesOf(oneWay(fromHex('03110000 00 03120000 0713')))).toEqual(['1100', '1200', 'Not a frame']);
  expect(linesOf(oneWay(fromHex(`01000700${say('hi')}`)))).toEqual(['Handshake 1,0,7,0', 'Say hi']);
  const pieces = [
    { from: 'client', bytes: encodeGbk('say 小白\r\n') },
    { from: 'server', bytes: fromHex('03110000') },
  ];
  expect(linesOf(conversationOf(pieces))).toEqual(['client Line say 小白', 'server 1100']);
});

test("a frame is never taken for the other side's packet, unless the server relayed it", () => {
  const read = (frame, from) => readAll(oneWay(frame), catalogOf([Buy]), { from })[0];
  const frame = Price.encode({ gold: 1 });
  expect(read(frame, 'client').label.name).toBe('Buy');
  expect(read(frame, 'server').inspection.problem.message).toContain('only the client sends Buy');
  addressDarkrift(frame, 0, Distribution.reply, 1);
  expect(read(frame).label.status).toBe('unknown');
  addressDarkrift(frame, 3, Distribution.all, 0);
  expect(read(frame, 'server').label.name).toBe('Buy');
});

test('a cipher gets both sides in order, with offsets that count what is missing', () => {
  const hidden = (text, key, offset) => fromHex(say(text)).map((byte, at) => byte ^ (key + offset + at));
  const pieces = [
    { from: 'server', bytes: Uint8Array.of(9) },
    { from: 'client', bytes: hidden('a', 9, 0) },
    { from: 'client', bytes: hidden('c', 9, 30), missing: 15 },
  ];
  const conversation = conversationOf(pieces);
  const decipher = decipherIn({
    decipher() {
      let key;
      return (bytes, { from, offset }) => {
        if (from === 'server') return (([key] = bytes), new Uint8Array());
        bytes.forEach((byte, at) => (bytes[at] = byte ^ (key + offset + at)));
        return bytes;
      };
    },
  });
  for (let run = 0; run < 2; run++)
    expect(linesOf(conversation, catalog, { decipher })).toEqual(['client Say a', 'client Gap', 'client Say c']);
  const broken = decipherIn({ decipher: () => () => 'text' });
  expect(() => linesOf(conversation, catalog, { decipher: broken })).toThrow('at byte 0 from the server: It must');
});

describe('saved frames', () => {
  const reopened = (conversation, indexes) =>
    captureOfText([...savedLines(new Capture(conversation, catalog), indexes)].join('')).conversations[0];

  test('open again with their sides and times, and are not deciphered twice', () => {
    const [conversation] = captureOfFile(fixture('tcpdump.pcap')).conversations;
    const brief = (frames) => frames.map((read) => [lineOf(read), read.frame.time]);
    const decipher = decipherIn({ decipher: () => (bytes) => bytes.reverse() });
    const again = readAll(reopened(conversation, [0, 1, 3, 6]), catalog, { decipher });
    expect(brief(again)).toEqual(brief(readAll(conversation)).filter((_, index) => [0, 1, 3, 6].includes(index)));
  });

  test('do not show wrong entities when some of their frames were left out', () => {
    const statuses = (indexes) =>
      readAll(reopened(oneWay(Buffer.concat(goodFrames)), indexes)).map(({ label }) => label.status);
    expect(statuses([0, 1])).toEqual(['matched', 'matched']);
    expect(statuses([0, 2])).toEqual(['matched', 'damaged', 'partial']);
  });
});

describe('a filter', () => {
  const item = t.u32.note({ lookup: { table: 'ITEM' } });
  const Scene = definePacket({ name: 'Scene', tag: 5, subject: 1, fields: { 'Big id': t.u64, bag: t.array(item) } });
  const pieces = [
    ['client', Buy.encode({ item: 300 })],
    ['server', Price.encode({ gold: 0.1 })],
    ['client', Say.encode({ text: 'What a scene' })],
    ['server', Scene.encode({ 'Big id': 2n ** 60n + 1n, bag: [5, 300] })],
    ['server', definePacket({ name: 'Odd', tag: 9, subject: 9, fields: { text: gbk() } }).encode({ text: '小白 Ann' })],
  ].map(([from, bytes]) => ({ from, bytes }));
  const frames = readAll(conversationOf(pieces), catalogOf([Buy, Price, Say, Scene]));
  const legend = new Legend();
  legend.addTable('ITEM', parseTable('ITEM.csv', 'id,name\n5,Iron sword'));

  test.each([
    ['scene', 'Say Scene'],
    ['not Scene', 'Buy Price Say 9:9'],
    ['-scene -text:what from:client', 'Buy'],
    ['300', 'Buy Scene'],
    ['30', ''],
    ['item=300', 'Buy'],
    ['item = 0x12c', 'Buy'],
    ['bag>=300 bag<6', 'Scene'],
    ['bag!=7', 'Scene'],
    ['gold=0.1', 'Price'],
    ['"Big id"=1152921504606846977', 'Scene'],
    ['"Big id"=1152921504606846976', ''],
    ['bag="iron sword"', 'Scene'],
    ['"a scene"', 'Say'],
    ['小白 ann', '9:9'],
    ['hex:"2c 01"', 'Buy Scene'],
    ['4:2', 'Buy Price'],
    ['not packet:say is:matched', 'Buy Price Scene'],
    ['is:problem', '9:9'],
  ])('%s finds %j', (query, names) => {
    const filter = parseFilter(query, legend);
    const found = frames.filter((frame) => filter(frame.label, () => frame));
    expect(found.map(({ label }) => label.name).join(' ')).toBe(names);
  });

  test.each([
    ['hex:2c0', 'two digits a byte'],
    ['item>much', 'needs a number'],
    ['from:me', 'client or server'],
  ])('%s is refused', (query, message) => expect(() => parseFilter(query, legend)).toThrow(message));
});
