import { z } from 'zod';
import { ban, type Bans } from '../../admission/index.js';
import { defineOperation, type Operations } from '../../plugins/index.js';
import { RealmgateError, suggest } from '../../wire/index.js';
import type { Components } from '../components.js';
import { playerDocument, playerId as id, type PlayerDocument } from '../data/document.js';
import { encode } from '../data/values.js';
import { Character } from '../transactions/parties.js';
import { EDIT_BYTES, editFields, fieldEdit } from './edit-fields.js';
import { findPlayers } from './find-players.js';

/** What every operation says of a player besides their data. */
export const playerSummary = z.object({
  id: z.string(),
  name: z.string().nullable(),
  owner: z.string().nullable().describe('The identity that the player belongs to.'),
  process: z.string().nullable().describe('The running process that holds the player. Null: offline.'),
  saved_at: z.string(),
  ban: ban.nullable().describe("The player's own ban, or else their owner's. Its `id` says whose."),
});

/** A player who was spoilt by hand is still listed. */
const storedSummary = playerDocument.pick({ name: true, owner: true, holder: true, saved_at: true });
type Summarized = z.output<typeof storedSummary> & Pick<PlayerDocument, 'id'>;

export function summaryOf(
  { id, name, owner, holder, saved_at }: Summarized,
  { bans, processes }: { bans: Bans; processes: Components['processes'] },
): z.output<typeof playerSummary> {
  const process = holder && processes.isReachable(holder) ? holder : null;
  return {
    id,
    name: name ?? null,
    owner: owner ?? null,
    process,
    saved_at,
    ban: bans.get(id) ?? bans.get(owner) ?? null,
  };
}

const feature = z.string();
const featureData = z.object({ id: z.string(), feature, data: z.unknown() });

export const storedPlayerOperations = {
  listPlayers: defineOperation({
    route: 'GET /admin/stored/players',
    commands: {
      'find-players': { usage: '[search...]', columns: ['id', 'name', 'owner', 'saved_at', 'cursor'], yields: true },
    },
    summary: 'Lists stored players, online or not, a page at a time',
    input: z.strictObject({
      search: id
        .or(z.literal(''))
        .default('')
        .describe("The start of a player's name or id, or the whole name of an account or id of an identity."),
      after: z.string().max(2000).optional().describe('The last `cursor` of the page before.'),
      limit: z.coerce.number().int().min(1).max(1000).default(50),
    }),
    output: z.array(playerSummary.extend({ cursor: z.string() })),
  }),
  getFeature: defineOperation({
    route: 'GET /admin/stored/players/:id/features/:feature',
    summary: "Gives one feature of a player as the game's code would see it, with its upgrades and defaults",
    input: z.strictObject({ id, feature }),
    output: featureData,
    anywhere: true,
  }),
  editPlayer: defineOperation({
    route: 'PATCH /admin/stored/players/:id/features/:feature',
    commands: { 'edit-player': { usage: '<id> <feature> <set...>', yields: true } },
    summary: "Sets fields of a player's feature in a transaction, whether they are online or not",
    input: z.strictObject({ id, feature, ...fieldEdit }),
    output: featureData,
    bodyLimit: EDIT_BYTES,
    anywhere: true,
  }),
  deletePlayer: defineOperation({
    route: 'DELETE /admin/stored/players/:id',
    commands: { 'delete-player': { usage: '<id>', yields: true } },
    summary: "Deletes a player with their name and scores, and ends their session. Their owner's account stays",
    input: z.strictObject({ id }),
    output: z.object({ id: z.string() }),
  }),
};

/** `hasGame` is false in a role that only lets players in, and so lacks the game's own plugins. */
export function handleStoredPlayers(operations: Operations, components: Components, hasGame: boolean): void {
  const { store, registry, reader, transactions } = components;

  /** Only some processes may have the plugin that adds it. */
  function featureNamed(name: string) {
    const added = registry.features.get(name);
    if (added) return added.feature;
    const known = registry.features.entries().map(([one]) => one);
    throw new RealmgateError('not_found', `No running plugin adds the feature "${name}".${suggest(name, known)}`);
  }

  operations.handle(storedPlayerOperations.listPlayers, async ({ search, after, limit }) => {
    const page = [];
    for await (const [doc, cursor] of findPlayers(store, search.trim(), after)) {
      const stored = storedSummary.catch({ holder: null, saved_at: '' }).parse(doc);
      if (page.push({ ...summaryOf({ ...stored, id: doc.id }, components), cursor }) === limit) break;
    }
    return page;
  });

  operations.handle(storedPlayerOperations.getFeature, async ({ id, feature }) => {
    const data = (await reader.copyOf(id)).get(featureNamed(feature));
    return { id, feature, data: encode(data, undefined, feature) };
  });

  operations.handle(storedPlayerOperations.editPlayer, ({ id, feature, ...edit }) =>
    transactions.run([id], (player) => {
      const declared = featureNamed(feature);
      editFields(player.get(declared), declared, edit);
      return { id, feature, data: encode(player.get(declared), undefined, feature) };
    }),
  );

  // Plugins' `onDelete` listeners run in the process that deletes.
  if (hasGame)
    operations.handle(storedPlayerOperations.deletePlayer, ({ id }) =>
      transactions.run([Character.delete(id)], () => ({ id })),
    );
}
