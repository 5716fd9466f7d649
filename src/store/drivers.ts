// A driver is slow to load, so a start loads only those that it needs. Call these at a start and never later: Node
// remembers an import that failed for want of a file descriptor.
import type { BuiltInStore, Exportable, Snapshots } from './built-in-store.js';
import { databaseOf } from './urls.js';

/** Opens the database at `url`, or with none, the embedded store in `folder`. */
export async function openStore(
  url: string | undefined,
  folder: string,
  options: { signal?: AbortSignal; readOnly?: boolean },
): Promise<BuiltInStore & Exportable> {
  if (url === undefined) return (await import('./embedded/embedded-store.js')).EmbeddedStore.open(folder);
  if (databaseOf(url) === 'postgres')
    return (await import('./postgres/postgres-store.js')).PostgresStore.open(url, options);
  return (await import('./rethinkdb/rethink-store.js')).RethinkStore.open(url, options);
}

/** Opens a store that may be in use, and changes nothing in it. */
export async function openForExport(url: string | undefined, folder: string): Promise<Snapshots> {
  if (url !== undefined) return openStore(url, folder, { readOnly: true });
  return (await import('./embedded/embedded-snapshot.js')).EmbeddedSnapshot.open(folder);
}

/** Takes the `data` folder, until the returned function is called. The lock is LMDB's, whatever the store. */
export async function holdFolder(folder: string): Promise<() => Promise<void>> {
  return (await import('./embedded/folder-lock.js')).lockFolder(folder);
}
