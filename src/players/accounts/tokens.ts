// An account's token is `account:<key>.<login>.<expiry>.<signature>`, signed with that account's own secret.
import { createHmac, timingSafeEqual } from 'node:crypto';
import type { Identity } from '../../admission/index.js';
import type { Store } from '../../store/index.js';
import type { AccountLogin, Refusal } from '../../wire/index.js';
import { ACCOUNT_PREFIX } from '../login/identities.js';
import { BAD_TOKEN, EXPIRED } from '../login/jwt.js';
import { readAccount, type StoredAccount } from './stored-accounts.js';

const TOKEN = new RegExp(`^(${ACCOUNT_PREFIX}([\\w-]{1,1024})\\.(\\w+)\\.(\\d+))\\.([\\w-]{43})$`);

const sign = (text: string, { secret }: StoredAccount) => createHmac('sha256', secret).update(text).digest('base64url');

/** An account, and the id of one time that its password was given. */
export interface Authenticated {
  account: StoredAccount;
  login: string;
}

export const identityOf = ({ account: { identity, name, generation }, login }: Authenticated): Identity => ({
  id: identity,
  claims: {},
  account: { name, generation, login },
});

export function issueToken({ account, login }: Authenticated, days: number): AccountLogin {
  const expiry = Math.round(Date.now() + days * 86_400_000);
  const text = `${ACCOUNT_PREFIX}${Buffer.from(account.key).toString('base64url')}.${login}.${expiry}`;
  const token = `${text}.${sign(text, account)}`;
  return { id: account.identity, name: account.name, token, expires: new Date(expiry).toISOString() };
}

export async function readToken(store: Store, token: string): Promise<Authenticated | Refusal> {
  const [, text = '', key, login = '', expiry, signature = ''] = TOKEN.exec(token) ?? [];
  const account = await readAccount(store, key && Buffer.from(key, 'base64url').toString());
  if (!account || !timingSafeEqual(Buffer.from(signature), Buffer.from(sign(text, account)))) return BAD_TOKEN;
  return Number(expiry) > Date.now() ? { account, login } : EXPIRED;
}
