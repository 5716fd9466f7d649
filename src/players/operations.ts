import { z } from 'zod';
import { defineOperation, type Operations } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import { noSuchPlayer, playerId as id } from './data/document.js';
import { ban, BANNED } from './identity/policy.js';
import type { Parts } from './parts.js';

const TEN_YEARS = 10 * 366 * 86_400;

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
    commands: {
      ban: { usage: '<id> [message...]', help: 'Bans a player or an identity, for good or for seconds=<n>' },
    },
    summary: 'Bans a player or an identity, and ends its sessions',
    input: z.strictObject({
      id,
      message: z.string().min(1).max(2000).default(BANNED),
      seconds: z.number().positive().max(TEN_YEARS).optional().describe('Left out: for good.'),
    }),
    output: ban,
  }),
  unban: defineOperation({
    route: 'DELETE /admin/players/:id/ban',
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

export function handleOperations(operations: Operations, { reach, policy, identities, processes }: Parts): void {
  const auth = () => ({ required: identities.isRequired, guests: identities.allowsGuests, shared: !!policy.shared });

  operations.handle(playerOperations.getPlayer, async ({ id }) => {
    const found = await reach.peek(id);
    if (!found) throw noSuchPlayer(id);
    const { holder, saved_at, features } = found;
    const process = holder && processes.isReachable(holder) ? holder : null;
    return { id, process, saved_at, ban: policy.banOf(id) ?? null, features };
  });

  operations.handle(playerOperations.ban, async ({ id, message, seconds }) => {
    const until = seconds === undefined ? null : new Date(Date.now() + seconds * 1000).toISOString();
    const added = { id, message, since: new Date().toISOString(), until };
    await policy.ban(added);
    return added;
  });

  operations.handle(playerOperations.unban, async ({ id }) => {
    const lifted = policy.banOf(id);
    if (!lifted) throw new RealmgateError('not_found', `${JSON.stringify(id)} is not banned.`);
    await policy.unban(id);
    return lifted;
  });

  operations.handle(playerOperations.listBans, () => policy.bans());
  operations.handle(playerOperations.getAuth, auth);
  operations.handle(playerOperations.waiveAuth, () => policy.waive().then(auth));
}
