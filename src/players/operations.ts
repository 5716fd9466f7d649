import { z } from 'zod';
import { ban, banTerms } from '../admission/index.js';
import { defineOperation, type Operations } from '../plugins/index.js';
import { noSuchPlayer, playerId as id } from './data/document.js';
import type { Components } from './components.js';

const requirement = z.object({
  required: z.boolean().describe('Whether this process needs a login of everyone.'),
  guests: z.boolean().describe('Whether it takes guest tokens.'),
  shared: z.boolean().describe('Whether every process of the service does, whatever its own file says.'),
});

export const playerOperations = {
  getPlayer: defineOperation({
    route: 'GET /admin/players/:id',
    commands: { player: { usage: '<id>' } },
    summary: "Looks up a player's latest data",
    input: z.strictObject({ id }),
    output: z.object({
      id: z.string(),
      process: z.string().nullable().describe('The running process that holds the player. Null: offline.'),
      saved_at: z.string(),
      ban: ban.nullable(),
      features: z.record(z.string(), z.object({ version: z.int(), day: z.string().nullable(), data: z.unknown() })),
    }),
  }),
  ban: defineOperation({
    route: 'POST /admin/players/:id/ban',
    access: 'moderate',
    commands: {
      ban: { usage: '<id> [message...]', help: 'Bans a player or an identity, for good or for seconds=<n>' },
    },
    summary: 'Bans a player or an identity, and ends its sessions',
    input: z.strictObject({ id, ...banTerms }),
    output: ban,
  }),
  unban: defineOperation({
    route: 'DELETE /admin/players/:id/ban',
    access: 'moderate',
    commands: { unban: { usage: '<id>' } },
    summary: 'Lifts a ban',
    input: z.strictObject({ id }),
    output: ban,
  }),
  listBans: defineOperation({
    route: 'GET /admin/bans',
    commands: { bans: {} },
    summary: 'Lists the bans in force',
    input: z.strictObject({}),
    output: z.array(ban),
  }),
  getAuth: defineOperation({
    route: 'GET /admin/auth',
    summary: 'Says whether a login is required',
    input: z.strictObject({}),
    output: requirement,
  }),
  waiveAuth: defineOperation({
    route: 'DELETE /admin/auth',
    summary: 'Stops requiring a login on processes whose own file has no `auth`',
    input: z.strictObject({}),
    output: requirement,
  }),
};

export function handleOperations(
  operations: Operations,
  { reader, bans, sharedAuth, identities, processes }: Components,
): void {
  const auth = () => ({
    required: identities.isRequired,
    guests: identities.allowsGuests,
    shared: !!sharedAuth.requirement,
  });

  operations.handle(playerOperations.getPlayer, async ({ id }) => {
    const found = await reader.latest(id);
    if (!found) throw noSuchPlayer(id);
    const { holder, saved_at, features } = found;
    const process = holder && processes.isReachable(holder) ? holder : null;
    return { id, process, saved_at, ban: bans.get(id) ?? null, features };
  });

  operations.handle(playerOperations.ban, ({ id, ...terms }) => bans.add(id, terms));
  operations.handle(playerOperations.unban, ({ id }) => bans.lift(id));
  operations.handle(playerOperations.listBans, () => bans.list());
  operations.handle(playerOperations.getAuth, auth);
  operations.handle(playerOperations.waiveAuth, () => sharedAuth.waive().then(auth));
}
