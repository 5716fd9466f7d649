import { SignJWT } from 'jose';
import { inParallel } from './workloads.js';

export const AUTH = { jwt: { secret: 'a-secret-for-the-benchmarks-0123456789' } };

export const tokenOf = (n) =>
  new SignJWT()
    .setProtectedHeader({ alg: 'HS256' })
    .setSubject(`player-${n}`)
    .setExpirationTime('1h')
    .sign(Buffer.from(AUTH.jwt.secret));

/** The tokens of `player-0` and those after. */
export const tokensFor = (count) => inParallel(count, 50, tokenOf);
