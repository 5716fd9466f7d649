import { pagesOf, PLAYER_META_TABLE, PLAYERS_TABLE, type Doc, type Store } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';
import { readAccount } from '../accounts/stored-accounts.js';
import { foldName, nameId, ownedPrefix } from '../transactions/characters.js';

/** Whole players are read, and one may have 4 MiB. */
const PLAYERS_A_READ = 10;

/** One order in which players can be read: an index, or their own table. */
interface Source {
  table: string;
  prefix: string;
  /** Whether it gives this player. */
  has(player: Doc): boolean;
}

async function sourcesFor(store: Store, search: string): Promise<Source[]> {
  const byId = (prefix: string): Source => ({ table: PLAYERS_TABLE, prefix, has: ({ id }) => id.startsWith(prefix) });
  if (!search) return [byId('')];
  const byOwner = (identity: string): Source => ({
    table: PLAYER_META_TABLE,
    prefix: ownedPrefix(identity),
    has: ({ id, owner }) => owner === identity && id !== identity,
  });
  const byName: Source = {
    table: PLAYER_META_TABLE,
    prefix: nameId(search),
    has: ({ name }) => typeof name === 'string' && foldName(name).startsWith(foldName(search)),
  };
  const account = await readAccount(store, foldName(search));
  return [
    ...(account ? [byId(account.identity), byOwner(account.identity)] : []),
    byOwner(search),
    byName,
    byId(search),
  ];
}

/**
 * The players of the account or identity `search`, then those whose name begins with it, then those whose id does. Each
 * comes once, with the cursor from which to go on. The cost follows how many are taken, and not how many there are.
 */
export async function* findPlayers(store: Store, search: string, cursor = '0:'): AsyncGenerator<[Doc, cursor: string]> {
  const [, first, last] = /^(\d):(.*)$/s.exec(cursor) ?? [];
  if (first === undefined) throw new RealmgateError('invalid', 'after: Expected the `cursor` of a player.');
  const sources = await sourcesFor(store, search);
  for (const [index, { table, prefix }] of sources.entries()) {
    if (index < Number(first)) continue;
    const playerOf = async (doc: Doc) =>
      table === PLAYERS_TABLE ? doc : typeof doc.player === 'string' && store.get(PLAYERS_TABLE, doc.player);
    const after = (index === Number(first) && last) || undefined;
    for await (const docs of pagesOf(store, table, PLAYERS_A_READ, { prefix, after })) {
      const found = await Promise.all(docs.map(async (doc) => ({ key: doc.id, player: await playerOf(doc) })));
      for (const { key, player } of found)
        if (player && !sources.slice(0, index).some((source) => source.has(player))) yield [player, `${index}:${key}`];
    }
  }
}
