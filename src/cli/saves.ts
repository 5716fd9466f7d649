// Notices saves by looking at files. Unlike a watcher, that follows renames, replaced folders, links and network drives.
import { stampOfAll } from '../plugins/index.js';

const LOOK_MS = 75;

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
