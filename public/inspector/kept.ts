// What the page keeps in the browser's own database, so that a reload loses nothing.
import { createStore, delMany, getMany, keys, set } from 'idb-keyval';
import { messageOf } from '../../src/wire/index.js';
import { byId } from './dom.js';

// Sites that are opened from disk share an origin, so the name has the page's folder in it.
const store = createStore(`realmgate ${location.pathname.replace(/[^/]*$/, '')}`, 'kept');

/** The page works without it, as in a browser that is full or allows no storage. */
async function attempt<T>(run: () => Promise<T>): Promise<T | undefined> {
  try {
    return await run();
  } catch (error) {
    const reason = error instanceof DOMException ? error.name : messageOf(error);
    byId('storage-error', HTMLElement).textContent = `This browser cannot keep everything for a reload (${reason}).`;
    return undefined;
  }
}

export const keep = (key: string, value: unknown) => attempt(() => set(key, value, store));

export const forget = (some: string[]) => attempt(() => delMany(some, store));

/** In their alphabet's order. */
const keptKeys = async (prefix: string): Promise<string[]> =>
  ((await attempt(() => keys<string>(store))) ?? []).filter((key) => key.startsWith(prefix));

export async function keptValues<T>(prefix: string): Promise<T[]> {
  const some = await keptKeys(prefix);
  return ((await attempt(() => getMany<T | undefined>(some, store))) ?? []).filter((value) => value !== undefined);
}
