import type { Operation } from './operation.js';

/** One audited operation, as the process that was asked for it saw it. */
export interface AuditEvent {
  route: string;
  /** Without its secrets. */
  input: unknown;
  by: string;
  /** The code of its error, if it failed in any process. */
  failure: string | null;
}

export const isAudited = (operation: Operation): boolean => !operation.route.startsWith('GET') || 'audit' in operation;

const SECRET_NAME = /token|ticket|passw|passphrase|secret|credential|authorization|(api|private)[_-]?key/i;
const HIDDEN = '[hidden]';
const DEEPEST = 8;

/** A URL may carry a password, or a signature in its query. */
const withoutUrlSecrets = (text: string) =>
  /^[a-z][\w+.-]*:\/\/\S+$/i.test(text)
    ? text.replace(/[?#].*/, `?${HIDDEN}`).replace(/\/\/[^/]*@/, `//${HIDDEN}@`)
    : text;

/** An operation's input as its audit line shows it, whichever logger an embedder has brought. */
export function withoutSecrets(value: unknown, depth = 0): unknown {
  if (typeof value === 'string') return withoutUrlSecrets(value);
  if (typeof value !== 'object' || value === null) return value;
  if (depth === DEEPEST) return HIDDEN;
  if (Array.isArray(value)) return value.map((item) => withoutSecrets(item, depth + 1));
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [
      name,
      SECRET_NAME.test(name) ? HIDDEN : withoutSecrets(item, depth + 1),
    ]),
  );
}
