import { spawnSync } from 'node:child_process';
import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  readSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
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

// An LMDB file starts with two meta pages. These are offsets in each.
const MAGIC_AT = 24;
const LAST_PAGE_AT = 144;
const MAGIC = 0xbeefc0de;

/** More than a new file and its table of readers take. */
const NEW_BYTES = 128 * 1024;

// Reads every page in use, and with its write the list of free pages too.
const PROBE = `
  const [, lmdb, path, options] = process.argv;
  const { open, ABORT } = require(lmdb);
  const file = open(path, JSON.parse(options));
  for (const entry of file.getRange());
  file.transactionSync(() => (file.putSync(Buffer.of(0), ''), ABORT));`;

/** A file, and the table of its readers that LMDB keeps beside it. */
const filesOf = (path: string): string[] => [path, `${path}-lock`];

export function openLmdb(path: string, readOnly = false): LmdbFile {
  // LMDB can crash when it fails to open or make a file.
  const access = readOnly ? constants.R_OK : constants.R_OK | constants.W_OK;
  for (const file of filesOf(path).filter(existsSync)) accessSync(file, access);
  if (!readOnly) tryWriting(`${path}.trial-${crypto.randomUUID()}`, filesOf(path).every(existsSync) ? 0 : NEW_BYTES);
  return open(toNamespacedPath(path), { ...LMDB_OPTIONS, readOnly });
}

/** A full disk shows only in a real write. */
function tryWriting(path: string, bytes: number): void {
  try {
    writeFileSync(path, Buffer.alloc(bytes));
  } finally {
    rmSync(path, { force: true });
  }
}

/** What is wrong with a file, if anything. LMDB itself ends the process when it meets a damaged one. */
export function damageIn(path: string): string | undefined {
  if (!existsSync(path)) return;
  const { pageSize } = LMDB_OPTIONS;
  const head = Buffer.alloc(2 * pageSize);
  const file = openSync(path, 'r');
  let size;
  try {
    readSync(file, head);
    size = fstatSync(file).size;
  } finally {
    closeSync(file);
  }
  if (size < head.length) return 'it is cut short';
  const metaPages = [0, pageSize];
  if (metaPages.some((page) => head.readUInt32LE(page + MAGIC_AT) !== MAGIC)) return 'its header is unreadable';
  const pages = 1 + Math.max(...metaPages.map((page) => Number(head.readBigUInt64LE(page + LAST_PAGE_AT))));
  // A sound file is short too when its last pages are free. Only reading it tells, in a process that may crash.
  if (size < pages * pageSize && !survivesReading(path)) return 'it is cut short';
}

function survivesReading(path: string): boolean {
  const words = [createRequire(import.meta.url).resolve('lmdb'), toNamespacedPath(path), JSON.stringify(LMDB_OPTIONS)];
  const env = { ...process.env, NODE_OPTIONS: '', ELECTRON_RUN_AS_NODE: '1' };
  return spawnSync(process.execPath, ['-e', PROBE, ...words], { env, stdio: 'ignore' }).status === 0;
}
