import { isAbsolute } from 'node:path';
import { parseUrl, urlFault, type DatabaseUrl } from '../urls.js';

/** What a `rethinkdb://` URL says. */
export interface Address extends Omit<DatabaseUrl, 'options'> {
  tls: boolean;
  /** The file of certificates to trust in place of the usual ones. */
  ca: string | undefined;
}

export function parseAddress(text: string): Address {
  const { options, user, ...rest } = parseUrl(text, 28015, ['tls', 'ca', 'fallback']);
  const ca = options.get('ca') ?? undefined;
  if (ca !== undefined && !isAbsolute(ca)) throw urlFault('The URL\'s "ca" must be an absolute path.');
  const tls = options.get('tls')?.toLowerCase() ?? String(ca !== undefined);
  if (tls !== 'true' && (tls !== 'false' || ca))
    throw urlFault('The URL\'s "tls" must be true or, without "ca", false.');
  return { ...rest, user: user || 'admin', tls: tls === 'true', ca };
}
