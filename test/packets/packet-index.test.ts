import { expect, test } from 'vitest';
import { definePacket, PacketIndex, t } from 'realmgate/packets';
import { bytes, packetError } from './bytes.js';

const Buffs = definePacket({ name: 'Buffs', header: '20', fields: { entity: t.u32 } });
const Pet = definePacket({ name: 'Pet', header: '2001', fields: { slot: t.u8 } });
const Say = definePacket({ name: 'Say', tag: 0x20, subject: 1, fields: { n: t.u8 } });
const Said = definePacket({ name: 'Said', tag: 0x20, subject: 1, sentBy: 'server', fields: { n: t.u8 } });

test('the longest header is tried first, and the shorter one if it does not fit', () => {
  const index = new PacketIndex([Buffs, Pet, Say]);
  expect(index.candidates('feather', bytes('0420010700'))).toEqual([Pet, Buffs]);
  expect(index.match('feather', bytes('0420010700'))).toEqual({ packet: Pet, value: { slot: 7 } });
  expect(index.match('feather', bytes('06200100000000'))).toEqual({ packet: Buffs, value: { entity: 1 } });
  expect(() => index.match('feather', bytes('03200100'))).toThrow(packetError('Pet.slot needs 1 byte'));
  expect(index.match('feather', bytes('022100'))).toBeUndefined();
  expect(index.match('lines', bytes('0420010700'))).toBeUndefined();
});

test('the closing 00 is never part of a header', () => {
  const index = new PacketIndex([definePacket({ name: 'Long', header: '2000' })]);
  expect(index.candidates('feather', bytes('022000'))).toEqual([]);
});

test('a deleted packet is no candidate', () => {
  const index = new PacketIndex([Buffs, Pet]);
  expect(index.candidates('feather', bytes('0420010700'))).toHaveLength(2);
  expect([index.delete(Buffs), index.delete(Buffs), index.has(Buffs)]).toEqual([true, false, false]);
  expect(index.candidates('feather', bytes('0420010700'))).toEqual([Pet]);
  expect([...index]).toEqual([Pet]);
});

test('the server and its clients may share an address, and the sender settles which packet it is', () => {
  const index = new PacketIndex([Say, Said]);
  const frame = Say.encode({ n: 1 });
  expect(index.match('darkrift', frame, 'client').packet).toBe(Say);
  expect(index.match('darkrift', frame, 'server').packet).toBe(Said);
  expect(new PacketIndex([Said]).match('darkrift', frame, 'client')).toBeUndefined();
});

test('two packets of one side conflict, unless one is a new declaration of the other', () => {
  const index = new PacketIndex([Say]);
  const add = (name) => index.add(definePacket({ name, tag: 0x20, subject: 1, fields: { renamed: t.u8 } }));
  expect(() => add('Shout')).toThrow(expect.objectContaining({ code: 'conflict' }));
  expect(add('Say').match('darkrift', Say.encode({ n: 1 })).value).toEqual({ renamed: 1 });
});

test("a message's name in place of a packet is refused by name", () => {
  expect(() => new PacketIndex(['move'])).toThrow(packetError('Expected a packet made by definePacket, not "move".'));
});
