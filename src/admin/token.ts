import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ADMIN_TOKEN_ID, META_TABLE, writeDurably, type Store } from '../store/index.js';
import { decodeText } from '../text-files/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';

export const TOKEN_FILE = 'admin-token';

export const randomToken = (): string => randomBytes(32).toString('base64url');
const digest = (text: string) => createHash('sha256').update(text).digest();

/** What is stored in place of a random secret. */
export const hashOf = (secret: string): string => digest(secret).toString('base64url');

/** Takes the same time wherever the two differ. */
export const isSameToken = (a: string, b: string): boolean => timingSafeEqual(digest(a), digest(b));

function checked(token: string, source: string): string {
  if (/^[\x21-\x7e]+$/.test(token.trim())) return token.trim();
  throw new RealmgateError('config', `${source} is empty, or holds a space or a letter that a header cannot carry.`);
}

/** A file that cannot be read is not replaced, since the operator's tools hold its token. */
function readToken(file: string): string {
  try {
    return checked(decodeText(readFileSync(file), { file, isLenient: true }), file);
  } catch (error) {
    throw error instanceof RealmgateError
      ? error
      : new RealmgateError('data', `Cannot read ${file}: ${messageOf(error)}`);
  }
}

/** The token that was given; else the one that the processes of a shared store agree on; else the one in `data`. */
export async function findToken(given: string | undefined, store: Store, folder: string | undefined): Promise<string> {
  if (given !== undefined) return checked(given, 'REALMGATE_ADMIN_TOKEN');
  const file = folder && join(folder, TOKEN_FILE);
  const kept = file && existsSync(file) ? readToken(file) : undefined;
  let token = kept ?? randomToken();
  if (store.shared) token = await agreeOn(token, store);
  if (file && kept !== token) await writeDurably(file, `${token}\n`);
  return token;
}

async function agreeOn(proposal: string, store: Store): Promise<string> {
  await store.put(META_TABLE, [{ doc: { id: ADMIN_TOKEN_ID, token: proposal }, expect: 'absent' }]);
  const token = (await store.get(META_TABLE, ADMIN_TOKEN_ID))?.token;
  return checked(typeof token === 'string' ? token : '', `The row ${ADMIN_TOKEN_ID} of ${META_TABLE}`);
}
