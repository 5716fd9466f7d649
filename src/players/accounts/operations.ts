import { z } from 'zod';
import { ban } from '../../admission/index.js';
import { defineOperation, type Operations } from '../../plugins/index.js';
import type { Components } from '../components.js';
import { playerId } from '../data/document.js';
import { foldName, playersOwnedBy } from '../transactions/characters.js';
import { unlink } from './links.js';
import type { PasswordAccounts } from './password-accounts.js';
import { makePassword } from './passwords.js';
import { readAccount, readAccounts, readIdUse, withoutSecrets, type StoredAccount } from './stored-accounts.js';

const name = playerId;
const password = z.string().optional().describe('Left out: a random one, which the answer shows.');

const account = z.object({
  name: z.string(),
  id: z.string().describe('The id of its identity. Use it to ban the account.'),
  created_at: z.string(),
  last_login_at: z.string().nullable().describe('When its password was last given.'),
  last_address: z.string().nullable(),
  ban: ban.nullable(),
});
const withPassword = account.extend({ password: z.string().optional().describe('Only a random one is shown.') });

export const accountOperations = {
  listAccounts: defineOperation({
    route: 'GET /admin/auth/accounts',
    commands: { accounts: { usage: '[search...]', columns: ['name', 'id', 'last_login_at', 'ban'], yields: true } },
    summary: 'Lists accounts by name, a page at a time',
    input: z.strictObject({
      search: name.or(z.literal('')).default('').describe("The start of a name, or an identity's whole id."),
      after: name.optional().describe('The last name of the page before.'),
      limit: z.coerce.number().int().min(1).max(1000).default(100),
    }),
    output: z.array(account),
  }),
  getAccount: defineOperation({
    route: 'GET /admin/auth/accounts/:name',
    commands: { account: { usage: '<name...>', yields: true } },
    summary: 'Looks up an account and its players',
    input: z.strictObject({ name }),
    output: account.extend({ players: z.array(z.string()) }),
  }),
  createAccount: defineOperation({
    route: 'POST /admin/auth/accounts',
    commands: { 'add-account': { usage: '<name...>', yields: true } },
    summary: 'Makes an account, even if clients may not register',
    input: z.strictObject({ name, password }),
    output: withPassword,
  }),
  resetPassword: defineOperation({
    route: 'POST /admin/auth/accounts/:name/reset',
    commands: { 'reset-password': { usage: '<name...>', yields: true } },
    summary: 'Gives an account a new password, and ends all of its logins',
    input: z.strictObject({ name, password }),
    output: withPassword,
  }),
  deleteAccount: defineOperation({
    route: 'DELETE /admin/auth/accounts/:name',
    commands: { 'delete-account': { usage: '<name...>', yields: true } },
    summary: 'Deletes an account and ends its logins. Its players stay',
    input: z.strictObject({ name }),
    output: account,
  }),
  unlinkGuest: defineOperation({
    route: 'DELETE /admin/auth/links/:subject',
    summary: 'Parts an identity from the guest that it was linked to, whose token then works again',
    input: z.strictObject({ subject: playerId.describe('Its id at the login service.') }),
    output: z.object({ subject: z.string(), guest: z.string() }),
  }),
};

export function handleAccountOperations(
  operations: Operations,
  { store, bans }: Components,
  accounts: PasswordAccounts,
): void {
  const shown = (stored: StoredAccount) => ({ ...withoutSecrets(stored), ban: bans.get(stored.identity) ?? null });

  async function withNewPassword(given: string | undefined, set: (password: string) => Promise<StoredAccount>) {
    const password = given ?? makePassword();
    return { ...shown(await set(password)), ...(given === undefined && { password }) };
  }

  operations.handle(accountOperations.listAccounts, async ({ search, after, limit }) => {
    // No name has a colon, and every account's id has one.
    if (search.includes(':')) {
      const found = await readAccount(store, (await readIdUse(store, search.trim()))?.account);
      return found && after === undefined ? [shown(found)] : [];
    }
    return (await readAccounts(store, { prefix: foldName(search), after: after && foldName(after), limit })).map(shown);
  });
  operations.handle(accountOperations.getAccount, async ({ name }) => {
    const found = await accounts.get(name);
    return { ...shown(found), players: await playersOwnedBy(store, found.identity) };
  });
  operations.handle(accountOperations.createAccount, ({ name, password }) =>
    withNewPassword(password, async (chosen) => (await accounts.register(name, chosen)).account),
  );
  operations.handle(accountOperations.resetPassword, ({ name, password }) =>
    withNewPassword(password, (chosen) => accounts.setPassword(name, chosen)),
  );
  operations.handle(accountOperations.deleteAccount, async ({ name }) => shown(await accounts.delete(name)));
  operations.handle(accountOperations.unlinkGuest, async ({ subject }) => ({
    subject,
    guest: await unlink(store, subject),
  }));
}
