import { z } from 'zod';
import type { Identity } from '../../admission/index.js';
import { followRows, META_TABLE, type CommitWrite, type Store } from '../../store/index.js';
import { refuse, type Refusal } from '../../wire/index.js';
import type { StoredAccount } from './stored-accounts.js';

const PREFIX = 'accounts.ended:';
/** Longer than any ticket or place in a queue lasts. */
const KEEP_MS = 86_400_000;
/** A guest's session goes on when the guest registers, so the two count as one login. */
export const GUEST_LOGIN = 'guest';

const ENDED = refuse('auth', 'Your account has changed. Log in again.');
const ending = z.object({ generation: z.int(), spared: z.string().nullable(), at: z.number() });

/** Ends the logins that an account has had so far. It goes in the commit that changes the account. */
export const endLogins = ({ identity, generation }: StoredAccount, spared: string | null = null): CommitWrite => ({
  table: META_TABLE,
  doc: { id: PREFIX + identity, generation, spared, at: Date.now() },
});

/**
 * A new secret ends an account's tokens, but not the sessions, tickets and places in queues that they have given. Every
 * process hears of those through the store's feed, as it does of bans.
 */
export class EndedLogins {
  readonly #store: Store;
  readonly #endings = new Map<string, z.output<typeof ending> | undefined>();

  constructor(store: Store) {
    this.#store = store;
  }

  follow(signal: AbortSignal, onAdded: () => void): Promise<void> {
    const rows = { prefix: PREFIX, into: this.#endings, onAdded };
    return followRows(this.#store, signal, { ...rows, read: (_, doc) => ending.safeParse(doc).data });
  }

  /** It makes no query. */
  check({ id, guest, account }: Identity): Refusal | undefined {
    const found = this.#endings.get(id);
    const own = guest ? { generation: 0, login: GUEST_LOGIN } : account;
    return found && own && own.generation <= found.generation && own.login !== found.spared ? ENDED : undefined;
  }

  async removeOld(): Promise<void> {
    const old = [...this.#endings].flatMap(([id, found]) =>
      found && found.at < Date.now() - KEEP_MS ? { id: PREFIX + id, expect: { at: found.at } } : [],
    );
    if (old.length > 0) await this.#store.remove(META_TABLE, old);
  }
}
