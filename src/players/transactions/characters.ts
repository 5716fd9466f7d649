// Players are found by their owner and by their name through index documents, which each commit keeps in step.
import { PLAYER_META_TABLE, PLAYERS_TABLE, type CommitWrite, type Store } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';
import { checkText, type CharacterDetails } from './parties.js';

const table = PLAYER_META_TABLE;

type Details = CharacterDetails & { id: string };

/** The same text for names that differ only by case, Unicode form, invisible characters or spaces around them. */
export const foldName = (name: string): string =>
  name
    .normalize('NFKC')
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .trim()
    .toLowerCase()
    .toUpperCase()
    .toLowerCase()
    .normalize('NFKC');

export const nameId = (name: string): string => `name/${foldName(name)}`;
export const ownedPrefix = (owner: string): string => `owned/${JSON.stringify(owner)}/`;

/** A player whose id is their owner's is found without an index, so most first logins write one document. */
const indexIds = ({ id, owner, name }: Details): string[] => [
  ...(owner === undefined || owner === id ? [] : [ownedPrefix(owner) + id]),
  ...(name === undefined ? [] : [nameId(name)]),
];

/** The writes that go with a change of one player's details. */
export function indexWrites(before: Details, after: Details): CommitWrite[] {
  if (before.owner === after.owner && before.name === after.name) return [];
  const [olds, news] = [indexIds(before), indexIds(after)];
  const claim = (id: string): CommitWrite => ({
    table,
    doc: { id, player: after.id },
    expect: id.startsWith('name/') ? 'absent' : undefined,
  });
  return [
    ...olds.filter((id) => !news.includes(id)).map((id): CommitWrite => ({ table, id, remove: true })),
    ...news.filter((id) => !olds.includes(id)).map(claim),
  ];
}

/** Throws unless a player can have these details. */
export async function checkDetails(store: Store, { id, owner, name }: Details): Promise<void> {
  if (owner !== undefined) checkText(owner, "A player's owner");
  if (name === undefined) return;
  for (const text of [name, typeof name === 'string' && foldName(name)]) checkText(text, "A player's name");
  if (((await playerNamed(store, name)) ?? id) !== id)
    throw new RealmgateError('conflict', `The name ${JSON.stringify(name)} is taken.`);
}

export async function playerNamed(store: Store, name: string): Promise<string | undefined> {
  const player = (await store.get(table, nameId(name)))?.player;
  return typeof player === 'string' ? player : undefined;
}

export async function playersOwnedBy(store: Store, owner: string): Promise<string[]> {
  const [own, others] = await Promise.all([
    store.get(PLAYERS_TABLE, owner),
    store.range(table, { prefix: ownedPrefix(owner) }),
  ]);
  const ids = others.flatMap(({ player }) => (typeof player === 'string' ? player : []));
  return own && (own.owner ?? owner) === owner ? [owner, ...ids] : ids;
}
