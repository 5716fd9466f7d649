import { z } from 'zod';
import { isRecord } from '../packets/index.js';
import { defineOperation, type Operations } from '../plugins/index.js';
import type { EntityState } from './entity-state.js';
import type { EntityTable } from './entity-table.js';

const MOST_POINTS = 10_000;

const id = z.string().describe('A channel or a room.');
const type = z.string().optional().describe('Only the entities of this type, by its name.');

export const entityOperations = {
  listEntities: defineOperation({
    route: 'GET /admin/channels/:id/entities',
    commands: { entities: { usage: '<id> [type]', yields: true } },
    summary: "Lists a channel's entities with all of their fields, private ones too, oldest first",
    input: z.strictObject({
      id,
      type,
      after: z.coerce.number().int().min(0).default(0).describe('The last id of the page before.'),
      limit: z.coerce.number().int().min(1).max(1000).default(50),
    }),
    output: z.array(
      z.object({
        id: z.int(),
        type: z.string(),
        owner: z.int().nullable().describe("Its owner's session, by its number in the channel."),
        fields: z.record(z.string(), z.unknown()),
      }),
    ),
    everywhere: ([list]) => list,
  }),
  mapEntities: defineOperation({
    route: 'GET /admin/channels/:id/entity-map',
    summary: `Counts a channel's entities by type, and gives the places of up to ${MOST_POINTS}`,
    input: z.strictObject({ id, type }),
    output: z.array(
      z.object({
        type: z.string(),
        count: z.int(),
        axes: z.array(z.string()).describe('The two fields of its position. A global type has none.'),
        points: z.array(z.tuple([z.int(), z.number(), z.number()])).describe('An id and two coordinates each.'),
      }),
    ),
    everywhere: ([map]) => map,
  }),
};

/** A field's value as JSON can hold it. */
function shown(value: unknown): unknown {
  if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value))) return String(value);
  if (value instanceof Uint8Array) return Buffer.from(value).toString('hex');
  if (Array.isArray(value)) return value.map(shown);
  if (!isRecord(value)) return value ?? null;
  const members: [unknown, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(members.map(([key, member]) => [String(key), shown(member)]));
}

/** It reads `values`, since the entity's own accessors would have each later tick compare its bytes. */
const viewOf = ({ id, layout, owner, values }: EntityState) => ({
  id,
  type: layout.name,
  owner: owner?.id ?? null,
  fields: Object.fromEntries(layout.fields.map(({ name }, index) => [name, shown(values[index])])),
});

/** `tableOf` gives nothing for a channel that has never had an entity, and throws for one that does not run here. */
export function handleOperations(operations: Operations, tableOf: (channel: string) => EntityTable | undefined): void {
  operations.handle(entityOperations.listEntities, ({ id, type, after, limit }) => {
    const page = [];
    for (const state of tableOf(id)?.byId.values() ?? []) {
      const isWanted = state.id > after && (type ?? state.layout.name) === state.layout.name;
      if (isWanted && page.push(viewOf(state)) === limit) break;
    }
    return page;
  });

  operations.handle(entityOperations.mapEntities, ({ id, type: only }) => {
    const table = tableOf(id);
    const types = new Map<string, z.output<typeof entityOperations.mapEntities.output>[number]>();
    let room = MOST_POINTS;
    for (const { id, layout, slot } of table?.byId.values() ?? []) {
      const { name: type, position } = layout;
      const group = types.get(type) ?? { type, count: 0, axes: [...(position ?? [])], points: [] };
      types.set(type, group);
      group.count++;
      if (!position || (only ?? type) !== type || room-- <= 0) continue;
      const [x = 0, y = 0] = table?.index.coordinates.subarray(2 * slot, 2 * slot + 2) ?? [];
      group.points.push([id, x, y]);
    }
    return [...types.values()].sort((a, b) => a.type.localeCompare(b.type));
  });
}
