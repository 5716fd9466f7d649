import { randomBytes } from 'node:crypto';
import { subscriberOf, type ClientAddress } from '../../net/index.js';
import type { CommitWrite, Store } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';
import { ACCOUNT_PREFIX } from '../login/identities.js';
import type { AccountSettings } from '../settings.js';
import { endLogins, GUEST_LOGIN } from './ended-logins.js';
import type { GuessLimits } from './guess-limits.js';
import { HashQueue } from './hash-queue.js';
import { checkUnlinked } from './links.js';
import { checkName, keyOf } from './names.js';
import { checkNewPassword, hashPassword, isPassword, type PasswordHash } from './passwords.js';
import { problem } from './problems.js';
import { patchAccount, readAccount, writes, type StoredAccount } from './stored-accounts.js';
import type { Authenticated } from './tokens.js';

const randomHex = (bytes: number) => randomBytes(bytes).toString('hex');
const wrongPassword = () => problem('wrong_password', 'The name or the password is wrong.');
const seenFrom = ({ address }: ClientAddress) => ({ last_login_at: new Date().toISOString(), last_address: address });

/** An account's life, in order: it is made, logged in to, given new passwords and deleted. */
export class PasswordAccounts {
  readonly #store: Store;
  readonly #settings: AccountSettings;
  readonly #guesses: GuessLimits;
  readonly #queue = new HashQueue();

  constructor(store: Store, settings: AccountSettings, guesses: GuessLimits) {
    this.#store = store;
    this.#settings = settings;
    this.#guesses = guesses;
  }

  /** With a guest's id, the account takes that id, and so all that the guest has. */
  async register(typed: string, password: string, from?: ClientAddress, guest?: string): Promise<Authenticated> {
    const { name, key } = checkName(typed);
    checkNewPassword(password, key, this.#settings.shortest_password);
    let hash: PasswordHash | undefined;
    for (;;) {
      if (guest) await checkUnlinked(this.#store, guest);
      if (await readAccount(this.#store, key)) throw problem('name_taken', 'That name is taken.');
      const account = {
        key,
        name,
        identity: guest ?? ACCOUNT_PREFIX + randomHex(12),
        password: (hash ??= await this.#hash(password, from)),
        generation: 1,
        secret: randomHex(32),
        created_at: new Date().toISOString(),
        ...(from ? seenFrom(from) : { last_login_at: null, last_address: null }),
      };
      if (await this.#store.commit([writes.account(account), writes.idUse(account.identity, { account: key })]))
        return { account, login: guest ? GUEST_LOGIN : randomHex(8) };
    }
  }

  async logIn(name: string, password: string, from: ClientAddress): Promise<Authenticated> {
    const key = keyOf(name);
    const found = await readAccount(this.#store, key);
    // The owner's last address has guesses of its own, so that strangers cannot lock the owner out.
    const isOwner = subscriberOf(from.address) === subscriberOf(found?.last_address ?? '');
    const isRight = await this.#guess(key, found, isOwner, password, from);
    if (!found || !isRight) throw wrongPassword();
    const isOutdated = found.password.cost < this.#settings.hash_cost;
    const fields = { ...seenFrom(from), ...(isOutdated && { password: await this.#hash(password, from) }) };
    const account = await patchAccount(this.#store, found, fields);
    if (!account) throw wrongPassword();
    return { account, login: randomHex(8) };
  }

  /** Ends every login but the one that asks. */
  async changePassword(
    { account, login }: Authenticated,
    [old, next]: [string, string],
    from: ClientAddress,
  ): Promise<Authenticated> {
    checkNewPassword(next, account.key, this.#settings.shortest_password);
    if (!(await this.#guess(account.key, account, true, old, from))) throw wrongPassword();
    const changed = withPassword({ ...account, ...seenFrom(from) }, await this.#hash(next, from));
    if (await this.#store.commit([writes.account(changed, account), endLogins(account, login)]))
      return { account: changed, login };
    throw wrongPassword();
  }

  async setPassword(name: string, password: string): Promise<StoredAccount> {
    checkNewPassword(password, (await this.get(name)).key, this.#settings.shortest_password);
    const hash = await this.#hash(password);
    return this.#endLoginsWith(name, (account) => [writes.account(withPassword(account, hash), account)]);
  }

  delete(name: string): Promise<StoredAccount> {
    return this.#endLoginsWith(name, (account) => {
      const { identity } = account;
      const id = identity.startsWith(ACCOUNT_PREFIX) ? writes.freedId(identity) : writes.retiredId(identity);
      return [writes.noAccount(account), id];
    });
  }

  async get(name: string): Promise<StoredAccount> {
    const account = await readAccount(this.#store, keyOf(name));
    if (account) return account;
    throw new RealmgateError('not_found', `There is no account ${JSON.stringify(name)}.`);
  }

  async #endLoginsWith(name: string, change: (account: StoredAccount) => CommitWrite[]): Promise<StoredAccount> {
    for (;;) {
      const account = await this.get(name);
      if (await this.#store.commit([...change(account), endLogins(account)])) return account;
    }
  }

  /** A name that has no account costs the same work, and meets the same limits. A new password starts a new count. */
  #guess(
    key: string | undefined,
    account: StoredAccount | undefined,
    isOwner: boolean,
    password: string,
    from: ClientAddress,
  ): Promise<boolean> {
    const target = JSON.stringify([key, account?.generation ?? 1, isOwner]);
    const isRight = () => isPassword(password, account?.password, this.#settings.hash_cost);
    return this.#inTurn(from, () => this.#guesses.guess(target, from, isRight));
  }

  #hash(password: string, from?: ClientAddress): Promise<PasswordHash> {
    return this.#inTurn(from, () => hashPassword(password, this.#settings.hash_cost));
  }

  #inTurn<Result>(from: ClientAddress | undefined, task: () => Promise<Result>): Promise<Result> {
    return this.#queue.run(subscriberOf(from?.address ?? ''), task);
  }
}

const withPassword = (account: StoredAccount, password: PasswordHash): StoredAccount => ({
  ...account,
  password,
  generation: account.generation + 1,
  secret: randomHex(32),
});
