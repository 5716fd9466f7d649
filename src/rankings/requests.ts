// What any process asks of the one that holds the rankings, and what that answers.
import { z } from 'zod';
import { idPart, rankingSchema } from './rankings.js';

/** With the ranking's name and season, this fits the id of a document. */
export const scoreId = idPart.refine((id) => Buffer.byteLength(id) <= 2560, 'An id is at most 2,560 bytes');

export const boardChoice = z
  .object({ ranking: rankingSchema, season: z.enum(['current', 'last']).default('current') })
  .refine(({ ranking, season }) => ranking.seasons ?? season === 'current', 'This ranking has no seasons');

export const addOptions = z.strictObject({ key: idPart.max(256).optional() });

const count = z.int().min(0).max(1000);

export const request = z.discriminatedUnion('call', [
  boardChoice.safeExtend({ call: z.enum(['set', 'keepBest']), id: scoreId, score: z.number() }),
  boardChoice.safeExtend({ call: z.literal('add'), id: scoreId, score: z.number(), ...addOptions.shape }),
  boardChoice.safeExtend({ call: z.literal('remove'), id: scoreId }),
  boardChoice.safeExtend({ call: z.literal('top'), count, offset: z.int().min(0) }),
  boardChoice.safeExtend({ call: z.literal('around'), id: scoreId, count }),
  boardChoice.safeExtend({ call: z.literal('size') }),
  z.object({ call: z.literal('removePlayer'), id: scoreId }),
  z.object({ call: z.literal('declarations'), prefix: z.string(), after: z.string().optional(), limit: count }),
]);

export type RankingRequest = z.output<typeof request>;

export const score = z.object({ id: z.string(), score: z.number(), rank: z.number() });
export const scores = z.array(score);
export const size = z.number();
