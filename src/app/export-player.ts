import { z } from 'zod';
import { accountOperations, playerOperations } from '../players/index.js';
import { defineOperation, type Operations } from '../plugins/index.js';
import { rankingOperations } from '../rankings/index.js';
import { RealmgateError } from '../wire/index.js';

const { getPlayer } = playerOperations;
const { listAccounts } = accountOperations;
const { listPlayerScores } = rankingOperations;

export const exportPlayer = defineOperation({
  route: 'GET /admin/stored/players/:id/export',
  access: 'admin',
  commands: { 'export-player': { usage: '<id>', yields: true } },
  summary:
    'Gives all that Realmgate itself stores of a player: their data, their account without its password, and their scores',
  input: getPlayer.input,
  output: z.object({
    exported_at: z.iso.datetime(),
    player: getPlayer.output,
    account: listAccounts.output.element.nullable(),
    scores: listPlayerScores.output,
  }),
  audit: (input) => input,
});

/** It only puts together the answers of other operations, so any role can handle it. */
export function handleExportPlayer(operations: Operations): void {
  operations.handle(exportPlayer, async ({ id }, by) => {
    const player = await operations.run(getPlayer, { id }, by);
    const identity = player.owner ?? id;
    const accounts = await operations.run(listAccounts, { search: identity }, by).catch((error: unknown) => {
      // Accounts are off.
      if (error instanceof RealmgateError && error.code === 'not_found') return [];
      throw error;
    });
    const account = accounts.find((one) => one.id === identity) ?? null;
    const scores = await operations.run(listPlayerScores, { id }, by);
    return { exported_at: new Date().toISOString(), player, account, scores };
  });
}
