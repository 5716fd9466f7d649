import { isAbsolute } from 'node:path';
import { parseUrl, serverOf, urlFault, type DatabaseUrl, type Server } from '../urls.js';

export interface Tls {
  verifies: 'nothing' | 'issuer' | 'issuer and name';
  bindsChannel: boolean;
  /** Paths, under the names of their options. */
  sslrootcert: string | undefined;
  sslcert: string | undefined;
  sslkey: string | undefined;
}

/** What a `postgres://` URL says. */
export interface Address extends Omit<DatabaseUrl, 'options'> {
  schema: string;
  /** The way round a pooler, for the one connection that needs a session of its own. */
  direct: Server | undefined;
  tls: Tls | undefined;
}

const PORT = 5432;
const OPTIONS = ['sslmode', 'sslrootcert', 'sslcert', 'sslkey', 'channel_binding', 'schema', 'direct', 'fallback'];

/** Unlike in libpq, `require` verifies the server, since whoever can pose as the database is an operator. */
const SSL_MODES = new Map<string, Tls['verifies'] | undefined>([
  ['disable', undefined],
  ['require', 'issuer and name'],
  ['verify-full', 'issuer and name'],
  ['verify-ca', 'issuer'],
  ['no-verify', 'nothing'],
]);

export function parseAddress(text: string): Address {
  const { options, user, ...rest } = parseUrl(text, PORT, OPTIONS);
  const schema = options.get('schema') ?? 'realmgate';
  if (!/^[a-z_][a-z\d_]{0,62}$/.test(schema))
    throw urlFault('The URL\'s "schema" is 1 to 63 small letters, digits or underscores, and begins with no digit.');
  const direct = options.get('direct');
  if (direct !== null && rest.servers.length > 1) throw urlFault('The URL may have "direct" or "fallback", not both.');
  return {
    ...rest,
    user: user || 'postgres',
    schema,
    direct: direct === null ? undefined : serverOf(direct, PORT),
    tls: tlsOf(options),
  };
}

function tlsOf(options: URLSearchParams): Tls | undefined {
  const [sslrootcert, sslcert, sslkey] = ['sslrootcert', 'sslcert', 'sslkey'].map((name) => {
    const path = options.get(name);
    if (path === null || (name === 'sslrootcert' && path === 'system')) return undefined;
    if (isAbsolute(path)) return path;
    throw urlFault(`The URL's "${name}" must be an absolute path.`);
  });
  const bindsChannel = options.get('channel_binding') === 'require';
  const needsTls = bindsChannel || options.has('sslrootcert') || options.has('sslcert');
  const mode = options.get('sslmode')?.toLowerCase() ?? (needsTls ? 'require' : 'disable');
  if (!SSL_MODES.has(mode)) throw urlFault(`The URL's "sslmode" must be one of ${[...SSL_MODES.keys()].join(', ')}.`);
  const verifies = SSL_MODES.get(mode);
  if (!verifies && needsTls) throw urlFault('The URL has options for TLS, which its "sslmode" turns off.');
  if (!sslcert !== !sslkey) throw urlFault('The URL needs both "sslcert" and "sslkey", or neither.');
  // Anyone can get a certificate from a public issuer.
  if (verifies === 'issuer' && !sslrootcert) throw urlFault('With sslmode=verify-ca, the URL needs "sslrootcert".');
  // The driver binds the channel only if the server offers that, so an impostor must be kept out by its certificate.
  if (verifies === 'nothing' && bindsChannel) throw urlFault('With sslmode=no-verify, leave out "channel_binding".');
  return verifies && { verifies, bindsChannel, sslrootcert, sslcert, sslkey };
}
