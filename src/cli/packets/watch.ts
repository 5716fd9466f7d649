import { type FSWatcher, watch } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { stampOfAll } from '../../plugins/index.js';
import { messageOf } from '../../wire/index.js';
import { findSources } from './files.js';

/** An editor's save is several events. */
const SETTLE_MS = 50;

/**
 * Runs `build` now and whenever a source changes, one run at a time, until the process ends. A failed run is reported
 * and the watch goes on. Folders are watched one by one, which leaves out node_modules and survives saving by rename.
 */
export async function watchSources(paths: string[], build: () => Promise<void>): Promise<never> {
  let built: string | undefined;
  for (;;) {
    let wake = (): void => undefined;
    const changed = new Promise<void>((resolve) => (wake = resolve));
    const watchers: FSWatcher[] = [];
    try {
      for (const folder of findSources(paths).folders) watchers.push(watch(folder, wake).on('error', wake));
      // Listed again now that the folders are watched, so that no new file slips between the two.
      const stamp = stampOfAll(findSources(paths).files);
      if (stamp !== built) {
        built = stamp;
        await build().catch((error: unknown) => console.error(messageOf(error)));
      }
      await changed;
    } catch (error) {
      // A path is gone, as in the middle of a checkout, and no event will say that it is back.
      if (built !== messageOf(error)) console.error((built = messageOf(error)));
    }
    for (const watcher of watchers) watcher.close();
    await setTimeout(SETTLE_MS);
  }
}
