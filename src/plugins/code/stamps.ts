import { statSync } from 'node:fs';
import { messageOf } from '../../wire/index.js';

/** Text that changes whenever the file is saved, replaced or removed. */
export function stampOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return [stats?.ino, stats?.size, stats?.mtimeMs, stats?.ctimeMs].join();
  } catch (error) {
    return messageOf(error);
  }
}

export const stampOfAll = (paths: readonly string[]): string => paths.map((path) => path + stampOf(path)).join();
