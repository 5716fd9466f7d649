import type { ThrottledLog } from '../../plugins/index.js';
import { RealmgateError, refuse } from '../../wire/index.js';
import type { AccountProblem, ErrorCode, Refusal, RefusalReason } from '../../wire/index.js';

const CODES: Record<AccountProblem, ErrorCode> = {
  bad_name: 'invalid',
  bad_password: 'invalid',
  wrong_password: 'unauthorized',
  closed: 'forbidden',
  name_taken: 'conflict',
  already_linked: 'conflict',
  has_progress: 'conflict',
};

const REASONS: Partial<Record<ErrorCode, RefusalReason>> = {
  unauthorized: 'auth',
  limit: 'limit',
  unavailable: 'unavailable',
};

/** An error that a player can mend, and whose message is for them. Clients get it as its refusal. */
export class AccountError extends RealmgateError {
  readonly refusal: Refusal;

  constructor(code: ErrorCode, message: string, more?: Partial<Refusal>) {
    super(code, message);
    this.refusal = { ...refuse(REASONS[code] ?? 'request', message), ...more };
  }
}

export const problem = (kind: AccountProblem, message: string): AccountError =>
  new AccountError(CODES[kind], message, { problem: kind });

/** The words of any other error, such as the store's, are for the log alone. */
export function accountErrorOf(error: unknown, logError: ThrottledLog): AccountError {
  if (error instanceof AccountError) return error;
  logError(error instanceof RealmgateError ? { cause: error.message } : { err: error }, 'An account was out of reach');
  return new AccountError('unavailable', 'Accounts cannot be reached just now. Try again shortly.');
}

export function throwIfRefused(refusal: Refusal | undefined): void {
  if (refusal) throw refusalError(refusal);
}

export const refusalError = (refusal: Refusal): AccountError =>
  new AccountError(refusal.reason === 'auth' ? 'unauthorized' : 'forbidden', refusal.message, refusal);
