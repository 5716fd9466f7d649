// What the URLs of all databases have in common. No message here quotes the URL: in one that is mistyped, any part may
// be the password.
import { RealmgateError, suggest } from '../wire/index.js';

export interface Server {
  host: string;
  port: number;
}

export interface DatabaseUrl {
  /** Tried in turn. */
  servers: [Server, ...Server[]];
  database: string;
  user: string;
  password: string;
  options: URLSearchParams;
}

const ESCAPING = 'In a password, write / ? # % as %2F %3F %23 %25.';

export const urlFault = (message: string): RealmgateError => new RealmgateError('config', message);

export const nameOf = ({ host, port }: Server): string => `${host}:${port}`;

/** Which database a `store` setting names. */
export function databaseOf(text: string): 'postgres' | 'rethinkdb' {
  if (/^\s*postgres(ql)?:\/\//i.test(text)) return 'postgres';
  if (/^\s*rethinkdb:\/\//i.test(text)) return 'rethinkdb';
  throw urlFault(
    'Expected "memory", or postgres:// or rethinkdb:// and then user:password@host:port/database. Leave it out for the embedded store.',
  );
}

export function parseUrl(text: string, usualPort: number, known: string[]): DatabaseUrl {
  const scheme = databaseOf(text);
  const url = URL.parse(text);
  if (!url?.hostname || url.hash)
    throw urlFault(`The URL is not ${scheme}://user:password@host:port/database. ${ESCAPING}`);
  const database = /^\/([\w-]+)\/?$/.exec(url.pathname)?.[1];
  if (!database) throw urlFault(`The URL must end in a database's name, of letters, digits, _ and -. ${ESCAPING}`);
  const options = url.searchParams;
  for (const name of options.keys())
    if (!known.includes(name)) throw urlFault(`The URL's options are ${known.join(', ')}.${suggest(name, known)}`);
  return {
    servers: [serverOf(url.host, usualPort), ...options.getAll('fallback').map((one) => serverOf(one, usualPort))],
    database,
    user: decode(url.username),
    password: decode(url.password),
    options,
  };
}

export function serverOf(text: string, usualPort: number): Server {
  const url = URL.parse(`db://${text}`);
  if (!url?.hostname || url.host !== text || text.includes(','))
    throw urlFault('Give each server as host or host:port, and each one after the first as ?fallback=host:port.');
  return { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || usualPort) };
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw urlFault(`The URL's user or password has a stray %. ${ESCAPING}`);
  }
}
