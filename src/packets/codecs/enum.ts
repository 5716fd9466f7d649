import type { Codec } from './codec.js';
import { describeValue, misfit, mustBe, throwPacketError } from './misfit.js';
import { readVaruint, writeVaruint } from './varint.js';

const MAX_LISTED = 10;

/** One of `values`, as its index in a varuint. */
export function enumCodec<Value extends string>(values: readonly Value[]): Codec<Value> {
  const indexes = new Map<unknown, number>();
  for (const value of values) {
    if (typeof value !== 'string') throwPacketError(`The values of an enum are strings, not ${describeValue(value)}.`);
    if (indexes.has(value)) throwPacketError(`An enum has the value ${describeValue(value)} twice.`);
    indexes.set(value, indexes.size);
  }
  if (values.length === 0) throwPacketError('An enum needs at least one value.');
  const more = values.length > MAX_LISTED ? ` and ${values.length - MAX_LISTED} more` : '';
  const expected = `one of ${values.slice(0, MAX_LISTED).map(describeValue).join(', ')}${more}`;
  const valueAt = (index: number) =>
    values[index] ?? misfit(`must have an index from 0 to ${values.length - 1}, not ${index}`);
  return {
    min: 1,
    size: 'variable',
    fromSmall: valueAt,
    read: (reader) => valueAt(readVaruint(reader)),
    write: (writer, value) => writeVaruint(writer, indexes.get(value) ?? mustBe(expected, value)),
  };
}
