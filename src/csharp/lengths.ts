import type { IntType, Length } from '../packets/index.js';

/** The arguments by which the runtime knows an integer's layout. */
export const intLayoutArgs = ({ bytes, signed, bigEndian = false }: IntType): string =>
  `${bytes}, ${signed}, ${bigEndian}`;

/** How many items of at least `unit` bytes there are. The runtime has checked that the body can hold so many. */
export function readCount(length: Length, unit: number, label: string): string {
  if (length === 'rest') return unit === 1 ? 'reader.Left' : `reader.Left / ${unit}`;
  if (typeof length === 'number') return `reader.Exactly(${length}, ${unit}, ${label})`;
  const count = length.kind === 'varuint' ? `VarUInt(${label})` : `Int(${intLayoutArgs(length)}, ${label})`;
  return `reader.Claimed(reader.${count}, ${unit}, ${label})`;
}

/** Checks that the array is there and of a length that fits, and writes its count if it has one. */
export function writeCount(length: Length, array: string, label: string): string {
  const count = `writer.LengthOf(${array}, ${label})`;
  if (length === 'rest') return `${count};`;
  if (typeof length === 'number') return `writer.Exactly(${count}, ${length}, ${label});`;
  if (length.kind === 'varuint') return `writer.VarUInt(${count}, ${label});`;
  return `writer.Count(${count}, ${intLayoutArgs(length)}, ${label});`;
}
