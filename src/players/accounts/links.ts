// A link moves no data. The identity takes the guest's id, so players, rankings, records and bans all stay as they are.
import type { Identity } from '../../admission/index.js';
import type { Store } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';
import { GUEST_PREFIX } from '../login/guests.js';
import { playersOwnedBy } from '../transactions/characters.js';
import { endLogins } from './ended-logins.js';
import { keyOf } from './names.js';
import { problem } from './problems.js';
import { readAccount, readIdUse, writes } from './stored-accounts.js';

const alreadyLinked = () => problem('already_linked', 'This guest belongs to a login already. Log in to play on.');
const hasProgress = () => problem('has_progress', "This login has progress of its own, so it cannot take a guest's.");

export async function checkUnlinked(store: Store, guest: string): Promise<void> {
  if (await readIdUse(store, guest)) throw alreadyLinked();
}

/** Gives a guest's id to an account, or to an identity from a login service, that has not played yet. */
export async function link(store: Store, guest: string, { id, account: login }: Identity): Promise<void> {
  // A request that comes twice.
  if (id === guest) return;
  await checkUnlinked(store, guest);
  if (id.startsWith(GUEST_PREFIX) || (await playersOwnedBy(store, id)).length > 0) throw hasProgress();
  const account = login && (await readAccount(store, keyOf(login.name)));
  if (login && account?.identity !== id) throw hasProgress();
  const changes = account
    ? [
        writes.account({ ...account, identity: guest }, account),
        writes.idUse(guest, { account: account.key }),
        writes.freedId(id),
        endLogins(account),
      ]
    : [writes.idUse(id, { guest }), writes.idUse(guest, {})];
  if (await store.commit(changes)) return;
  await checkUnlinked(store, guest);
  throw hasProgress();
}

/** Gives an identity from a login service its own id back, and makes the guest's token good again. */
export async function unlink(store: Store, subject: string): Promise<string> {
  const guest = (await readIdUse(store, subject))?.guest;
  if (guest && (await store.commit([writes.freedId(subject, { guest }), writes.freedId(guest)]))) return guest;
  throw new RealmgateError('not_found', `${JSON.stringify(subject)} is linked to no guest.`);
}
