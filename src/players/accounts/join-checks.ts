import type { Store } from '../../store/index.js';
import { refuse } from '../../wire/index.js';
import type { AccountChecks } from '../login/identities.js';
import { BAD_TOKEN } from '../login/jwt.js';
import type { EndedLogins } from './ended-logins.js';
import { keyOf } from './names.js';
import { readAccount, readIdUse } from './stored-accounts.js';
import { identityOf, readToken } from './tokens.js';

const LINKED = {
  ...refuse('auth', 'This guest belongs to a login now. Log in to play on.'),
  problem: 'already_linked',
} as const;

/** What accounts add to a join: one read of the store, whichever way the client is identified. */
export const joinChecks = (store: Store, ended: EndedLogins): AccountChecks => ({
  async verifyToken(token) {
    const found = await readToken(store, token);
    return 'status' in found ? found : identityOf(found);
  },

  checkGuest: async (guest) => ((await readIdUse(store, guest.id)) ? LINKED : guest),

  async identityOf({ id, claims = {}, account: given }) {
    if (!given?.login) {
      const guest = (await readIdUse(store, id))?.guest;
      return guest ? { id: guest, claims, subject: id } : { id, claims };
    }
    // A plugin may have kept the result of `accounts.check` since before the password changed.
    const account = await readAccount(store, keyOf(given.name));
    if (account?.identity !== id || account.generation !== given.generation) return BAD_TOKEN;
    return { ...identityOf({ account, login: given.login }), claims };
  },

  checkEnded: (identity) => ended.check(identity),
});
