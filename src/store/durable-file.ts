import { randomUUID } from 'node:crypto';
import { open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf, RealmgateError } from '../wire/index.js';

/** Writes a file for its owner alone, whole or not at all. Once this resolves, the file outlasts a power cut. */
export async function writeDurably(path: string, content: string | AsyncIterable<string>): Promise<void> {
  const draft = `${path}.${randomUUID()}.part`;
  try {
    await writeFile(draft, content, { flag: 'wx', mode: 0o600, flush: true });
    await renameDurably(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    if (error instanceof RealmgateError) throw error;
    throw new RealmgateError('data', `${path} cannot be written: ${messageOf(error)}`, { cause: error });
  }
}

/** Syncing a file does not sync its name, which is a part of its folder. */
export async function renameDurably(from: string, to: string): Promise<void> {
  await rename(from, to);
  // Windows cannot sync a folder.
  if (process.platform === 'win32') return;
  const folder = await open(dirname(to));
  await folder.sync().finally(() => folder.close());
}
