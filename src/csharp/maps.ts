import type { ResolvedField } from '../packets/index.js';
import { containerCode, type FieldCode, RUNTIME, withErrorPath } from './code.js';
import { block, scoped } from './text.js';

/** A `Dictionary`. `depth` keeps the locals of nested containers apart. */
export function mapCode(
  resolved: ResolvedField & { is: 'map' },
  key: FieldCode,
  value: FieldCode,
  depth: number,
): FieldCode {
  const { maxEntries } = resolved;
  const unit = resolved.key.codec.min + resolved.value.codec.min;
  const [keyType, valueType] = [key.type ?? 'object', value.type ?? 'object'];
  const type = `global::System.Collections.Generic.Dictionary<${keyType}, ${valueType}>`;
  const [map, count, entry] = [`map${depth}`, `count${depth}`, `entry${depth}`];
  const [entryKey, entryValue, index] = [`key${depth}`, `value${depth}`, `index${depth}`];
  const atKey = (label: string, statements: string[]) => withErrorPath(`${label} + ".keys", ${index}`, statements);

  const read = (target: string, label: string): string[] =>
    scoped([
      `int ${count} = reader.EntryCount(${unit}, ${maxEntries}, ${label});`,
      `var ${map} = ${target} = new ${type}(${count});`,
      ...block(`for (int ${index} = 0; ${index} < ${count}; ${index}++)`, [
        `var ${entryKey} = default(${keyType});`,
        `var ${entryValue} = default(${valueType});`,
        ...atKey(label, key.read(entryKey, '""')),
        `if (${map}.ContainsKey(${entryKey})) throw ${RUNTIME}.PacketException.RepeatedKey(${label}, ${entryKey});`,
        ...withErrorPath(`${label}, ${entryKey}`, value.read(entryValue, '""'), 'WithinEntry'),
        `${map}.Add(${entryKey}, ${entryValue});`,
      ]),
    ]);

  const write = (origin: string, label: string): string[] =>
    scoped([
      `writer.EntryCount(${origin}, ${maxEntries}, ${label});`,
      `int ${index} = 0;`,
      ...block(`foreach (var ${entry} in ${origin})`, [
        ...atKey(label, key.write(`${entry}.Key`, '""')),
        ...withErrorPath(`${label}, ${entry}.Key`, value.write(`${entry}.Value`, '""'), 'WithinEntry'),
        `${index}++;`,
      ]),
    ]);

  return { type, read, write, ...containerCode('Map', value, depth) };
}
