// Entity frames that are damaged, or made to cost much more than their size.
import { defineEntity, t } from 'realmgate/packets';
import * as packets from '../../src/packets/index.ts';
import { mutateBytes } from '../fuzz/mutate.ts';

const { Form, formOf, Op, typeText } = packets;
const place = t.quantized(0.25);

export const Beast = defineEntity({
  name: 'Beast',
  type: 1,
  fields: { x: place, y: place, hp: t.u16, name: t.string, mood: t.enum(['calm', 'wild']), path: t.array(t.varint) },
  private: { bag: t.map(t.string, t.u8), title: t.optional(t.string) },
});

const varuint = (value) => (value < 0x80 ? [value] : [0x80 | (value % 0x80), ...varuint(Math.floor(value / 0x80))]);
const text = (value) => [...varuint(Buffer.byteLength(value)), ...Buffer.from(value)];
const sized = (...bytes) => [bytes.length, ...bytes];
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat();

export const entityFrame = (body) =>
  Buffer.from(packets.darkriftFrame({ tag: 255, subject: 4 }, Uint8Array.from(body)));

const fieldBytes = (name, form, type) => [...text(name), ...varuint(form), ...text(type)];
const beastFields = Object.entries({ ...Beast.fields, ...Beast.private }).map(([name, field]) =>
  fieldBytes(name, formOf(field), typeText(field.type)),
);
const describe = (number, name, shared, hidden) => [
  ...[Op.type, number, ...text(name), ...varuint(shared.length), ...varuint(hidden.length)],
  ...[...shared, ...hidden].flat(),
];
const describeBeast = (more = []) => describe(1, 'Beast', beastFields.slice(0, 6), [...beastFields.slice(6), ...more]);
const beast = (id) => [...varuint(id), 2, 8, 3, 100, 0, ...sized(...text('Rex')), 1, ...sized(1, 0, 0, 0, 5)];
const ownBeast = (id) => [...beast(id).with(1, 3), ...sized(1, ...text('a'), 7), ...sized(1, ...text('Sir'))];

/** The bodies of a session's frames, with every op among them. */
const BODIES = [
  [0, 50, ...describeBeast(), Op.enter, ...beast(1), Op.enter, ...ownBeast(2), Op.enter, ...beast(3)],
  [0, 50, 0b111, 2, 1, 0x89, 0b10, 90, 0, ...sized(0), Op.jump, 0b11, 0x90, 0x03],
  [2, 99, 50, ...describe(2, 'Rock', [fieldBytes('n', Form.varint, '{"kind":"varuint"}')], []), Op.enter, 4, 4, 9],
  [0, 50, Op.whole, ...ownBeast(1), Op.skip, Op.hidden, 0b11, 7],
  [0, 50, Op.despawned, Op.whole, ...beast(2)],
].map((body) => Buffer.from(body));

export const goodFrames = BODIES.map(entityFrame);

/** A session's frames, of which one is damaged. */
export function damagedFrames(random) {
  const at = random.int(BODIES.length);
  return goodFrames.with(at, entityFrame(mutateBytes(random, [BODIES[at]])));
}

const MANY = 40_000;
const manyFields = (form) => times(MANY, () => [fieldBytes('', form, '')]);

/** Frames that would take minutes or gigabytes if each entity cost as much as its type has fields. Each has its error. */
export const costlyFrames = [
  [
    'describes a field of no bytes',
    [...describe(2, 'Rock', manyFields(Form.fixed), []), ...times(MANY, (id) => [Op.enter, ...varuint(id), 4])],
  ],
  ['claims', [Op.type, 2, ...text('Rock'), ...varuint(2 ** 31 - 1), 0]],
  [
    'claims|needs',
    [...describe(2, 'Rock', [fieldBytes('n', Form.sized, '')], []), Op.enter, 1, 4, ...varuint(2 ** 31 - 1)],
  ],
  ['goes past the end of the view', [...varuint(2 ** 53 - 2), ...varuint(2 ** 53 - 2), Op.hidden]],
  [
    'goes past the end of the view',
    [...describeBeast(manyFields(Form.steps)), ...times(MANY, (id) => [Op.enter, ...beast(id)])],
    [...describeBeast(), ...times(MANY, (id) => [Op.whole, ...beast(id)]), Op.despawned],
  ],
].map(([error, ...bodies]) => ({ error, frames: bodies.map((body) => entityFrame([0, 1, ...body])) }));
