import { z } from 'zod';
import { RealmgateError } from '../wire/index.js';

const MOST_FAULTS = 5;

/** The validated values of the configuration keys that a built-in declares. */
export type Settings<Keys extends z.ZodRawShape> = z.output<z.ZodObject<Keys>>;

/** One line that names each wrong key and what is wrong with it. */
export const faultsOf = ({ issues }: z.ZodError): string =>
  issues
    .slice(0, MOST_FAULTS)
    .map(({ path, message }) => (path.length ? `${z.core.toDotPath(path)}: ${message}` : message))
    .join('; ');

const wordMissing: z.core.$ZodErrorMap = (issue) =>
  issue.code === 'invalid_type' && issue.input === undefined ? `Missing: expected ${issue.expected}` : undefined;

/** The input as its schema reads it. Throws `invalid` if it does not fit. */
export function validate<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input, { error: wordMissing });
  if (result.success) return result.data;
  throw new RealmgateError('invalid', faultsOf(result.error));
}
