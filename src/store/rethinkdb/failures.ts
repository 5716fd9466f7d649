import { isRethinkDBError, RethinkDBErrorType } from 'rethinkdb-ts';
import { messageOf, RealmgateError, type ErrorCode } from '../../wire/index.js';

/** Faults of the request or the set-up, which waiting would not mend. Anything else is an outage. */
const CODES: Partial<Record<RethinkDBErrorType, ErrorCode>> = {
  [RethinkDBErrorType.PERMISSION_ERROR]: 'config',
  [RethinkDBErrorType.QUERY_LOGIC]: 'invalid',
  [RethinkDBErrorType.NON_EXISTENCE]: 'invalid',
  [RethinkDBErrorType.RESOURCE_LIMIT]: 'invalid',
};

/** Explains a failure of the driver. Its own error is left behind, since that quotes the query with its data. */
export function explain(error: unknown, server: string): RealmgateError {
  if (error instanceof RealmgateError) return error;
  const reason = reasonOf(error).replace(/\.?\s*$/, '.');
  const code = codeOf(error, reason);
  return new RealmgateError(
    code,
    `RethinkDB at ${server} ${code === 'unavailable' ? 'is unavailable' : 'refuses'}: ${reason}`,
  );
}

function reasonOf(error: unknown): string {
  if (isRethinkDBError(error)) return error.msg;
  // A name with several addresses fails with one error for each, and no message of its own.
  return error instanceof AggregateError ? reasonOf(error.errors[0]) : messageOf(error);
}

function codeOf(error: unknown, reason: string): ErrorCode {
  if (!isRethinkDBError(error)) return /certificate/i.test(reason) ? 'config' : 'unavailable';
  if (error.name === 'ReqlAuthError') return 'config';
  if (/^(Table|Database) `.*` does not exist/.test(reason)) return 'schema';
  if (/^(Table|Database|Index) `.*` (is ambiguous|already exists)/.test(reason)) return 'conflict';
  return CODES[error.type] ?? 'unavailable';
}
