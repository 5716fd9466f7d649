import { DatabaseError } from 'pg';
import { messageOf, RealmgateError, type ErrorCode } from '../../wire/index.js';

/** By SQLSTATE, the faults of the request or the set-up, which waiting would not mend. Anything else is an outage. */
const CODES: [RegExp, ErrorCode][] = [
  [/^(28...|3D000|42501)$/, 'config'],
  [/^(3F000|42P01|42883)$/, 'schema'],
  [/^(2[23]...|54...|P0001)$/, 'invalid'],
];

/** Faults of the set-up that only their text gives away, each with what to do about it. */
const HINTS: [RegExp, string][] = [
  [/password must be/, 'The server asks for a password, and the URL has none.'],
  [/no encryption|SSL (connection is )?required|connection is insecure/i, 'Add sslmode=require to the URL.'],
  [/does not support SSL/, 'Turn TLS on there, or take it out of the URL.'],
  [/self.signed|unable to (verify|get)/, 'Name the file of its issuer\'s certificate in the URL\'s "sslrootcert".'],
  [/^database .* does not exist/, 'Make it with "createdb".'],
  [/certificate|PEM routines|authentication failed|no such (user|database)/i, ''],
];

/** A failure that the server reported. It has rolled the statement back, and the connection goes on. */
export class Refusal extends RealmgateError {
  constructor(
    code: ErrorCode,
    message: string,
    readonly sqlState: string,
    /** It met another transaction, and would probably succeed if it were sent again. */
    readonly isRace: boolean,
  ) {
    super(code, message);
  }
}

/** Explains a failure of the driver. Its own error is left behind, since that quotes rows. */
export function explain(error: unknown, server: string): RealmgateError {
  if (error instanceof RealmgateError) return error;
  // A name with several addresses fails with one error for each, and no message of its own.
  const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error).replace(/\.?\s*$/, '.');
  const reported = error instanceof DatabaseError ? error : undefined;
  const state = reported?.code ?? '';
  const isRefusal = reported !== undefined && !/^(08|28|3D|57P|58|XX)/.test(state);
  const isRace = /^(40001|40P01)$/.test(state) || (state === '23505' && /_pkey$|^pg_/.test(reported?.constraint ?? ''));
  const hint = isRefusal ? undefined : HINTS.find(([pattern]) => pattern.test(reason))?.[1];
  const known = hint === undefined ? CODES.find(([pattern]) => pattern.test(state))?.[1] : 'config';
  const code = isRace || !known ? 'unavailable' : known;
  const verb = code === 'unavailable' ? 'is unavailable' : 'refuses';
  const message = `PostgreSQL at ${server} ${verb}: ${reason} ${hint ?? ''}`.trim();
  return isRefusal ? new Refusal(code, message, state, isRace) : new RealmgateError(code, message);
}
