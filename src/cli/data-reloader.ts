import { statSync } from 'node:fs';
import type { Logger } from 'pino';
import type { GameDataFiles } from '../game-data/index.js';
import { messageOf } from '../wire/index.js';

const LOOK_MS = 150;

/** Looking, unlike watching, also follows a spreadsheet's save by renaming, a replaced folder and a network drive. */
function stampOf(path: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path);
    return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
  } catch (error) {
    return messageOf(error);
  }
}

/** Reloads the game data after each save, and then calls `onSave`, until the returned function is called. */
export function followGameData(files: GameDataFiles, log: Logger, onSave: () => void): () => void {
  let [seen, tried] = ['', ''];
  const timer = setInterval(() => {
    const before = seen;
    seen = files.paths().map(stampOf).join();
    // Only once the files are at rest, since a program may empty one before it writes it.
    if (seen === tried || seen !== before) return;
    tried = seen;
    void files
      .reload()
      .then((changed) => changed.length > 0 && log.info(`Reloaded ${changed.join(', ')}`))
      .catch((error: unknown) => log.error(messageOf(error)))
      .finally(onSave);
  }, LOOK_MS);
  return () => clearInterval(timer);
}
