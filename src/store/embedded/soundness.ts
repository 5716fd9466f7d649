// A check reads the whole file, so it is spared while the file is just as it was last known to be sound.
import { closeSync, fsyncSync, openSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { ReaderProcess } from './reader-process.js';

const noteOf = (path: string) => `${path}-sound`;

/** Any write, copy or restore changes this. */
function stampOf(path: string): string {
  const { ino, size, mtimeNs, ctimeNs } = statSync(path, { bigint: true });
  return `${ino} ${size} ${mtimeNs} ${ctimeNs}\n`;
}

function isKnownSound(path: string): boolean {
  try {
    return readFileSync(noteOf(path), 'utf8') === stampOf(path);
  } catch {
    return false;
  }
}

/** Rejects with a `Damage` if LMDB cannot use the file. */
export async function checkSound(path: string): Promise<void> {
  if (!isKnownSound(path)) await (await ReaderProcess.open(path, false)).close();
}

export function noteSound(path: string): void {
  if (isKnownSound(path)) return;
  try {
    // Or the note could outlast a power cut that the file does not.
    const file = openSync(path, 'r+');
    try {
      fsyncSync(file);
    } finally {
      closeSync(file);
    }
    writeFileSync(noteOf(path), stampOf(path), { mode: 0o600 });
  } catch {
    // With no note, as on a full disk, the next start checks the file.
  }
}

/** Has the next start check the file, unless it is noted as sound again before then. */
export const forgetSound = (path: string): void => rmSync(noteOf(path), { force: true });
