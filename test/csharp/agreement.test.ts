import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { binaryFormatter, catalogOf, darkriftFrame, definePacket, encodeGbk, gbk, t } from 'realmgate/packets';
import { defineEntity, generateCsharp, parseCatalog } from 'realmgate/packets';
import { EntityCopies } from '../../src/client/entities.ts';
import { record, startWorld } from '../entities/support.ts';
import { compile, fixture, hasMono, run } from '../support/mono.js';
import { scratch } from '../support/scratch.js';
import { everyField, everyPacket, framesOf, steps, valuesOf } from './every-type.js';

const base64 = (bytes) => Buffer.from(bytes).toString('base64');

/** What the generated classes make of each `[packet, frame]`. */
async function mirror(packets, cases) {
  const program = await compile(fixture('Mirror.cs'), generateCsharp(parseCatalog(JSON.stringify(catalogOf(packets)))));
  const file = join(scratch(), 'cases');
  writeFileSync(file, cases.map(([{ name }, frame]) => `${name} ${base64(frame)}\n`).join(''));
  return (await run(program, [file]).exited).map((line) => JSON.parse(line));
}

const floatText = (value) => (Number.isNaN(value) ? 'NaN' : `f${new BigInt64Array(Float64Array.of(value).buffer)[0]}`);

/** Whether a value is what the mirror showed. Only the mirror knows whether a number was a float. */
function isShown(value, shown) {
  if (value === undefined || value === null) return shown === null;
  if (typeof value === 'number' && /^[fN]/.test(shown)) return floatText(value) === shown;
  if (typeof value !== 'object') return String(value) === shown;
  if (!Array.isArray(shown)) return false;
  const parts = value instanceof Map ? [...value] : Object.values(value);
  // An optional that is left out has no key here, and is null there.
  const isStruct = !Array.isArray(value) && parts.length < shown.length && !parts.includes(null);
  const shownParts = isStruct ? shown.filter((part) => part !== null) : shown;
  return parts.length === shownParts.length && parts.every((part, at) => isShown(part, shownParts[at]));
}

function agrees(packet, frame, answer) {
  const decoded = packet.tryDecode(frame);
  if (!decoded) return 'error' in answer;
  const { variant = '', ...value } = decoded;
  return variant === answer.variant && isShown(value, answer.value);
}

const disagreements = (cases, answers, isRight) =>
  cases
    .map(([packet, frame], at) => ({ packet, frame, answer: answers[at] }))
    .filter(({ packet, frame, answer }) => !isRight(packet, frame, answer))
    .slice(0, 3)
    .map(({ packet, frame, answer }) => [JSON.stringify(packet.description), base64(frame), JSON.stringify(answer)]);

const holdsObject = ({ description }) => description.signatures[0].fields[0]?.type.kind === 'object';

describe.skipIf(!hasMono)('generated C# and TypeScript', () => {
  const cases = everyPacket.flatMap((packet) => framesOf(packet, 25).map((frame) => [packet, frame]));

  test('read the same values and write the same bytes, for every field type', async () => {
    const answers = await mirror(everyPacket, cases);
    const isSame = (packet, frame, answer) => agrees(packet, frame, answer) && answer.frame === base64(frame);
    expect(disagreements(cases, answers, isSame)).toEqual([]);
  });

  test('accept and refuse the same damaged frames', async () => {
    const damage = fc.tuple(fc.nat(), fc.oneof(fc.nat(255), fc.constantFrom(0, 0x7f, 0x80, 0xff)));
    const damages = fc.sample(damage, { seed: 11, numRuns: cases.length * 3 });
    const damaged = damages.map(([at, byte], index) => {
      const [packet, frame] = cases[index % cases.length];
      return [packet, frame.with(at % frame.length, byte)];
    });
    const answers = await mirror(everyPacket, damaged);
    expect(answers.filter(({ error }) => error).length).toBeGreaterThan(damaged.length / 10);
    // C# takes a BinaryFormatter body only as the very type that was declared, so there it may refuse more.
    const isAlike = (packet, frame, answer) => holdsObject(packet) || agrees(packet, frame, answer);
    expect(disagreements(damaged, answers, isAlike)).toEqual([]);
  });

  test("read the same values from an entity's frames, for every field type", async () => {
    const named = everyField.map((field, index) => [`f${index}`, field]);
    const [fields, hidden] = [named.slice(0, 50), named.slice(50)].map(Object.fromEntries);
    const Every = defineEntity({ name: 'Every', type: 300, global: true, fields, private: hidden });
    const world = await startWorld();
    const { session } = await world.enter([]);
    const frames = record(session);
    const [first, ...later] = valuesOf([...Every.description.fields, ...Every.description.private], 12);
    const entity = world.entities.spawn(Every, first, { owner: session });
    world.entities.setView(session);
    for (const values of later) {
      await world.tick();
      Object.assign(entity, values);
    }
    await world.tick();
    expect([world.errors(), frames.length]).toEqual([[], 12]);
    const answers = await mirror(
      [Every],
      frames.map((frame) => [Every, frame]),
    );
    const copies = new EntityCopies({ report() {} });
    const wrong = frames.flatMap((frame, at) => {
      copies.receive(frame);
      const [copy] = copies.all(Every);
      return named
        .filter(([name], index) => !isShown(copy[name], answers[at].value[index]))
        .map(([, { type }]) => type);
    });
    expect(wrong).toEqual([]);
  });

  test('round numbers and angles to the same steps', async () => {
    const fields = Object.fromEntries([t.angle, ...steps.map(t.quantized)].map((type, at) => [`f${at}`, type]));
    const packets = Object.entries(fields).map(([name, type]) =>
      definePacket({ name: name.toUpperCase(), header: '01', fields: { number: type } }),
    );
    const halves = [Math.PI / 32768, ...steps].flatMap((step) => [-2.5, -0.5, 0.5, 1.5].map((count) => count * step));
    const random = fc.sample(
      fc.oneof(
        fc.double(),
        fc.integer().map((n) => n / 997),
      ),
      { seed: 13, numRuns: 400 },
    );
    const numbers = [...halves, 0.49999999999999994, Math.PI, -Math.PI, NaN, Infinity, 2 ** 53, ...random];
    const bits = new BigInt64Array(Float64Array.from(numbers).buffer);
    const program = await compile(
      generateCsharp(catalogOf(packets)),
      `using System; class P {
        static void Print(Realmgate.Packet packet) {
          try { Console.WriteLine(Convert.ToBase64String(packet.Encode())); }
          catch (Realmgate.PacketException) { Console.WriteLine("misfit"); }
        }
        static void Main() { foreach (long bits in new long[] { ${bits.join()} }) {
          ${packets.map(({ name }) => `Print(new Packets.${name} { Number = BitConverter.Int64BitsToDouble(bits) });`).join('\n')}
        } } }`,
    );
    const written = (packet, number) => {
      try {
        return base64(packet.encode({ number }));
      } catch {
        return 'misfit';
      }
    };
    expect(await run(program).exited).toEqual(numbers.flatMap((n) => packets.map((packet) => written(packet, n))));
  });

  test('name the same field and cause for a bad varint, enum, optional or map', async () => {
    const bad = [
      [t.varuint, '8080808080808010'],
      [t.varint, 'ffffffffffffff1f'],
      [t.varint, '808080808080808000'],
      [t.enum(['a', 'b']), '02'],
      [t.optional(t.u8), '0207'],
      [t.array(t.bytes(2 ** 24), t.varuint), '808080808020'],
      [t.map(t.string, t.u8), '02016101016102'],
      [t.map(t.string, t.u8), '0101ff01'],
      [t.map(t.u8, t.u8, { maxEntries: 1 }), '0201010202'],
      [t.map(t.string, t.map(t.u8, t.varuint)), '010161010780'],
    ].map(([v, body], subject) => [
      definePacket({ name: `Bad${subject}`, tag: 1, subject, fields: { v } }),
      darkriftFrame({ tag: 1, subject }, Buffer.from(body, 'hex')),
    ]);
    const answers = await mirror(
      bad.map(([packet]) => packet),
      bad,
    );
    bad.forEach(([packet, frame], at) =>
      expect(() => packet.decode(frame)).toThrow(expect.objectContaining({ message: answers[at].error })),
    );
  });

  test('read every pair of bytes as the same GBK, and write it back alike', async () => {
    const Text = definePacket({ name: 'Text', header: '01', fields: { text: gbk(t.u8) } });
    const pairs = Array.from({ length: 0x8000 }, (_, code) => [
      Text,
      Uint8Array.of(5, 1, 2, 0x80 | (code >> 8), code, 0),
    ]);
    const isSame = (packet, frame, answer) =>
      agrees(packet, frame, answer) && (answer.error || answer.frame === base64(packet.encode(packet.decode(frame))));
    expect(disagreements(pairs, await mirror([Text], pairs), isSame)).toEqual([]);
  });

  test('write the same characters in GBK, and replace the same', async () => {
    const Text = definePacket({
      name: 'Text',
      tag: 0,
      subject: 0,
      fields: { text: gbk(t.u32, { replacement: '？' }) },
    });
    const program = await compile(
      generateCsharp(catalogOf([Text])),
      `class P { static void Main() {
        var all = new char[0x10000];
        for (int code = 0; code < all.Length; code++) all[code] = (char)code;
        System.Console.WriteLine(System.Convert.ToBase64String(new Packets.Text { Text_ = new string(all) }.Encode()));
      } }`,
    );
    const text = Array.from({ length: 0x10000 }, (_, code) => String.fromCharCode(code)).join('');
    const [written] = await run(program).exited;
    expect(
      Buffer.from(written, 'base64')
        .subarray(17)
        .equals(encodeGbk(text, { replacement: '？' })),
    ).toBe(true);
  });

  test("read the collections and classes of .NET's own formatter as the same data, and refuse its bombs", async () => {
    const Any = definePacket({ name: 'Any', tag: 1, subject: 1, fields: { body: binaryFormatter() } });
    const streams = await run(await compile(fixture('Streams.cs'))).exited;
    const header = '0001000000ffffffff0100000000000000';
    const bombs = ['1001000000ffffff7f0effffff7f0b', '0f01000000ffffff7f080b'].map((hex) =>
      base64(Buffer.from(header + hex, 'hex')),
    );
    const all = [...streams, ...bombs].map((body) => [
      Any,
      darkriftFrame({ version: 0, tag: 1, subject: 1 }, Buffer.from(body, 'base64')),
    ]);
    const answers = await mirror([Any], all);
    expect(disagreements(all, answers, agrees)).toEqual([]);
    expect(answers.flatMap(({ error }) => error ?? [])).toEqual([
      'Any.body nests more than 64 deep, or refers to itself.',
      'Any.body stands for more than 17408 values and characters.',
      'Any.body claims a length of 2147483647, with 1 byte left.',
    ]);
  });
});
