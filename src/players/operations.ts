import { z } from 'zod';
import { ban, banTerms } from '../admission/index.js';
import { gameOperations } from '../game/index.js';
import { defineOperation, type Operations } from '../plugins/index.js';
import { PLAYERS_TABLE } from '../store/index.js';
import { readAccount, readIdUse } from './accounts/stored-accounts.js';
import { playerSummary, summaryOf } from './admin/player-operations.js';
import { noSuchPlayer, playerId as id } from './data/document.js';
import type { Components } from './components.js';
import { foldName, playerNamed, playersOwnedBy } from './transactions/characters.js';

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
    output: playerSummary.extend({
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
    output: ban.extend({ warning: z.string().optional().describe('Only there if nobody is known to have the id.') }),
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

export function handleOperations(operations: Operations, components: Components): void {
  const { store, reader, bans, sharedAuth, identities } = components;
  const auth = () => ({
    required: identities.isRequired,
    guests: identities.allowsGuests,
    shared: !!sharedAuth.requirement,
  });

  operations.handle(playerOperations.getPlayer, async ({ id }) => {
    const found = await reader.latest(id);
    if (!found) throw noSuchPlayer(id);
    return { ...summaryOf(found, components), features: found.features };
  });

  /** An identity of a login service can be banned before its first login, so an unknown id is no error. */
  async function warningFor(id: string, by: string): Promise<string | undefined> {
    if ((await store.get(PLAYERS_TABLE, id)) ?? (await readIdUse(store, id))) return undefined;
    if ((await playersOwnedBy(store, id)).length > 0) return undefined;
    const sessions = await operations.run(gameOperations.listSessions, { search: id.slice(0, 200) }, by);
    if (sessions.some(({ identity }) => identity === id)) return undefined;
    const meant = (await playerNamed(store, id)) ?? (await readAccount(store, foldName(id)))?.identity;
    const hint = meant === undefined ? '' : ` It is the name of ${JSON.stringify(meant)}, who is not banned by it.`;
    return `No player, account or session has the id ${JSON.stringify(id)}, so this ban affects nobody so far.${hint}`;
  }

  operations.handle(playerOperations.ban, async ({ id, ...terms }, by) => {
    // Before the ban ends the sessions. It is only advice, and must not keep the ban from being made.
    const warning = await warningFor(id, by).catch(() => undefined);
    return { ...(await bans.add(id, terms)), ...(warning && { warning }) };
  });
  operations.handle(playerOperations.unban, ({ id }) => bans.lift(id));
  operations.handle(playerOperations.listBans, () => bans.list());
  operations.handle(playerOperations.getAuth, auth);
  operations.handle(playerOperations.waiveAuth, () => sharedAuth.waive().then(auth));
}
