// Parsers of bytes from the network.
import assert from 'node:assert/strict';
import { PassThrough } from 'node:stream';
import { EntityCopies } from '../../src/client/entities.ts';
import { Calls } from '../../src/cluster/link/calls.ts';
import { RecordKind, ProcessLink } from '../../src/cluster/link/link.ts';
import { parseTicketLine } from '../../src/game/tcp/preamble.ts';
import { parseProxyHeader } from '../../src/game/tcp/proxy-header.ts';
import * as inspection from '../../src/inspection/index.ts';
import { plainAddress, subscriberOf } from '../../src/net/addresses.ts';
import * as packets from '../../src/packets/index.ts';
import { FRAMES } from '../annotations/sample.ts';
import { Beast, damagedFrames } from '../entities/junk.ts';
import { mutateBytes, split, textMutator } from './mutate.ts';
import { unlessRefused } from './trial.ts';

const { binaryFormatter, BodyReader, BodyWriter, darkrift, darkriftFrame, definePacket, FrameCutter, gbk, t } = packets;
const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');

/** A field of each kind, with a value for it. */
const FIELDS = {
  small: [t.u8, 7],
  odd: [t.be.i24, -5],
  big: [t.u64, 2n ** 60n],
  real: [t.f32, 1.5],
  flag: [t.bool, true],
  text: [t.string, 'héllo 小白'],
  letter: [t.char, 'é'],
  money: [t.decimal, '-12.50'],
  raw: [t.bytes(t.u8), Uint8Array.of(1, 2, 3)],
  name: [gbk(t.u16), '小白'],
  padded: [gbk(8), 'ab'],
  path: [t.array(t.i16), [1, 2, 3]],
  bags: [t.array(t.struct({ id: t.u32, tags: t.array(t.string, t.u8) })), [{ id: 1, tags: ['a', 'bc'] }]],
  count: [t.varuint, 2 ** 40],
  change: [t.varint, -300],
  place: [t.quantized(0.25), -12.75],
  facing: [t.angle, 1],
  state: [t.enum(['idle', 'walk', 'run']), 'run'],
  title: [t.optional(t.string), 'Sir'],
  slots: [t.array(t.optional(t.varint), t.varuint), [1, undefined, -70]],
  stock: [
    t.map(t.string, t.map(t.u8, t.varuint)),
    new Map([
      [
        'a',
        new Map([
          [1, 2],
          [2, 300],
        ]),
      ],
      ['b', new Map()],
    ]),
  ],
  rest: [t.repeat({ id: t.u16, count: t.u8 }), [{ id: 1, count: 2 }]],
};
const column = (names, index) => Object.fromEntries(names.map((name) => [name, FIELDS[name][index]]));
const LAYOUTS = [Object.keys(FIELDS), ...Object.keys(FIELDS).map((name) => [name])];
export const PACKETS = LAYOUTS.flatMap((names, index) =>
  [{ tag: 1, subject: index }, { header: (0x4000 + index).toString(16) }].map((address) => {
    const packet = definePacket({ name: `P${index}${address.header ?? ''}`, ...address, fields: column(names, 0) });
    return { packet, frame: Buffer.from(packet.encode(column(names, 1))) };
  }),
);
export const framesOf = (framing) =>
  PACKETS.flatMap(({ packet, frame }) => (packet.framing === framing ? [frame] : []));

/** Puts a changed body back in a frame of the right size, or it would seldom be read at all. */
function reframed(random, { packet, frame }) {
  if (random.chance(0.1)) return mutateBytes(random, [frame]);
  if (packet.framing === 'darkrift')
    return Buffer.from(darkriftFrame(packet.description, mutateBytes(random, [Buffer.from(darkrift.body(frame))])));
  const body = mutateBytes(random, [frame.subarray(3, -1)]).subarray(0, 100);
  return Buffer.concat([Buffer.of(body.length + 3), frame.subarray(1, 3), body, Buffer.of(0)]);
}

const cutting = (framing, samples) => () => ({
  make: (random) => split(random, mutateBytes(random, [Buffer.concat(random.list(5, () => random.pick(samples)))])),
  run(pieces) {
    const cut = (chunks) => {
      const [cutter, frames] = [new FrameCutter(framing, 4096), []];
      const take = (frame) => frames.push(packets.toHex(frame));
      return {
        frames,
        pending: unlessRefused(() => (chunks.forEach((chunk) => cutter.push(chunk, take)), cutter.pending)),
      };
    };
    const whole = cut([Buffer.concat(pieces)]);
    assert.deepEqual(cut(pieces).frames, whole.frames, 'The frames depend on how the bytes were split.');
    return whole.pending !== undefined;
  },
});

/** A preamble must not be judged differently for arriving in parts. */
function readsInParts(parse, bytes) {
  const whole = parse(bytes);
  for (let size = 1; size < Math.min(bytes.length, 130); size += 7) {
    const early = parse(bytes.subarray(0, size));
    if (early !== undefined) assert.deepEqual(early, whole);
  }
  if (whole) assert.ok(whole.size > 0 && whole.size <= bytes.length);
  return whole;
}

const TICKET = '3f2b8c1e-7a4d-4e9b-b1c2-5d6e7f8a9b0c';
export const PROXY_HEADERS = [
  Buffer.from('PROXY TCP4 203.0.113.7 192.0.2.1 4711 60006\r\n'),
  Buffer.from('PROXY TCP6 2001:db8::7 2001:db8::1 4711 60006\r\n'),
  Buffer.from('PROXY UNKNOWN\r\n'),
  hex('0d0a0d0a000d0a515549540a 21 11 000c cb007107 c0000201 1267 ea66'),
  hex(`0d0a0d0a000d0a515549540a 21 21 0024 ${'20010db8'.padEnd(32, '0').repeat(2)} 1267 ea66`),
  hex('0d0a0d0a000d0a515549540a 20 00 0000'),
];
const ADDRESSES = [
  '::ffff:1.2.3.4',
  '0:0:0:0:0:FFFF:102:304',
  'fe80::1%eth0',
  '1:2:3:4:5:6:7::',
  '::1.2.3.4',
  '1.2.3.4',
];

const FORMATTED = {
  int32: 7,
  string: 'héllo',
  Vector3Carrier: { x: 1, y: 2, z: 3 },
};
const formatterStream = (records) => hex(`00 01000000 ffffffff 01000000 00000000 ${records} 0b`);
const STREAMS = [
  ...Object.entries(FORMATTED).map(([type, value]) =>
    Buffer.from(new BodyWriter().write(binaryFormatter(type), value).body()),
  ),
  // An object array with a reference, a run of nulls and a boxed number; then a string.
  formatterStream('10 01000000 04000000 0902000000 0d02 080807000000 06 02000000 02 6869'),
  // Arrays of numbers, of strings, and of two dimensions.
  formatterStream('0f 01000000 02000000 08 01000000 02000000'),
  formatterStream('11 01000000 02000000 06 02000000 01 61 0a'),
  formatterStream('07 01000000 02 02000000 02000000 01000000 00 02 05 06'),
  // A class from a library, with a second instance of it as its member.
  formatterStream(
    '0c 02000000 01 4c 05 01000000 01 43 02000000 0161 0162 00 02 08 02000000 07000000 01 03000000 01000000 08000000 0a',
  ),
];

export const byteTargets = {
  entities: () => ({
    make: (random) => ({ frames: damagedFrames(random), askedBefore: random.int(6) }),
    run({ frames, askedBefore }) {
      const shown = new inspection.EntityFrames('capture');
      for (const frame of frames) assert.equal(shown.inspect(shown.add(frame)).packet.name, 'Entities');
      const copies = new EntityCopies({ report() {}, send() {} });
      for (const [index, frame] of frames.entries()) {
        if (index === askedBefore) copies.all(Beast);
        copies.receive(frame);
      }
      for (const copy of copies.all(Beast)) assert.equal(typeof copy.id, 'number');
    },
  }),
  'darkrift-framing': cutting(packets.darkriftFraming, framesOf('darkrift')),
  'feather-framing': cutting(packets.featherFraming, [...framesOf('feather'), ...FRAMES.map(([text]) => hex(text))]),
  'lines-framing': cutting(packets.linesFraming, [Buffer.from('login ann\r\n'), hex('d0a1b0d70a')]),

  'declared-bodies'() {
    const catalog = packets.catalogOf(PACKETS.map(({ packet }) => packet));
    return {
      make(random) {
        const index = random.int(PACKETS.length);
        return { index, frame: reframed(random, PACKETS[index]) };
      },
      run({ index, frame }) {
        const { packet } = PACKETS[index];
        const value = packet.tryDecode(frame);
        assert.deepEqual(
          unlessRefused(() => packet.decode(frame)),
          value,
        );
        assert.doesNotThrow(() => inspection.inspectFrame(catalog, frame, packet.framing));
        if (value === undefined) return false;
        assert.equal(inspection.inspectFrame(catalog, frame, packet.framing).status, 'matched');
        assert.deepEqual(packet.decode(packet.encode(value)), value);
      },
    };
  },

  'undeclared-bodies': () => ({
    make(random) {
      const names = random.list(5, () => random.pick(Object.keys(FIELDS)));
      const writer = names.reduce((body, name) => body.write(...FIELDS[name]), new BodyWriter());
      return { names, body: mutateBytes(random, [Buffer.from(writer.body())]) };
    },
    run({ names, body }) {
      const reader = new BodyReader(body);
      for (const name of names) {
        const before = reader.remaining;
        const read = unlessRefused(() => ({ value: reader.read(FIELDS[name][0]) }));
        if (!read) assert.equal(reader.remaining, before);
      }
      assert.ok(reader.remaining >= 0);
    },
  }),

  'binary-formatter': () => ({
    make: (random) => ({
      type: random.pick(['any', 'any', 'any', ...Object.keys(FORMATTED)]),
      body: mutateBytes(random, STREAMS),
    }),
    run: ({ type, body }) => inspection.valueText(new BodyReader(body).read(binaryFormatter(type))),
  }),

  'ticket-line': () => ({
    make: (random) => mutateBytes(random, [Buffer.from(`${TICKET}\n`), Buffer.from(`${TICKET} 1234\r\n`)]),
    run(bytes) {
      const line = readsInParts(parseTicketLine, bytes);
      assert.ok(line !== undefined || bytes.length < 128, 'It would wait for a line without end.');
      assert.ok(Number.isSafeInteger(line?.value.received ?? 0));
      return Boolean(line);
    },
  }),

  'proxy-header'() {
    const address = textMutator(ADDRESSES);
    return {
      make: (random) =>
        random.chance(0.5)
          ? mutateBytes(random, PROXY_HEADERS)
          : Buffer.from(`PROXY TCP6 ${address(random)} ::1 1 1\r\n`),
      run(bytes) {
        const header = readsInParts(parseProxyHeader, bytes);
        if (header) subscriberOf(plainAddress(header.value.address));
        return Boolean(header);
      },
    };
  },

  'cluster-link'() {
    const record = (kind, message) => {
      const payload = Buffer.from(JSON.stringify(message));
      const head = Buffer.of(0, 0, 0, 0, kind, 1, 0, 0, 0);
      head.writeUInt32LE(payload.length);
      return Buffer.concat([head, payload]);
    };
    const records = [
      record(RecordKind.beat, ''),
      record(RecordKind.call, { name: 'echo', input: { a: [1] } }),
      record(RecordKind.answer, { output: 1 }),
      record(RecordKind.answer, { error: { code: 'limit', message: 'No.' } }),
    ];
    return {
      make: (random) => split(random, mutateBytes(random, [Buffer.concat(random.list(4, () => random.pick(records)))])),
      async run(pieces) {
        const socket = new PassThrough();
        const link = new ProcessLink('other', socket);
        const asked = new Calls(link, new Map([['echo', (input) => input]])).call('echo', {}, { seconds: 60 });
        for (const piece of pieces) if (!link.isClosed) socket.emit('data', piece);
        link.destroy();
        // A call must end with its link at the latest.
        await asked;
      },
    };
  },
};
