import { mkdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ABORT, type Transaction } from 'lmdb';
import { messageOf, RealmgateError } from '../../wire/index.js';
import { openLmdb, type LmdbFile } from './lmdb-file.js';
import { Damage } from './reader-process.js';
import { checkSound, noteSound } from './soundness.js';

/**
 * Makes the `data` folder and takes it for one holder, until the returned function is called.
 *
 * The holder is the only reader of an empty LMDB file. Node has no file locks, but LMDB backs its table of readers with
 * the system's, so the lock ends with its process however that ends, and holds across containers.
 */
export async function lockFolder(folder: string): Promise<() => Promise<void>> {
  const file = await openLockFile(folder);
  const lock: { reader?: Transaction; holder?: string } = {};
  // A write transaction lets one contender look at a time.
  file.transactionSync(() => {
    file.readerCheck();
    lock.holder = /^\s*(\d+) /m.exec(file.readerList())?.[1];
    if (!lock.holder) lock.reader = file.useReadTransaction();
    return ABORT;
  });
  const unlock = () => {
    lock.reader?.done();
    return file.close();
  };
  if (!lock.holder) return unlock;
  await unlock();
  throw new RealmgateError(
    'data',
    `The data folder ${folder} is in use by another Realmgate (process ${lock.holder}). Stop that one, or set "data" to another folder.`,
  );
}

async function openLockFile(folder: string): Promise<LmdbFile> {
  const path = join(folder, 'lock.mdb');
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    // It holds no data. An empty one is being made by a contender.
    if (statSync(path, { throwIfNoEntry: false })?.size)
      await checkSound(path).catch((error: unknown) => {
        if (!(error instanceof Damage)) throw error;
        rmSync(path, { force: true });
      });
    const file = openLmdb(path);
    noteSound(path);
    return file;
  } catch (error) {
    throw new RealmgateError('data', `The data folder ${folder} cannot be written: ${messageOf(error)}`, {
      cause: error,
    });
  }
}
