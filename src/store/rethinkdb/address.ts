import { isAbsolute } from 'node:path';
import { RealmgateError, suggest } from '../../wire/index.js';

export interface Server {
  host: string;
  port: number;
}

/** What a `rethinkdb://` URL says. */
export interface Address {
  /** Servers of one cluster, tried in turn. */
  servers: [Server, ...Server[]];
  database: string;
  user: string;
  password: string;
  tls: boolean;
  /** The file of certificates to trust in place of the usual ones. */
  ca: string | undefined;
}

const OPTIONS = ['tls', 'ca', 'fallback'];
const ESCAPING = 'In a password, write / ? # % as %2F %3F %23 %25.';

// No message here quotes the URL: in one that is mistyped, any part may be the password.
const fault = (message: string) => new RealmgateError('config', message);

export function parseAddress(text: string): Address {
  if (!/^\s*rethinkdb:\/\//i.test(text))
    throw fault(
      'Expected "memory" or rethinkdb://user:password@host:port/database. Leave it out for the embedded store.',
    );
  const url = URL.parse(text);
  if (!url?.hostname || url.hash)
    throw fault(`The URL is not rethinkdb://user:password@host:port/database. ${ESCAPING}`);
  const database = /^\/([\w-]+)\/?$/.exec(url.pathname)?.[1];
  if (!database) throw fault(`The URL must end in a database's name, of letters, digits, _ and -. ${ESCAPING}`);
  const options = url.searchParams;
  for (const name of options.keys())
    if (!OPTIONS.includes(name)) throw fault(`The URL's options are ${OPTIONS.join(', ')}.${suggest(name, OPTIONS)}`);
  const ca = options.get('ca') ?? undefined;
  if (ca !== undefined && !isAbsolute(ca)) throw fault('The URL\'s "ca" must be an absolute path.');
  const tls = options.get('tls')?.toLowerCase() ?? String(ca !== undefined);
  if (tls !== 'true' && (tls !== 'false' || ca)) throw fault('The URL\'s "tls" must be true or, without "ca", false.');
  return {
    servers: [serverOf(url.host), ...options.getAll('fallback').map(serverOf)],
    database,
    user: decode(url.username) || 'admin',
    password: decode(url.password),
    tls: tls === 'true',
    ca,
  };
}

function serverOf(text: string): Server {
  const url = URL.parse(`rethinkdb://${text}`);
  if (!url?.hostname || url.host !== text || text.includes(','))
    throw fault('Give each server as host or host:port, and each one after the first as ?fallback=host:port.');
  return { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || 28015) };
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw fault(`The URL's user or password has a stray %. ${ESCAPING}`);
  }
}
