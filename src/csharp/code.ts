import { block } from './text.js';

/** The C# for one field type. A `label` is the expression that names the field in an error. */
export interface FieldCode {
  /** Left out for a field that has no value. */
  type?: string;
  /** Statements that fill `target` from `reader`. */
  read(target: string, label: string): string[];
  /** Statements that write `origin` to `writer`. */
  write(origin: string, label: string): string[];
}

/** A user's packet may have the name of any type, so the source gives each in full. */
export const RUNTIME = 'global::Realmgate';
/** This cannot clash with a user's name, since `NameScope` never puts a letter after an underscore. */
export const GBK_CLASS = 'Gbk_Table';

/** Wraps statements so that their errors get `place` at the front of their path. It costs nothing until one is thrown. */
export const withErrorPath = (place: string, statements: readonly string[], call = 'Within'): string[] => [
  ...(statements.length === 1 ? [`try { ${statements.join()} }`] : block('try', statements)),
  `catch (${RUNTIME}.PacketException error) { error.${call}(${place}); throw; }`,
];
