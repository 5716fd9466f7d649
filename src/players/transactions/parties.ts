import type { CommitWrite } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';
import { playerId } from '../data/document.js';
import type { Feature } from '../feature.js';
import type { Player } from '../players.js';

/** Each may take several of the 1,000 writes that a commit can have. */
const MOST_PARTIES = 100;

/** What a player is found by, besides their id. */
export interface CharacterDetails {
  /** The id of the identity that owns the player. */
  owner?: string;
  /** A name that no other player has, whatever its case or Unicode form. */
  name?: string;
}

/** A player whom a transaction creates or deletes, or whose details it changes. */
export interface CharacterParty extends CharacterDetails {
  readonly id: string;
  readonly action: 'ref' | 'create' | 'delete';
}

/** A record, and what a transaction expects of it and does to it. */
export interface RecordParty<Data extends object = object> {
  readonly type: Feature<Data>;
  readonly id: string;
  readonly action: 'ref' | 'create' | 'refOrCreate' | 'delete';
}

/** What a transaction acts on. Text is the id of a player. */
export type Party = string | CharacterParty | RecordParty;

/** What a transaction's function gets for each of its parties. */
export type PartyValues<Parties extends readonly Party[]> = {
  -readonly [Index in keyof Parties]: ValueOf<Parties[Index]>;
};
type ValueOf<One> = One extends RecordParty<infer Data> ? Data : Player;

/** Names players in a transaction, to do more than change their data. */
export const Character = {
  /** Creates a player before their first login. It rejects with `conflict` if the id or the name is taken. */
  create: (id: string, { owner, name }: CharacterDetails = {}): CharacterParty => ({
    id,
    action: 'create',
    owner,
    name,
  }),
  /** Gives a player another owner or name. */
  change: (id: string, { owner, name }: CharacterDetails): CharacterParty => ({ id, action: 'ref', owner, name }),
  /** Deletes a player, after the function has seen their data. It frees their name, and ends their session. */
  delete: (id: string): CharacterParty => ({ id, action: 'delete' }),
};

/** How one attempt at a transaction has ended. */
export type Outcome = 'committed' | 'abandoned' | 'refused' | 'unknown';

/** A party during one attempt. */
export interface OpenParty {
  /** The copy that the function gets. */
  readonly value: object;
  /** What the function did to the copy, on the condition that the stored party has not changed. */
  writes(): CommitWrite[];
  /** It never rejects. */
  close(outcome: Outcome): void | Promise<void>;
}

/** Thrown to start a transaction again, once it has let go of its parties and `prepare` has finished. */
export class Retry extends Error {
  constructor(readonly prepare?: () => Promise<void>) {
    super('The transaction must start again.');
  }
}

export const isRecord = (party: CharacterParty | RecordParty): party is RecordParty => 'type' in party;

/** Names a party among all players and records. */
export const keyOf = (party: CharacterParty | RecordParty): string =>
  `${isRecord(party) ? party.type.name : ''}/${party.id}`;

/** Throws unless this is text that can be an id, a name or a key. */
export function checkText(text: unknown, noun: string): void {
  if (!playerId.safeParse(text).success)
    throw new RealmgateError('invalid', `${noun} must be well-formed text of 1 to 256 characters.`);
}

/** Plugins run with no type check, so a list from one may hold anything. */
export function checkParties(list: readonly Party[]): (CharacterParty | RecordParty)[] {
  const invalid = (message: string) => new RealmgateError('invalid', message);
  const given: unknown = list;
  if (!Array.isArray(given) || list.length > MOST_PARTIES)
    throw invalid(`A transaction takes a list of up to ${MOST_PARTIES} players and records.`);
  const keys = new Set<string>();
  return list.map((named) => {
    const party = typeof named === 'string' ? { id: named, action: 'ref' as const } : named;
    const { id, action }: { id?: unknown; action?: unknown } = { ...party };
    if (typeof id !== 'string' || typeof action !== 'string')
      throw invalid(
        "A transaction's party is a player's id as text, or what Character or a record type gives for one.",
      );
    if (action === 'create' || action === 'refOrCreate') checkText(id, 'A new id');
    if (keys.size === keys.add(keyOf(party)).size) throw invalid(`A transaction names ${JSON.stringify(id)} twice.`);
    return party;
  });
}
