// Notices saves by looking at files. Unlike a watcher, that follows renames, replaced folders, links and network drives.
import { statSync } from 'node:fs';
import { messageOf } from '../wire/index.js';

const LOOK_MS = 75;

export function stampOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return [stats?.ino, stats?.size, stats?.mtimeMs, stats?.ctimeMs].join();
  } catch (error) {
    return messageOf(error);
  }
}

export const stampOfAll = (paths: readonly string[]): string => paths.map((path) => path + stampOf(path)).join();

/**
 * Calls `onSave` at first and then after each change, until the returned function is called. It waits until the files
 * are at rest, since a program may empty one before it writes it, and a checkout changes many.
 */
export function followSaves(paths: () => readonly string[], onSave: () => void): () => void {
  let seen: string | undefined;
  let handled: string | undefined;
  const timer = setInterval(() => {
    const before = seen;
    seen = stampOfAll(paths());
    if (seen === handled || seen !== before) return;
    handled = seen;
    onSave();
  }, LOOK_MS);
  return () => clearInterval(timer);
}
