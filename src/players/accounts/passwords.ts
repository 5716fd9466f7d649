import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';
import { keyOf } from './names.js';
import { problem } from './problems.js';

const LONGEST = 256;
const HASH_BYTES = 32;
const BLOCK_SIZE = 8;
const PASSES = 3;

/** It names its own cost, so that the setting can change. */
export const passwordHash = z.object({ cost: z.int().min(1).max(20), salt: z.base64(), hash: z.base64().length(44) });
export type PasswordHash = z.output<typeof passwordHash>;

/** It runs on Node's thread pool. Keyboards differ in how they compose a letter, so the text is normalised. */
function derive(password: string, { cost, salt }: Omit<PasswordHash, 'hash'>): Promise<Buffer> {
  const options = { N: 2 ** cost, r: BLOCK_SIZE, p: PASSES, maxmem: Number.MAX_SAFE_INTEGER };
  return new Promise((resolve, reject) =>
    scrypt(password.normalize('NFKC'), Buffer.from(salt, 'base64'), HASH_BYTES, options, (error, hash) =>
      error ? reject(error) : resolve(hash),
    ),
  );
}

export async function hashPassword(password: string, cost: number): Promise<PasswordHash> {
  const salt = randomBytes(16).toString('base64');
  return { cost, salt, hash: (await derive(password, { cost, salt })).toString('base64') };
}

/** It takes the time of `cost` even with no hash or an older, cheaper one, so that its time gives no account away. */
export async function isPassword(password: string, stored: PasswordHash | undefined, cost: number): Promise<boolean> {
  const given = await derive(password, stored ?? { cost, salt: '' });
  for (let step = stored?.cost ?? cost; step < cost; step++) await derive(password, { cost: step, salt: '' });
  return stored !== undefined && timingSafeEqual(given, Buffer.from(stored.hash, 'base64'));
}

/** Throws unless the account with this key may have this password. */
export function checkNewPassword(password: string, key: string, shortest: number): void {
  const { length } = Array.from(password.normalize('NFKC'));
  if (length < shortest || length > LONGEST)
    throw problem('bad_password', `A password has ${shortest} to ${LONGEST} characters.`);
  if (keyOf(password) === key) throw problem('bad_password', 'The password must differ from the name.');
}

/** Sixteen characters in groups, with none that looks like another. */
export function makePassword(): string {
  const letters = Array.from(randomBytes(16), (byte) => 'abcdefghijkmnpqrstuvwxyz23456789'.charAt(byte % 32));
  return letters.join('').replace(/.{4}(?=.)/g, '$&-');
}
