import { accessSync, constants, existsSync, rmSync, writeFileSync } from 'node:fs';
import { toNamespacedPath } from 'node:path';
import { open, type RootDatabase } from 'lmdb';

export type LmdbFile = RootDatabase<string, Buffer>;

export const LMDB_OPTIONS = {
  encoding: 'string',
  keyEncoding: 'binary',
  // Room for the longest id, and the same file on every platform.
  pageSize: 8192,
  permissionsMode: 0o600,
  // A write resolves only when it is on the disk.
  overlappingSync: false,
  // With it, a failed commit is an unhandled rejection.
  eventTurnBatching: false,
} as const;

/** More than a new file and its table of readers take. */
const NEW_BYTES = 128 * 1024;

/** A file, and the table of its readers that LMDB keeps beside it. */
const filesOf = (path: string): string[] => [path, `${path}-lock`];

/** LMDB can crash when it fails to open or make a file. This throws instead. */
export function checkAccess(path: string, readOnly: boolean): void {
  const access = readOnly ? constants.R_OK : constants.R_OK | constants.W_OK;
  for (const file of filesOf(path).filter(existsSync)) accessSync(file, access);
  if (!readOnly) tryWriting(`${path}.trial-${crypto.randomUUID()}`, filesOf(path).every(existsSync) ? 0 : NEW_BYTES);
}

export function openLmdb(path: string): LmdbFile {
  checkAccess(path, false);
  return open(toNamespacedPath(path), { ...LMDB_OPTIONS });
}

/** A full disk shows only in a real write. */
function tryWriting(path: string, bytes: number): void {
  try {
    writeFileSync(path, Buffer.alloc(bytes));
  } finally {
    rmSync(path, { force: true });
  }
}
