import { z } from 'zod';
import { defineService, validate } from '../plugins/index.js';

/** Text that can be part of a document's id. */
export const idPart = z
  .string()
  .min(1)
  .regex(/^\P{Surrogate}*$/u, 'Expected well-formed Unicode');

export const rankingSchema = z.strictObject({
  name: idPart.max(100).regex(/^[^/]*$/, 'A name cannot hold "/"'),
  order: z.enum(['highest', 'lowest']).default('highest'),
  seasons: z.enum(['daily', 'weekly', 'monthly']).optional(),
  players: z.boolean().default(true),
});

/** A declared ranking, as `defineRanking` gives it. */
export type Ranking = Readonly<z.output<typeof rankingSchema>>;

/**
 * Declares a ranking. Its `order` says which scores come first, and of equal scores the earlier one wins. With
 * `seasons` it starts empty at each of those resets of the players' calendar. Deleting a player removes their scores,
 * so a ranking of anything else, such as guilds, says `players: false`.
 */
export const defineRanking = (declaration: z.input<typeof rankingSchema>): Ranking =>
  validate(rankingSchema, declaration);

/** A place in a ranking. Ranks count from 1, and no two ids share one. */
export interface Score {
  id: string;
  score: number;
  rank: number;
}

/** Which season of a ranking a call is about. */
export interface SeasonChoice {
  /** Left out, the current one. */
  season?: 'current' | 'last';
}

/**
 * Scores by id, in order, and the same in every process. A write resolves once it is durable, and one process's writes
 * for an id keep their order. A write that rejects with `unavailable` may or may not have been made.
 */
export interface Rankings {
  /** Sets a score, and gives the new place. */
  set(ranking: Ranking, id: string, score: number): Promise<Score>;
  /** Adds to a score, which starts at 0. */
  add(ranking: Ranking, id: string, amount: number): Promise<Score>;
  /**
   * Adds only once for a key, so it is safe to repeat. For a week, a repeat for the same ranking and id changes nothing,
   * and gives the id's place as `rank` would.
   */
  add(ranking: Ranking, id: string, amount: number, options: { key: string }): Promise<Score | undefined>;
  /** Sets a score, unless the id has one that is at least as good. */
  keepBest(ranking: Ranking, id: string, score: number): Promise<Score>;
  remove(ranking: Ranking, id: string, options?: SeasonChoice): Promise<void>;
  /** The first `count` places (10 if left out), after skipping `offset`. */
  top(ranking: Ranking, count?: number, options?: SeasonChoice & { offset?: number }): Promise<Score[]>;
  /** An id's place, or nothing if it has no score. */
  rank(ranking: Ranking, id: string, options?: SeasonChoice): Promise<Score | undefined>;
  /** An id's place, with up to `count` places (5 if left out) on each side. It is empty if the id has no score. */
  around(ranking: Ranking, id: string, count?: number, options?: SeasonChoice): Promise<Score[]>;
  /** How many ids have a score. */
  size(ranking: Ranking, options?: SeasonChoice): Promise<number>;
  /** A season's first day, such as `2027-01-04`, or nothing for a ranking without seasons. */
  seasonOf(ranking: Ranking, options?: SeasonChoice): string | undefined;
}

export const Rankings = defineService<Rankings>('realmgate.rankings');
