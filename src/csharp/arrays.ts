import type { Length, ResolvedField } from '../packets/index.js';
import { containerCode, type FieldCode, withErrorPath } from './code.js';
import { isNative } from './leaves.js';
import { readCount, writeCount } from './lengths.js';
import { block, scoped } from './text.js';

/** `depth` keeps the locals of nested containers apart. */
export function arrayCode(length: Length, { field, codec }: ResolvedField, item: FieldCode, depth: number): FieldCode {
  const { type: declared } = field;
  const type = item.type ?? 'object';
  const [items, index, one] = [`items${depth}`, `index${depth}`, `item${depth}`];
  const isNumber = declared.kind === 'int' || declared.kind === 'float';
  const isBlock = isNumber && isNative(declared);
  const loop = (condition: string, label: string, body: string[]): string[] => [
    `int ${index} = 0;`,
    ...withErrorPath(`${label}, ${index}`, block(`for (; ${condition}; ${index}++)`, body)),
  ];

  function read(target: string, label: string): string[] {
    const count = readCount(length, codec.min, label);
    if (isBlock) return [`${target} = reader.Block<${type}>(${count}, ${codec.min}, ${label});`];
    if (length === 'rest' && codec.size !== 'fixed') {
      const body = [`var ${one} = default(${type});`, ...item.read(one, '""'), `${items}.Add(${one});`];
      return scoped([
        `var ${items} = new global::System.Collections.Generic.List<${type}>();`,
        ...loop(`reader.Left >= ${codec.min}`, label, body),
        `${target} = ${items}.ToArray();`,
      ]);
    }
    return scoped([
      // An array of arrays is `new int[count][]`.
      `var ${items} = ${target} = new ${type.replace(/(\[\])*$/, (ranks) => `[${count}]${ranks}`)};`,
      ...loop(`${index} < ${items}.Length`, label, item.read(`${items}[${index}]`, '""')),
    ]);
  }

  function write(origin: string, label: string): string[] {
    const count = writeCount(length, origin, label);
    // Floats go one by one, which gives every NaN the same bytes.
    if (isBlock && declared.kind === 'int') return [count, `writer.Block(${origin}, ${codec.min});`];
    const body = item.write(`${items}[${index}]`, '""');
    return [count, ...scoped([`var ${items} = ${origin};`, ...loop(`${index} < ${items}.Length`, label, body)])];
  }

  return { type: `${type}[]`, read, write, ...containerCode('Array', item, depth) };
}
