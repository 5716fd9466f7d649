import { block } from './text.js';

/** The C# for one field type. A `label` is the expression that names the field in an error. */
export interface FieldCode {
  /** Left out for a field that has no value. */
  type?: string;
  /** Statements that fill `target` from `reader`. */
  read(target: string, label: string): string[];
  /** Statements that write `origin` to `writer`. */
  write(origin: string, label: string): string[];
  /** An expression for a value like `from` that shares no memory with it, and may use that of `old`. Left out: `from`. */
  clone?: (old: string, from: string) => string;
  /** An expression that compares two values, allowing for the wire's rounding if `isRounded` holds. Left out: `==`. */
  same?(ours: string, theirs: string, isRounded: string): string;
}

/** A user's packet may have the name of any type, so the source gives each in full. */
export const RUNTIME = 'global::Realmgate';
export const VALUES = `${RUNTIME}.FieldValues`;
/** This cannot clash with a user's name, since `NameScope` never puts a letter after an underscore. */
export const GBK_CLASS = 'Gbk_Table';

export const cloneCode = (code: FieldCode, old: string, from: string): string => code.clone?.(old, from) ?? from;

export const sameCode = (code: FieldCode, ours: string, theirs: string, isRounded: string): string =>
  code.same?.(ours, theirs, isRounded) ?? `${ours} == ${theirs}`;

/** `clone` and `same` for an array or a map. Their lambdas capture nothing, so a call allocates nothing. */
export function containerCode(
  kind: 'Array' | 'Map',
  item: FieldCode,
  depth: number,
): Pick<FieldCode, 'clone' | 'same'> {
  const [one, other, flag] = [`ours${depth}`, `theirs${depth}`, `isRounded${depth}`];
  return {
    clone: (old, from) =>
      `${VALUES}.Clone${kind}(${old}, ${from}, (${one}, ${other}) => ${cloneCode(item, one, other)})`,
    same: (ours, theirs, isRounded) =>
      `${VALUES}.Same${kind}(${ours}, ${theirs}, ${isRounded}, (${one}, ${other}, ${flag}) => ${sameCode(item, one, other, flag)})`,
  };
}

/** Wraps statements so that their errors get `place` at the front of their path. It costs nothing until one is thrown. */
export const withErrorPath = (place: string, statements: readonly string[], call = 'Within'): string[] => [
  ...(statements.length === 1 ? [`try { ${statements.join()} }`] : block('try', statements)),
  `catch (${RUNTIME}.PacketException error) { error.${call}(${place}); throw; }`,
];
