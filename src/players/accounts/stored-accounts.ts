// The documents of the accounts' table: `name/<key>` is an account, and `id/<id>` says whose an identity's id is.
import { z } from 'zod';
import { faultsOf } from '../../plugins/index.js';
import { ACCOUNTS_TABLE, type CommitWrite, type Doc, type Range, type Store } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';
import { playerId } from '../data/document.js';
import type { Account } from './accounts.js';
import { passwordHash } from './passwords.js';

const table = ACCOUNTS_TABLE;
const [NAME, ID] = ['name/', 'id/'];

const storedAccount = z.object({
  key: z.string(),
  name: z.string(),
  identity: z.string(),
  password: passwordHash,
  /** Counts its passwords. */
  generation: z.int(),
  /** Signs its tokens. A new password brings a new one. */
  secret: z.string().min(32),
  created_at: z.string(),
  last_login_at: z.string().nullable(),
  last_address: z.string().nullable(),
});
export type StoredAccount = z.output<typeof storedAccount>;

/** A guest's id has one of these once it is linked, even after its account is deleted. That ends the guest's token. */
const idUse = z.object({
  /** The key of the account that has this id. */
  account: z.string().optional(),
  /** For an id from a login service: the guest's id under which it plays. */
  guest: z.string().optional(),
});
type IdUse = z.output<typeof idUse>;

function parse<Schema extends z.ZodType>(schema: Schema, doc: Doc): z.output<Schema> {
  const result = schema.safeParse(doc);
  if (result.success) return result.data;
  throw new RealmgateError('data', `The document "${doc.id}" in ${table} is damaged. ${faultsOf(result.error)}`);
}

export async function readAccount(store: Store, key: string | undefined): Promise<StoredAccount | undefined> {
  const doc = key === undefined ? undefined : await store.get(table, NAME + key);
  return doc && parse(storedAccount, doc);
}

export async function readIdUse(store: Store, id: string): Promise<IdUse | undefined> {
  const doc = playerId.safeParse(id).success ? await store.get(table, ID + id) : undefined;
  return doc && parse(idUse, doc);
}

/** The range is one of keys. */
export async function readAccounts(store: Store, { prefix = '', after, limit }: Range): Promise<StoredAccount[]> {
  const docs = await store.range(table, { prefix: NAME + prefix, after: after && NAME + after, limit });
  return docs.map((doc) => parse(storedAccount, doc));
}

const unchanged = ({ secret, identity }: StoredAccount) => ({ secret, identity });

/** Gives nothing if the account has another password or id by now. */
export async function patchAccount(store: Store, account: StoredAccount, fields: Partial<StoredAccount>) {
  const doc = await store.patch(table, NAME + account.key, fields, unchanged(account));
  return doc && parse(storedAccount, doc);
}

/** The parts of a commit. Each lands only on what it was made from. */
export const writes = {
  account: (account: StoredAccount, before?: StoredAccount): CommitWrite => ({
    table,
    doc: { ...account, id: NAME + account.key },
    expect: before ? unchanged(before) : 'absent',
  }),
  noAccount: (before: StoredAccount): CommitWrite => ({
    table,
    id: NAME + before.key,
    remove: true,
    expect: unchanged(before),
  }),
  idUse: (id: string, use: IdUse): CommitWrite => ({ table, doc: { ...use, id: ID + id }, expect: 'absent' }),
  retiredId: (id: string): CommitWrite => ({ table, doc: { id: ID + id } }),
  freedId: (id: string, expect?: { guest: string }): CommitWrite => ({ table, id: ID + id, remove: true, expect }),
};

export const withoutSecrets = ({
  identity,
  name,
  created_at,
  last_login_at,
  last_address,
}: StoredAccount): Account => ({
  id: identity,
  name,
  created_at,
  last_login_at,
  last_address,
});
