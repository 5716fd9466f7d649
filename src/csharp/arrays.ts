import type { Length, ResolvedField } from '../packets/index.js';
import { RUNTIME, type FieldCode } from './code.js';
import { isNative } from './leaves.js';
import { readCount, writeCount } from './lengths.js';
import { block } from './text.js';

/** Wraps statements so that their errors get `place` at the front of their path. It costs nothing until one is thrown. */
export const withErrorPath = (place: string, statements: readonly string[]): string[] => [
  ...(statements.length === 1 ? [`try { ${statements.join()} }`] : block('try', statements)),
  `catch (${RUNTIME}.PacketException error) { error.Within(${place}); throw; }`,
];

/** `depth` keeps the locals of arrays within arrays apart. */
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
  const scoped = (statements: string[]): string[] => block('', statements).slice(1);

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

  return { type: `${type}[]`, read, write };
}
