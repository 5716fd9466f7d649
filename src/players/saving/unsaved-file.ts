// The players that the store did not take at a stop wait in a file for the next start.
import { existsSync, readdirSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { z } from 'zod';
import { writeDurably, type Store } from '../../store/index.js';
import { messageOf, RealmgateError } from '../../wire/index.js';
import { playerDocument } from '../data/document.js';
import { readPlayer, writePlayer } from './player-documents.js';

const FILE = 'unsaved-players.json';
/** With its number, the name of a worker's own folder inside `data`. */
export const WORKER_FOLDER = 'worker-';

const unsavedPlayer = playerDocument.extend({
  /** The stamp of a transaction whose outcome was unknown at the stop. */
  transaction: z.string().optional(),
});
export type UnsavedPlayer = z.output<typeof unsavedPlayer>;

/** Keeps them, and gives the error with which the stop reports it. */
export async function keepUnsaved(folder: string | undefined, docs: UnsavedPlayer[]): Promise<RealmgateError> {
  const fault = `The store did not take the last state of ${docs.length} ${docs.length === 1 ? 'player' : 'players'}.`;
  if (!folder) return new RealmgateError('data', `${fault} There is no data folder to keep it in.`);
  const path = join(folder, FILE);
  try {
    await writeDurably(path, JSON.stringify(docs));
  } catch (cause) {
    return new RealmgateError('data', `${fault} It is lost, since ${messageOf(cause)}`, { cause });
  }
  return new RealmgateError('unavailable', `${fault} It is in ${path}, and the next start will store it.`);
}

/** Replays a folder's file, and those of the workers that have run there, however many run now. */
export async function replayUnsaved(folder: string, store: Store, log: Logger): Promise<void> {
  const workers = existsSync(folder) ? readdirSync(folder).filter((name) => name.startsWith(WORKER_FOLDER)) : [];
  for (const name of ['.', ...workers]) await replayFile(join(folder, name), store, log);
}

/** Stores those whom nobody has taken since. The others are set aside for the operator. */
async function replayFile(folder: string, store: Store, log: Logger): Promise<void> {
  const path = join(folder, FILE);
  if (!existsSync(path)) return;
  const docs = await readFile(path)
    .then((bytes) => z.array(unsavedPlayer).parse(JSON.parse(new TextDecoder().decode(bytes))))
    .catch((cause: unknown) => {
      throw new RealmgateError('data', `Cannot read ${path}: ${messageOf(cause)}`, { cause });
    });
  const overtaken: UnsavedPlayer[] = [];
  const replay = async (doc: UnsavedPlayer): Promise<void> => {
    const found = await readPlayer(store, doc.id);
    // The holder may be gone from the document, if an earlier try landed after all or the store has been restored.
    if (found?.epoch !== doc.epoch) return void overtaken.push(doc);
    // A transaction that has landed wrote this state with its own change on top, and that must not be undone.
    if (found.stamp === doc.transaction) return;
    if (!(await writePlayer(store, found, { ...doc, holder: null }))) await replay(doc);
  };
  await Promise.all(docs.map(replay));
  log.info({ players: docs.length - overtaken.length }, 'Stored the players that the last stop could not');
  if (overtaken.length > 0) {
    const file = join(folder, `overtaken-players-${Date.now()}.json`);
    await writeDurably(file, JSON.stringify(overtaken));
    log.warn(
      { players: overtaken.length, file },
      'Some unsaved players have been loaded since, so their newer data stands',
    );
  }
  await rm(path);
}
