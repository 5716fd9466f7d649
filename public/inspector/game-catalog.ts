import { type Catalog, parseCatalog } from '../../src/packets/index.js';

/** The dashboard keeps the token under the same key, so that one sign-in serves both pages. */
const TOKEN_KEY = 'realmgate.token';

export const savedToken = (): string | null => sessionStorage.getItem(TOKEN_KEY);

/** The catalog of the server that served this page. A token that works is kept until the tab closes. */
export async function fetchGameCatalog(token: string): Promise<Catalog> {
  const answer = await fetch('../admin/catalog', { headers: { authorization: `Bearer ${token}` } });
  if (answer.status === 401) {
    sessionStorage.removeItem(TOKEN_KEY);
    throw new Error('The server refused that admin token.');
  }
  if (!answer.ok) throw new Error(`The server answered ${answer.status} when asked for its catalog.`);
  const catalog = parseCatalog(await answer.text());
  sessionStorage.setItem(TOKEN_KEY, token);
  return catalog;
}
