import type { Identity } from '../../admission/index.js';
import { defineService } from '../../plugins/index.js';
import type { Refusal } from '../../wire/index.js';

/** An account, without its secrets. */
export interface Account {
  /** The id of its identity. An account that has a guest's progress has that guest's id. */
  id: string;
  /** As it was registered. */
  name: string;
  created_at: string;
  /** When its password was last given, and from where. */
  last_login_at: string | null;
  last_address: string | null;
}

/** Names and passwords. Wherever a name is given, its letter case and Unicode form do not count. */
export interface Accounts {
  /**
   * Checks a password under the limits on guessing. `from` is the session or the application that has sent it. Give the
   * identity to `players.login`, or return it from `players.verify`.
   */
  check(name: string, password: string, from: { address: string; exempt?: boolean }): Promise<Identity | Refusal>;
  /** Makes an account, even if clients may not register. It rejects with `conflict` if the name is taken. */
  create(name: string, password: string): Promise<Account>;
  find(name: string): Promise<Account | undefined>;
  /** Sets a password without asking for the old one, and ends all of the account's logins. */
  setPassword(name: string, password: string): Promise<Account>;
  /** Ends the account's logins and frees its name. Its players stay. */
  delete(name: string): Promise<Account>;
  /** The id under which someone from your login service plays: their own, unless it has been linked to a guest's. */
  idOf(subject: string): Promise<string>;
}

export const Accounts = defineService<Accounts>('realmgate.accounts');
