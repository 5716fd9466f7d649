import { z } from 'zod';
import { faultsOf } from '../../plugins/index.js';
import type { Doc, Json } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';

export const storedFeature = z.object({
  version: z.int().min(1),
  /** The day of its last reset, or null until its `create` hook has run. */
  day: z.iso.date().nullable(),
  data: z.custom<Json>((data) => typeof data === 'object' && data !== null && !Array.isArray(data)),
  /** The fields with a default that the game has deleted, which tells them from fields that are new. */
  deleted: z.array(z.string()).optional(),
});

export const storedFeatures = z.record(z.string(), storedFeature);

export const playerDocument = z.object({
  id: z.string(),
  /** The process that holds its lease. */
  holder: z.string().nullable(),
  /** Rises each time that the lease changes hands. */
  epoch: z.int(),
  /** A random value that each write replaces. A write lands only if it finds the stamp that it expects. */
  stamp: z.string(),
  saved_at: z.string(),
  /** The identity that the player was created for, or else the first that logged in as them. */
  owner: z.string().optional(),
  /** A name that no other player has. */
  name: z.string().optional(),
  features: storedFeatures,
  /** For a large player who is stored as edits, the whole version that those apply to. */
  base: z.object({ stamp: z.string(), features: storedFeatures, bytes: z.int() }).optional(),
});

/** One feature's stored data. It is never changed, only replaced. */
export type StoredFeature = z.output<typeof storedFeature>;
export type StoredFeatures = Record<string, StoredFeature>;
export type PlayerDocument = z.output<typeof playerDocument>;

/** The id of an identity or of a player. */
export const playerId = z
  .string()
  .min(1)
  .max(256)
  .refine((id) => !/\p{Surrogate}/u.test(id), 'Expected well-formed text');

/** A new player starts from the time, so that nothing left from a deleted one of the same id has their epoch. */
export const nextEpoch = (found: PlayerDocument | undefined): number => (found ? found.epoch + 1 : Date.now());

export const storedIn = (features: StoredFeatures, name: string): StoredFeature | undefined =>
  Object.hasOwn(features, name) ? features[name] : undefined;

export function parseStored<Parsed>(schema: z.ZodType<Parsed>, doc: Doc, noun: 'player' | 'record'): Parsed {
  const { data, error } = schema.safeParse(doc);
  if (!error) return data;
  throw new RealmgateError('data', `The stored ${noun} ${JSON.stringify(doc.id)} is malformed: ${faultsOf(error)}`);
}

export const noSuchPlayer = (id: string): RealmgateError =>
  new RealmgateError('not_found', `There is no player ${JSON.stringify(id)}.`);
