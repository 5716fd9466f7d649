import { cloneCode, type FieldCode, sameCode } from './code.js';
import { block, scoped } from './text.js';

/** The C# types that can be null as they are. All other generated types are structs. */
const REFERENCE_TYPE = /^(?:string|object)$|[\]>]$/;

/** An optional is null when it is left out. `depth` keeps the locals of nested containers apart. */
export function optionalCode(inner: FieldCode, depth: number): FieldCode {
  const type = inner.type ?? 'object';
  const isReference = REFERENCE_TYPE.test(type);
  const local = `optional${depth}`;
  const held = (value: string) => (isReference ? value : `${value}.GetValueOrDefault()`);
  return {
    type: isReference ? type : `${type}?`,
    read: (target, label) => [
      ...block(`if (reader.Presence(${label}))`, [
        `var ${local} = default(${type});`,
        ...inner.read(local, label),
        `${target} = ${local};`,
      ]),
      `else ${target} = null;`,
    ],
    write: (origin, label) =>
      scoped([
        `var ${local} = ${origin};`,
        `writer.Bool(${local} != null);`,
        ...block(`if (${local} != null)`, inner.write(isReference ? local : `${local}.Value`, label)),
      ]),
    clone: inner.clone && ((old, from) => `(${from} == null ? ${from} : ${cloneCode(inner, held(old), held(from))})`),
    same: (ours, theirs, isRounded) =>
      `((${ours} == null) == (${theirs} == null) && ${sameCode(inner, held(ours), held(theirs), isRounded)})`,
  };
}
