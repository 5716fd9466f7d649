import { z } from 'zod';
import { defineOperation, type Operations } from '../plugins/index.js';
import { firstOfEachGroup, SCORES_TABLE, type Range, type Store } from '../store/index.js';
import { RealmgateError } from '../wire/index.js';
import { idPart, rankingSchema, type Ranking, type Rankings } from './rankings.js';
import { score, scoreId as id, scores } from './requests.js';
import { declarationIn } from './stored-board.js';

const { name } = rankingSchema.shape;
const season = z.enum(['current', 'last']).default('current');
const limit = z.coerce.number().int().min(1).max(1000).default(50);

export const rankingOperations = {
  listRankings: defineOperation({
    route: 'GET /admin/stored/rankings',
    commands: { rankings: { usage: '[search]', yields: true } },
    summary: 'Lists the rankings that have a score, a page at a time',
    input: z.strictObject({
      search: name.or(z.literal('')).default('').describe('The start of a name.'),
      after: name.optional().describe('The last name of the page before.'),
      limit,
    }),
    output: z.array(rankingSchema),
  }),
  listScores: defineOperation({
    route: 'GET /admin/stored/rankings/:name',
    commands: { scores: { usage: '<name> [around]', yields: true } },
    summary: "Lists a ranking's places, a page at a time",
    input: z.strictObject({
      name,
      season,
      around: id.optional().describe("Gives the places around this id's, or none if it has no score."),
      offset: z.coerce.number().int().min(0).default(0).describe('The last rank of the page before.'),
      limit,
    }),
    output: scores,
  }),
  setScore: defineOperation({
    route: 'PUT /admin/stored/rankings/:name/:id',
    commands: { 'set-score': { usage: '<name> <id> <score>', yields: true } },
    summary: 'Sets a score in the current season',
    input: z.strictObject({ name, id, score: z.number() }),
    output: score,
  }),
  removeScore: defineOperation({
    route: 'DELETE /admin/stored/rankings/:name/:id',
    access: 'moderate',
    commands: { 'remove-score': { usage: '<name> <id>', yields: true } },
    summary: 'Removes a score',
    input: z.strictObject({ name, id, season }),
    output: score,
    auditOutput: ({ score }) => ({ score }),
  }),
  listPlayerScores: defineOperation({
    route: 'GET /admin/stored/players/:id/scores',
    summary: "Lists a player's scores in every ranking and stored season",
    input: z.strictObject({ id: idPart.max(256) }),
    output: z.array(
      z.object({ ranking: z.string(), season: z.string().nullable().describe('Its first day.'), score: z.number() }),
    ),
  }),
};

export function handleOperations(
  operations: Operations,
  rankings: Rankings,
  store: Store,
  declarations: (range: Range) => Promise<Ranking[]>,
): void {
  async function rankingNamed(name: string): Promise<Ranking> {
    const [found] = await declarations({ prefix: `${name}/`, limit: 1 });
    if (found) return found;
    throw new RealmgateError('not_found', `There is no ranking "${name}" with a score.`);
  }

  operations.handle(rankingOperations.listRankings, ({ search, after, limit }) =>
    declarations({ prefix: search, after, limit }),
  );

  operations.handle(rankingOperations.listScores, async ({ name, season, around, offset, limit }) => {
    const ranking = await rankingNamed(name);
    return around === undefined
      ? rankings.top(ranking, limit, { season, offset })
      : rankings.around(ranking, around, Math.floor((limit - 1) / 2), { season });
  });

  operations.handle(rankingOperations.setScore, async ({ name, id, score }) =>
    rankings.set(await rankingNamed(name), id, score),
  );

  operations.handle(rankingOperations.removeScore, async ({ name, id, season }) => {
    const ranking = await rankingNamed(name);
    const place = await rankings.rank(ranking, id, { season });
    if (!place) throw new RealmgateError('not_found', `${JSON.stringify(id)} has no score in "${name}".`);
    await rankings.remove(ranking, id, { season });
    return place;
  });

  // From the store, so that no ranking has to be loaded for it.
  operations.handle(rankingOperations.listPlayerScores, async ({ id }) => {
    const found = [];
    for await (const [board] of firstOfEachGroup(store, SCORES_TABLE, 2)) {
      const doc = await store.get(SCORES_TABLE, `${board}/${id}`);
      const ranking = doc && declarationIn(doc);
      if (!ranking?.players || typeof doc?.score !== 'number') continue;
      const season = ranking.seasons ? board.slice(board.lastIndexOf(':') + 1) : null;
      found.push({ ranking: ranking.name, season, score: doc.score });
    }
    return found;
  });
}
