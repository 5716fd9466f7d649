import type { JWTPayload, JWTVerifyGetKey, JWTVerifyOptions } from 'jose';
import { z } from 'zod';
import type { ThrottledLog } from '../../plugins/index.js';
import { refuse, type Refusal } from '../../wire/index.js';
import type { Credentials } from '../players.js';

type Key = CryptoKey | Uint8Array | JWTVerifyGetKey;

const BY_SECRET = ['HS256', 'HS384', 'HS512'];
const BY_KEY = ['RS256', 'RS384', 'RS512', 'PS256', 'PS384', 'PS512', 'ES256', 'ES384', 'ES512', 'EdDSA', 'Ed25519'];
/** One token lets its holder try secrets offline, at billions a second. RFC 7518 asks for this many bytes. */
const SECRET_BYTES = 32;
/** Long enough, and printed in every tutorial. */
const WELL_KNOWN = ['a-string-secret-at-least-256-bits-long', 'qwertyuiopasdfghjklzxcvbnm123456'];

/** A fresh token is used at once, so the login service's clock need only be a little ahead for it to seem early. */
const EARLY_SECONDS = 60;

const secret = z
  .string()
  .refine(
    (text) => Buffer.byteLength(text) >= SECRET_BYTES && !WELL_KNOWN.includes(text),
    `This secret can be guessed. Use at least ${SECRET_BYTES} random bytes, as from "openssl rand -hex 32"`,
  )
  .refine(
    (text) => !text.includes('-----BEGIN'),
    'A public key is no secret. Publish it as a key set, and set jwks_url',
  );

const names = z.union([z.string().min(1), z.array(z.string().min(1)).min(1)]).optional();

const NEEDS_ISSUER =
  'A login service may sign for its other customers with the same keys. With jwks_url, set this to the "iss" of your tokens';

export const jwtSettings = z
  .strictObject({
    secret: secret.optional(),
    jwks_url: z.url({ protocol: /^https?$/ }).optional(),
    algorithms: z.array(z.string()).min(1).optional(),
    issuer: names,
    audience: names,
    leeway_seconds: z.number().min(0).max(600).default(0),
  })
  .superRefine(({ secret, jwks_url, issuer, algorithms = [] }, context) => {
    if ((secret === undefined) === (jwks_url === undefined)) return context.addIssue('Set either secret or jwks_url');
    if (jwks_url && !issuer) context.addIssue({ code: 'custom', path: ['issuer'], message: NEEDS_ISSUER });
    const [key, known] = secret === undefined ? ['jwks_url', BY_KEY] : ['secret', BY_SECRET];
    if (algorithms.every((name) => known.includes(name))) return;
    context.addIssue({ code: 'custom', path: ['algorithms'], message: `With ${key}, choose from ${known.join(', ')}` });
  });

export const BAD_TOKEN = Object.freeze(refuse('auth', 'Your login is not valid.'));
export const EXPIRED = Object.freeze(refuse('auth', 'Your login has expired. Log in again.'));
/** Faults of the key set. Any other of jose's is the token's. */
const NOT_THE_TOKEN = ['ERR_JOSE_GENERIC', 'ERR_JWKS_TIMEOUT', 'ERR_JWKS_INVALID', 'ERR_JWK_INVALID'];

/** Importing a secret costs more than a check, so it is done once. An imported key serves only one algorithm. */
function keyOf(secret: string, [only, ...others]: string[]): Key | Promise<Key> {
  const bytes = Buffer.from(secret);
  if (!only || others.length > 0) return bytes;
  return crypto.subtle.importKey('raw', bytes, { name: 'HMAC', hash: `SHA-${only.slice(2)}` }, false, ['verify']);
}

/** Only a token whose signature is good gets here, so its claim is the login service's word. */
const mismatch = (payload: JWTPayload, claim: 'iss' | 'aud') =>
  `Its "${claim}" is ${JSON.stringify(payload[claim] ?? null)}. If such tokens are meant for this game, ` +
  `auth.jwt.${claim === 'iss' ? 'issuer' : 'audience'} must name it`;

const badSubject = (sub: unknown) =>
  typeof sub === 'number' && Math.abs(sub) > Number.MAX_SAFE_INTEGER
    ? 'Its "sub" is a number too large to be read exactly. Have the login service write it as a string'
    : 'Its "sub" is neither a string nor a whole number';

/** A token that names no key may be signed with any of the set. */
async function verifiedClaims(
  jose: typeof import('jose'),
  token: string,
  key: Key,
  options: JWTVerifyOptions,
): Promise<JWTPayload> {
  try {
    return (await jose.jwtVerify(token, key, options)).payload;
  } catch (error) {
    if (!(error instanceof jose.errors.JWKSMultipleMatchingKeys)) throw error;
    for await (const candidate of error) {
      try {
        return (await jose.jwtVerify(token, candidate, options)).payload;
      } catch (failure) {
        if (!(failure instanceof jose.errors.JWSSignatureVerificationFailed)) throw failure;
      }
    }
    throw new jose.errors.JWSSignatureVerificationFailed();
  }
}

/** Gives a function that verifies a token. It rejects if the keys cannot be had. */
export function jwtVerifier(
  settings: z.output<typeof jwtSettings>,
  warn: ThrottledLog,
): (token: string) => Promise<Credentials | Refusal> {
  const { secret = '', jwks_url, issuer, audience, leeway_seconds } = settings;
  const { algorithms = jwks_url ? BY_KEY : ['HS256'] } = settings;
  const library = import('jose');
  let key: Key | Promise<Key> | undefined;
  if (jwks_url) key = import('./key-set.js').then(({ remoteKeySet }) => remoteKeySet(jwks_url, warn));
  const clockTolerance = Math.max(leeway_seconds, EARLY_SECONDS);
  const options = { algorithms, issuer, audience, clockTolerance, requiredClaims: ['sub', 'exp'] };

  function refused(cause: string, refusal = BAD_TOKEN): Refusal {
    warn({ cause }, 'Refused a token');
    return refusal;
  }

  return async (token) => {
    const jose = await library;
    const { errors } = jose;
    try {
      const claims = await verifiedClaims(jose, token, await (key ??= keyOf(secret, algorithms)), options);
      // jose has one tolerance for both ends of a token's life.
      if ((claims.exp ?? 0) <= Math.floor(Date.now() / 1000) - leeway_seconds)
        return refused('It has expired', EXPIRED);
      // As RFC 7519 asks. jose looks at `aud` only when it is given an audience.
      if (audience === undefined && claims.aud !== undefined) return refused(mismatch(claims, 'aud'));
      // Many login services put a row's number there.
      const sub: unknown = claims.sub;
      return typeof sub === 'string' || Number.isSafeInteger(sub)
        ? { id: String(sub), claims }
        : refused(badSubject(sub));
    } catch (error) {
      if (!(error instanceof errors.JOSEError) || NOT_THE_TOKEN.includes(error.code)) throw error;
      if (error instanceof errors.JWTExpired) return refused('It has expired', EXPIRED);
      const isMismatch = error instanceof errors.JWTClaimValidationFailed && error.reason === 'check_failed';
      return refused(
        isMismatch && (error.claim === 'iss' || error.claim === 'aud')
          ? mismatch(error.payload, error.claim)
          : error.message,
      );
    }
  };
}
