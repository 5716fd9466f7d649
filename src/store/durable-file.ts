import { randomUUID } from 'node:crypto';
import { close, createWriteStream, fsync, open } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { messageOf, RealmgateError } from '../wire/index.js';

/** Writes a file for its owner alone, whole or not at all. Once this resolves, the file outlasts a power cut. */
export async function writeDurably(path: string, content: string | AsyncIterable<string>): Promise<void> {
  const draft = `${path}.${randomUUID()}.part`;
  try {
    const file = createWriteStream(draft, { flags: 'wx', mode: 0o600, flush: true });
    await pipeline(typeof content === 'string' ? [content] : content, file);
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
  // By descriptor, since a file handle cannot sync under Yarn's Plug'n'Play.
  const folder = await promisify(open)(dirname(to), 'r');
  await promisify(fsync)(folder).finally(() => promisify(close)(folder));
}
