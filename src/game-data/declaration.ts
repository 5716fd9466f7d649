import { z } from 'zod';
import { faultOfEncoding } from '../text-files/index.js';
import { RealmgateError, suggest } from '../wire/index.js';

/** A declared file of game data, as `defineTable` gives it. */
export interface TableDeclaration<Schema extends z.ZodObject = z.ZodObject, Key extends string = string> {
  /** Its path from `config_path`. It is JSON if its name ends in `.json`, and otherwise CSV. */
  file: string;
  /** One row, with a key for each column. */
  schema: Schema;
  /** The column that holds each row's id. */
  key: Key;
  /** The columns that hold ids of a table. Give a function for one that is declared later, or for this one. */
  references?: Partial<Record<string, TableDeclaration | (() => TableDeclaration)>>;
  /** The encoding of a file with no byte-order mark, such as `gbk`. Left out: UTF-8. */
  encoding?: string;
  /** The decimal mark. It is needed only if the file does not show whether `1,234` has a fraction. */
  decimal?: '.' | ',';
}

/** The type of a table's rows. */
export type RowOf<Declaration extends TableDeclaration> = Readonly<z.output<Declaration['schema']>>;

type ColumnOf<Schema extends z.ZodObject> = keyof Schema['shape'] & string;

/** Declares a file of game data and its columns. Its ids are in the column `id`, unless `key` names another. */
export function defineTable<Schema extends z.ZodObject, Key extends ColumnOf<Schema> = 'id'>(
  declaration: Omit<TableDeclaration<Schema>, 'key' | 'references'> & {
    key?: Key;
    references?: Partial<Record<ColumnOf<Schema>, TableDeclaration | (() => TableDeclaration)>>;
  },
): TableDeclaration<Schema, Key>;
export function defineTable(declaration: Omit<TableDeclaration, 'key'> & { key?: string }): TableDeclaration {
  const { file, schema, key = 'id', references = {}, encoding, decimal = '.' } = declaration;
  // Plugins run with no type check.
  if (!z.string().min(1).safeParse(file).success) throw new RealmgateError('invalid', 'A table needs a `file`.');
  const fault = (text: string) => new RealmgateError('invalid', `The table ${file} ${text}`);
  if (!(schema instanceof z.ZodObject)) throw fault('needs a `schema`, such as z.object({ id: z.int() }).');
  const columns = Object.keys(schema.shape);
  if (!columns.includes(key)) throw fault(`has no column "${key}". Name the column of its ids in \`key\`.`);
  for (const [column, target] of Object.entries(references)) {
    if (!columns.includes(column)) throw fault(`has no column "${column}" to refer from.${suggest(column, columns)}`);
    if (!target) throw fault(`refers to no table in "${column}". For one that is declared later, give () => Table.`);
  }
  const unknown = encoding === undefined ? undefined : faultOfEncoding(encoding);
  if (unknown) throw fault(unknown);
  if (!['.', ','].includes(decimal)) throw fault("takes '.' or ',' as its `decimal`.");
  return Object.freeze({ ...declaration, key });
}

export const isDeclaration = (value: unknown): value is TableDeclaration =>
  typeof value === 'object' && value !== null && 'schema' in value && 'key' in value;

/** The tables that a table refers to, by column. */
export function referencesOf({ file, references = {} }: TableDeclaration): [string, TableDeclaration][] {
  return Object.entries(references).map(([column, given]) => {
    const target = typeof given === 'function' ? given() : given;
    if (isDeclaration(target)) return [column, target];
    throw new RealmgateError('invalid', `The table ${file} refers to no table in "${column}".`);
  });
}
