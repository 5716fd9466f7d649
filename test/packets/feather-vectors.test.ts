import { describe, expect, test } from 'vitest';
import { catalogOf, definePacket, featherFraming, format, gbk, inspectFrame } from 'realmgate/packets';
import { PacketStream, renderTemplate, t } from 'realmgate/packets';
import { vectors } from '../support/vectors.js';
import { bytes, cut, everyCut, hex } from './bytes.js';

const cases = vectors('feather');

/** A declaration of a case's fields, its value, and the values in the order of their bytes. */
function declare({ name, header, fields: listed }) {
  const fields = {};
  const value = {};
  const flat = [];
  let open;
  for (const [index, { type, value: given }] of listed.entries()) {
    const key = `f${index}`;
    const item = type === 'bytes' ? bytes(given) : given;
    if (type !== 'padding') flat.push(item);
    if (type === 'padding') fields[key] = t.padding(given);
    else if (type === 'format') open = { key, params: {}, value: (value[key] = { id: given }) };
    else if (type === 'param' || type === 'stringParam') {
      open.params[key] = type === 'param' ? 'number' : 'text';
      open.value[key] = given;
    } else {
      fields[key] = type === 'string' ? gbk() : type === 'bytes' ? t.bytes(item.length) : t[type];
      value[key] = item;
    }
    if (open) fields[open.key] = format(open.params);
  }
  return { packet: definePacket({ name, header, fields }), value, flat };
}

const leaves = (nodes) => nodes.flatMap((node) => (node.children ? leaves(node.children) : (node.value ?? [])));

describe.skipIf(!cases)('bytes observed from Feather', () => {
  test('every packet and long frame is decoded, encoded and inspected', () => {
    for (const entry of [...cases.packets, ...cases.longFrames]) {
      const { packet, value, flat } = declare(entry);
      expect(packet.decode(bytes(entry.hex)), entry.name).toEqual(value);
      expect(hex(packet.encode(value)), entry.name).toBe(entry.hex);
      const inspection = inspectFrame(catalogOf([packet]), bytes(entry.hex));
      expect(inspection.status, entry.name).toBe('matched');
      expect(leaves(inspection.fields)).toEqual(flat);
    }
  });

  test('PacketStream writes what the original builders write', () => {
    for (const { name, calls, hex: expected } of cases.builders) {
      const call = (stream, [method, argument]) =>
        stream[method](method === 'setDelimeter' ? bytes(argument) : argument);
      expect(hex(calls.reduce(call, new PacketStream())), name).toBe(expected);
    }
  });

  test('every stream gives the same frames wherever it is cut', () => {
    for (const { name, hex: stream, frames, rest } of cases.streams) {
      for (const chunks of everyCut(bytes(stream))) {
        expect(cut(featherFraming, chunks), name).toEqual({ frames, pending: rest.length / 2 });
      }
    }
  });

  test('every template is rendered', () => {
    for (const { name, template, params, lookups, text, plain } of cases.templates) {
      expect(
        renderTemplate(template, params, (sigil, id) => lookups[sigil]?.[id]),
        name,
      ).toMatchObject({ text, plain });
    }
  });
});
