import { type Catalog, catalogOf, parseCatalog } from '../../src/packets/index.js';
import { call, codeOf, forgetToken, TOKEN_KEY } from '../admin-api.js';

/** The catalog of the server that served this page. A token that works is kept until the tab closes. */
export async function fetchGameCatalog(token: string): Promise<Catalog> {
  const catalog = await call<object>('GET admin/catalog', undefined, token).catch((cause: unknown) => {
    // No process runs a game just now.
    if (codeOf(cause) === 'not_found') return catalogOf([]);
    if (codeOf(cause) !== 'unauthorized') throw cause;
    forgetToken();
    throw new Error('The server refused that admin token.', { cause });
  });
  sessionStorage.setItem(TOKEN_KEY, token);
  return parseCatalog(JSON.stringify(catalog));
}
