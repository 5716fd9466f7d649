// How a player is read from the store and written to it. A player is one document. Only while a large player is loaded
// is there a second, with the edits since the first was written, so that a small change makes a small write.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { MAX_DOCUMENT_BYTES, PLAYER_META_TABLE, PLAYERS_TABLE } from '../../store/index.js';
import type { CommitWrite, Store } from '../../store/index.js';
import { messageOf, RealmgateError } from '../../wire/index.js';
import { parseStored, playerDocument, storedFeatures, type PlayerDocument } from '../data/document.js';
import { editsBetween, isLongerThan, jsonEdit, withEdits } from './edits.js';

/** A player is large from about this size on. */
const LARGE_CHARACTERS = 64 * 1024;
/** The whole player is written again when the edits have grown to this share of it. */
const EDITS_SHARE = 1 / 32;
/** No edit is shorter. */
const EDIT_BYTES = 32;
/** Room for the rest of a player's document. */
const ENVELOPE_BYTES = 4096;

const mainDocument = playerDocument.omit({ base: true }).extend({ has_edits: z.boolean().optional() });
const editsDocument = z.object({ base: z.string(), stamp: z.string(), saved_at: z.string(), edits: z.array(jsonEdit) });

const editsId = (player: string) => `edits/${player}`;
const bytesOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

/** What a write of a player says. The rest of the document follows from the one before. */
export type PlayerFields = Omit<PlayerDocument, 'stamp' | 'saved_at' | 'base'>;

/** Gives a player's stored document, with any edits applied. */
export async function readPlayer(store: Store, id: string, lastStamp?: string): Promise<PlayerDocument | undefined> {
  const found = await store.get(PLAYERS_TABLE, id);
  if (!found) return undefined;
  const { has_edits, ...main } = parseStored(mainDocument, found, 'player');
  if (!has_edits) return main;
  const second = await store.get(PLAYER_META_TABLE, editsId(id));
  // The whole player may have been written between the two reads.
  if (second?.base !== main.stamp && lastStamp !== main.stamp) return readPlayer(store, id, main.stamp);
  try {
    if (second?.base !== main.stamp) throw new Error(`${PLAYER_META_TABLE} has none for this version`);
    const { stamp, saved_at, edits } = editsDocument.parse(second);
    const features = storedFeatures.parse(withEdits(main.features, edits));
    const base = { stamp: main.stamp, features: main.features, bytes: bytesOf(main.features) };
    return { ...main, stamp, saved_at, features, base };
  } catch (cause) {
    const message = `The edits of the stored player ${JSON.stringify(id)} cannot be read: ${messageOf(cause)}`;
    throw new RealmgateError('data', message, { cause });
  }
}

/** The writes that replace `found` if it is still the latest, and the document that they leave. */
export function writesFor(
  found: PlayerDocument | undefined,
  { id, epoch, holder, owner, name, features }: PlayerFields,
  stamp: string = randomUUID(),
): { writes: CommitWrite[]; doc: PlayerDocument } {
  const saved_at = new Date().toISOString();
  const doc = { id, epoch, holder, stamp, saved_at, features, ...(owner && { owner }), ...(name && { name }) };
  const base = found?.base;
  const second = { table: PLAYER_META_TABLE, expect: base && { stamp: found.stamp } };

  if (base && found.epoch === epoch && found.holder === holder && found.owner === owner && found.name === name) {
    const room = Math.min(base.bytes * EDITS_SHARE, MAX_DOCUMENT_BYTES - ENVELOPE_BYTES - base.bytes);
    const edits = editsBetween(base.features, features, room / EDIT_BYTES);
    if (edits && bytesOf(edits) <= room) {
      const write = { ...second, doc: { id: editsId(id), base: base.stamp, stamp, saved_at, edits } };
      return { writes: [write], doc: { ...doc, base } };
    }
  }

  const main = { table: PLAYERS_TABLE, expect: found ? { stamp: base?.stamp ?? found.stamp } : ('absent' as const) };
  if (holder === null || !isLongerThan(features, LARGE_CHARACTERS))
    return { writes: [{ ...main, doc }, ...removalOfEdits(found)], doc };
  const writes: CommitWrite[] = [
    { ...main, doc: { ...doc, has_edits: true } },
    { ...second, doc: { id: editsId(id), base: stamp, stamp, saved_at, edits: [] } },
  ];
  return { writes, doc: { ...doc, base: { stamp, features, bytes: bytesOf(features) } } };
}

/** The writes that delete a player, if `found` is still the latest. */
export const removalsFor = (found: PlayerDocument): CommitWrite[] => [
  { table: PLAYERS_TABLE, id: found.id, remove: true, expect: { stamp: found.base?.stamp ?? found.stamp } },
  ...removalOfEdits(found),
];

const removalOfEdits = (found: PlayerDocument | undefined): CommitWrite[] =>
  found?.base
    ? [{ table: PLAYER_META_TABLE, id: editsId(found.id), remove: true, expect: { stamp: found.stamp } }]
    : [];

/** Writes a player, and `more` with it. Gives the new document, or nothing if `found` is no longer the latest. */
export async function writePlayer(
  store: Store,
  found: PlayerDocument | undefined,
  fields: PlayerFields,
  more: CommitWrite[] = [],
): Promise<PlayerDocument | undefined> {
  const { writes, doc } = writesFor(found, fields);
  const [first, second] = [...writes, ...more];
  const isOneDocument = first && !second && 'doc' in first;
  const [isWritten] = isOneDocument
    ? await store.put(first.table, [first])
    : [await store.commit([...writes, ...more])];
  return isWritten ? doc : undefined;
}

/**
 * Names a holder in an offline player, whatever else has changed. Transactions then wait for that process, where a write
 * that must first read them could lose to one after another. Says whether the player was offline.
 */
export async function markHolder(store: Store, id: string, holder: string): Promise<boolean> {
  const marked = await store.patch(
    PLAYERS_TABLE,
    id,
    { holder, stamp: randomUUID() },
    { holder: null, has_edits: null },
  );
  return marked !== undefined;
}

/** Throws if a player would have no room left for a holder's id, and so could never log in again. */
export function checkSize({ id, features }: PlayerFields): void {
  // A character takes at most six bytes in JSON, so most players need no closer look.
  if (isLongerThan(features, MAX_DOCUMENT_BYTES / 8) && bytesOf(features) > MAX_DOCUMENT_BYTES - ENVELOPE_BYTES)
    throw new RealmgateError('invalid', `This would make the player ${JSON.stringify(id)} larger than 4 MiB.`);
}
