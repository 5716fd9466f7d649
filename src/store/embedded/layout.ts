// Where the embedded store keeps a document, and what is said when it cannot be had.
import { join } from 'node:path';
import { messageOf, RealmgateError } from '../../wire/index.js';

export const storeFileIn = (folder: string): string => join(folder, 'store.mdb');

export const keyOf = (table: string, id: string): Buffer => Buffer.from(`${table}/${id}`);

/** The keys of the ids that begin with a prefix. No UTF-8 text has the byte 255. */
export const keysWith = (table: string, prefix: string): { start: Buffer; end: Buffer } => ({
  start: keyOf(table, prefix),
  end: Buffer.concat([keyOf(table, prefix), Buffer.of(255)]),
});

export const cannotOpen = (path: string, cause: unknown): RealmgateError =>
  new RealmgateError('data', `The store ${path} cannot be opened: ${messageOf(cause)}.`, { cause });

/** LMDB keeps no checksums, so damage inside a document shows only when it is read. */
export function cannotRead(path: string, cause: unknown): RealmgateError {
  if (cause instanceof RealmgateError) return cause;
  // The parser's own message would quote the document.
  const reason = cause instanceof SyntaxError ? 'a document is not JSON' : messageOf(cause);
  return new RealmgateError('data', `The store ${path} cannot be read, and may be damaged: ${reason}.`);
}
